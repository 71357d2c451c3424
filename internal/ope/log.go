package ope

import (
	"math"
	"slices"
	"sort"

	"sactrain/datasets"
	"sactrain/policy"
	"sactrain/replay"
)

// run is an unbroken stretch of an episode: the transitions from first up to end, which start at a row of the data.
type run struct {
	first, end, row int
	// episode is what resampling keeps or drops whole.
	episode int
	// start is set if the first transition is a true start.
	start bool
}

// log is a dataset as one policy's scalers see it. Its columns have a row for each transition.
type log struct {
	data   *datasets.Dataset
	buffer *replay.Buffer
	gamma  float64
	runs   []run
	// starts are the runs that values are averaged over; restarts counts those of them that follow a gap.
	starts   []run
	restarts int

	rewards, discounts []float32
	// actions are standardised, since a log may use a small part of its bounds.
	actions                 []float32
	actionMean, actionScale []float32
	// held marks the transitions that no fit sees.
	held []bool
}

func newLog(data, held *datasets.Dataset, spaces policy.Spaces, gamma float64) *log {
	l := &log{data: data, gamma: gamma}
	l.buffer = replay.Serve(data, replay.Options{Gamma: gamma, NStep: 1}, spaces, replay.RewardScaler{Scale: 1})
	episode := 0
	for _, e := range l.buffer.Runs() {
		if data.Usable(e) == 0 {
			continue
		}
		for episode+1 < len(data.Episodes) && data.Episodes[episode+1].Start <= e.Start {
			episode++
		}
		r := run{first: len(l.rewards), end: len(l.rewards) + data.Usable(e), row: e.Start, episode: episode, start: !e.Midway}
		for row := e.Start; len(l.rewards) < r.end; row++ {
			l.rewards, l.discounts = append(l.rewards, data.Rewards[row]), append(l.discounts, float32(gamma))
			l.held = append(l.held, held != nil && holdsRow(held, row))
		}
		if e.Terminal {
			l.discounts[r.end-1] = 0
		}
		if l.runs = append(l.runs, r); r.start {
			l.starts = append(l.starts, r)
		}
	}
	l.addRestarts()
	l.actions = l.scaledActions()
	l.fitActionScaler(spaces.FreeActions())
	l.standardize(l.actions)
	return l
}

// addRestarts serves a plant that never starts afresh: with too few true starts, the stretches
// between gaps count too. Only those longer than the horizon do, since short ones share their luck.
func (l *log) addRestarts() {
	if len(l.starts) >= leastEpisodes {
		return
	}
	starts := slices.DeleteFunc(slices.Clone(l.runs), func(r run) bool {
		return !r.start && float64(r.end-r.first)*(1-l.gamma) < 1
	})
	if len(starts) >= leastEpisodes {
		l.starts, l.restarts = starts, len(starts)-len(l.starts)
	}
}

func (l *log) len() int { return l.buffer.Len() }

func (l *log) freeActions() int { return len(l.actionMean) }

// scaledActions is the logged actions, with the policy's bounds at ±1.
func (l *log) scaledActions() []float32 {
	spaces := l.buffer.Spaces()
	free := spaces.FreeActions()
	scaled := make([]float32, l.len()*free)
	rest := scaled
	l.eachRow(func(row int) {
		spaces.ScaleAction(rest, l.data.Action(row))
		rest = rest[free:]
	})
	return scaled
}

func holdsRow(data *datasets.Dataset, row int) bool {
	after := sort.Search(len(data.Episodes), func(i int) bool { return data.Episodes[i].Start > row })
	return after > 0 && row < data.Episodes[after-1].Start+data.Episodes[after-1].Steps
}

func (l *log) fitActionScaler(free int) {
	const leastDeviation = 1e-4
	sums, squares, n := make([]float64, free), make([]float64, free), float64(l.len())
	for i, a := range l.actions {
		sums[i%free] += float64(a) / n
		squares[i%free] += float64(a) * float64(a) / n
	}
	for j, mean := range sums {
		deviation := math.Sqrt(max(squares[j]-mean*mean, leastDeviation*leastDeviation))
		l.actionMean, l.actionScale = append(l.actionMean, float32(mean)), append(l.actionScale, float32(1/deviation))
	}
}

// standardize converts actions in [−1, 1] in place, and returns them.
func (l *log) standardize(actions []float32) []float32 {
	for i, a := range actions {
		j := i % l.freeActions()
		actions[i] = (a - l.actionMean[j]) * l.actionScale[j]
	}
	return actions
}

// all lists every transition.
func (l *log) all() []int { return l.where(func(int) bool { return true }) }

func (l *log) where(keep func(transition int) bool) []int {
	var transitions []int
	for i := range l.len() {
		if keep(i) {
			transitions = append(transitions, i)
		}
	}
	return transitions
}

func firsts(runs []run) []int {
	transitions := make([]int, len(runs))
	for i, r := range runs {
		transitions[i] = r.first
	}
	return transitions
}

// eachRow visits the data's row for every transition.
func (l *log) eachRow(visit func(row int)) {
	for _, r := range l.runs {
		for i := range r.end - r.first {
			visit(r.row + i)
		}
	}
}

func (l *log) nextObservation(row int) []float32 {
	if l.data.NextObservations == nil {
		return l.data.Observation(row + 1)
	}
	return l.data.NextObservations[row*l.data.ObservationSize():][:l.data.ObservationSize()]
}
