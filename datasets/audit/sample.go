package audit

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"sactrain/datasets"
)

// place is a step of the dataset.
type place struct{ episode, step, row int }

func (p place) String() string { return fmt.Sprintf("episode %d, step %d", p.episode, p.step) }

// samplePlaces picks one step from each of at most count equal stretches of the log.
// The pick is random, since a fixed stride could fall in step with the episodes.
func samplePlaces(d *datasets.Dataset, count int) []place {
	steps := d.Steps()
	places := make([]place, min(count, steps))
	random := rand.New(rand.NewPCG(1, 1))
	episode, passed := 0, 0
	for i := range places {
		from, to := i*steps/len(places), (i+1)*steps/len(places)
		index := from + random.IntN(to-from)
		for index >= passed+d.Episodes[episode].Steps {
			passed += d.Episodes[episode].Steps
			episode++
		}
		places[i] = place{episode, index - passed, d.Episodes[episode].Start + index - passed}
	}
	return places
}

// startPlaces picks at most count first steps, from across the log.
func startPlaces(d *datasets.Dataset, count int) []place {
	var places []place
	for i := 0; i < len(d.Episodes); i += 1 + len(d.Episodes)/count {
		if e := d.Episodes[i]; !e.Midway {
			places = append(places, place{i, 0, e.Start})
		}
	}
	return places
}

func valuesAt(places []place, column []float32, width, index int) []float64 {
	values := make([]float64, len(places))
	for i, p := range places {
		values[i] = float64(column[p.row*width+index])
	}
	return values
}

// distinctValues lists, in rising order, the values that a column takes at the places.
func distinctValues(places []place, column []float32, width, index int) []float64 {
	values := valuesAt(places, column, width, index)
	slices.Sort(values)
	return slices.Compact(values)
}

// quantile reads a share from values in rising order.
func quantile(sorted []float64, share float64) float64 {
	return sorted[int(share*float64(len(sorted)-1)+0.5)]
}

// tally counts events and remembers the first.
type tally struct {
	count int
	first place
}

func (t *tally) add(at place) {
	if t.count == 0 {
		t.first = at
	}
	t.count++
}
