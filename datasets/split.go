package datasets

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sort"
)

// The choices are part of what a stored run means, so these seeds must never change.
const (
	splitSeed  = 1
	subsetSeed = 2
)

// Returns is the sum of each episode's rewards.
func (d *Dataset) Returns() []float64 {
	returns := make([]float64, len(d.Episodes))
	for i, e := range d.Episodes {
		for _, reward := range d.Rewards[e.Start : e.Start+e.Steps] {
			returns[i] += float64(reward)
		}
	}
	return returns
}

// Split holds out a fraction of d, in [0, 1), as two views of its columns.
//
// By "episode" it holds out that share of the episodes, at least one, in a fixed
// pseudo-random choice. By "time" it holds out the latest rows, by Times or else by
// row order; rows of one time stay together, and an episode under way is cut in two.
// A fraction of 0 holds out no episode.
func (d *Dataset) Split(fraction float64, by string) (train, held *Dataset, err error) {
	switch {
	case by != "episode" && by != "time":
		return nil, nil, fmt.Errorf(`cannot hold out data by %q. Use "episode" or "time"`, by)
	case !(fraction >= 0 && fraction < 1):
		return nil, nil, fmt.Errorf("cannot hold out a share of %g. Give at least 0 and less than 1", fraction)
	case fraction == 0:
		return d.view(d.Episodes), d.view(nil), nil
	}
	remedy := `Hold out by "time", or hold out nothing`
	if by == "episode" {
		order := d.shuffledEpisodes(splitSeed)
		count := max(0, min(shareOf(fraction, len(order)), len(order)-1))
		held, train = d.partition(order[:count])
	} else {
		train, held = d.cutAt(d.timeOfLatest(shareOf(fraction, d.Steps())))
		remedy = `Change the share, or hold out by "episode"`
	}
	if train.Transitions() == 0 || held.Transitions() == 0 {
		return nil, nil, fmt.Errorf("holding out %g of the data by %s leaves %d transitions to train on and %d held out. %s",
			fraction, by, train.Transitions(), held.Transitions(), remedy)
	}
	return train, held, nil
}

// Subset is a view of a fixed pseudo-random share of the episodes, at least one.
// A smaller share lies within every larger one.
func (d *Dataset) Subset(fraction float64) *Dataset {
	if fraction >= 1 {
		return d.view(d.Episodes)
	}
	order := d.shuffledEpisodes(subsetSeed)
	chosen, _ := d.partition(order[:min(shareOf(fraction, len(order)), len(order))])
	return chosen
}

func shareOf(fraction float64, total int) int {
	return max(1, int(math.Round(fraction*float64(total))))
}

func (d *Dataset) view(episodes []Episode) *Dataset {
	view := *d
	view.Episodes = slices.Clip(episodes)
	return &view
}

// shuffledEpisodes lists the episodes that hold a transition.
func (d *Dataset) shuffledEpisodes(seed uint64) []int {
	var order []int
	for i, e := range d.Episodes {
		if d.Usable(e) > 0 {
			order = append(order, i)
		}
	}
	rand.New(rand.NewPCG(seed, seed)).Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	return order
}

// partition parts the episodes with the given indices, which it sorts, from the rest.
func (d *Dataset) partition(indices []int) (chosen, rest *Dataset) {
	slices.Sort(indices)
	var in, out []Episode
	for i, e := range d.Episodes {
		if len(in) < len(indices) && indices[len(in)] == i {
			in = append(in, e)
		} else {
			out = append(out, e)
		}
	}
	return d.view(in), d.view(out)
}

func (d *Dataset) timeOfRow(row int) float64 {
	if d.Times == nil {
		return float64(row)
	}
	return d.Times[row]
}

func (d *Dataset) stepsBefore(e Episode, time float64) int {
	return sort.Search(e.Steps, func(step int) bool { return d.timeOfRow(e.Start+step) >= time })
}

// timeOfLatest is the last time with at least that many rows at or after it.
// It bisects, since sorting would copy a column that may not fit in memory.
func (d *Dataset) timeOfLatest(rows int) float64 {
	low, high := math.Inf(1), math.Inf(-1)
	for _, e := range d.Episodes {
		low, high = min(low, d.timeOfRow(e.Start)), max(high, d.timeOfRow(e.Start+e.Steps-1))
	}
	high = math.Nextafter(high, math.Inf(1))
	for middle := low/2 + high/2; low < middle && middle < high; middle = low/2 + high/2 {
		later := 0
		for _, e := range d.Episodes {
			later += e.Steps - d.stepsBefore(e, middle)
		}
		switch {
		case later == rows:
			return middle
		case later > rows:
			low = middle
		default:
			high = middle
		}
	}
	return low
}

func (d *Dataset) cutAt(time float64) (before, after *Dataset) {
	var early, late []Episode
	for _, e := range d.Episodes {
		switch steps := d.stepsBefore(e, time); steps {
		case e.Steps:
			early = append(early, e)
		case 0:
			late = append(late, e)
		default:
			early = append(early, Episode{Start: e.Start, Steps: steps, Midway: e.Midway})
			late = append(late, Episode{Start: e.Start + steps, Steps: e.Steps - steps, Terminal: e.Terminal, Midway: true})
		}
	}
	return d.view(early), d.view(late)
}
