// Package replay serves a dataset as scaled transitions, with history windows and
// n-step returns. It reads the dataset's columns in place and copies nothing.
package replay

import (
	"errors"
	"slices"
	"sync"

	"sactrain/datasets"
	"sactrain/policy"
)

// Options says how steps become transitions.
type Options struct {
	Gamma           float64 `toml:"gamma" range:"[0,1)" help:"Discount per step."`
	History         int     `toml:"history" range:"[1,1000]" help:"Observations that the policy sees: the current one and those before it."`
	PastActions     bool    `toml:"past_actions" help:"Show the policy the action that led to each observation too."`
	NStep           int     `toml:"n_step" range:"[1,1000]" help:"Logged rewards to sum before bootstrapping."`
	RawObservations bool    `toml:"raw_observations" help:"Leave observations unscaled, to match other libraries."`
	RewardScaling   string  `toml:"reward_scaling" oneof:"centered,magnitude,return-range,none" help:"How rewards are brought to a standard size inside training."`
}

// Buffer numbers the transitions of a dataset from 0 and fills batches with them.
// It never changes, and is safe to share.
type Buffer struct {
	options Options
	data    *datasets.Dataset
	spaces  policy.Spaces
	rewards RewardScaler
	// runs are the episodes, split wherever a row does not follow from the one before.
	runs []datasets.Episode
	// before[i] counts the transitions ahead of runs[i]; the last entry is their total.
	before []int

	inputSize, freeActions int
	fingerprint            func() string
}

// New fits the scalers on data, and serves it.
func New(data *datasets.Dataset, options Options) (*Buffer, error) {
	if data.Source.Ambiguous != nil {
		return nil, data.Source.Ambiguous
	}
	if data.Transitions() == 0 {
		return nil, errors.New("the data has no usable transition: no row has a next observation or ends its task. " +
			`"sactrain data inspect" shows how it was read`)
	}
	return Serve(data, options, fitSpaces(data, options), fitRewards(data, options)), nil
}

// Serve is New with given scalers, whose window overrides that of options.
func Serve(data *datasets.Dataset, options Options, spaces policy.Spaces, rewards RewardScaler) *Buffer {
	b := &Buffer{options: options, data: data, spaces: spaces, rewards: rewards, runs: data.Episodes}
	b.fingerprint = sync.OnceValue(data.Fingerprint)
	b.inputSize, b.freeActions = spaces.InputSize(), spaces.FreeActions()
	if data.NextObservations != nil && (spaces.History > 1 || spaces.PastActions || options.NStep > 1) {
		b.runs = b.unbrokenRuns()
	}
	b.before = make([]int, len(b.runs)+1)
	for i, run := range b.runs {
		b.before[i+1] = b.before[i] + data.Usable(run)
	}
	return b
}

// With serves other rows, such as held-out ones, through b's scalers.
func (b *Buffer) With(data *datasets.Dataset) *Buffer {
	return Serve(data, b.options, b.spaces, b.rewards)
}

// unbrokenRuns keeps windows and sums from joining rows that are neighbours only in the file.
func (b *Buffer) unbrokenRuns() []datasets.Episode {
	var runs []datasets.Episode
	for _, e := range b.data.Episodes {
		for row, end := e.Start+1, e.Start+e.Steps; row < end; row++ {
			if !b.follows(row) {
				runs = append(runs, datasets.Episode{Start: e.Start, Steps: row - e.Start, Midway: e.Midway})
				e = datasets.Episode{Start: row, Steps: end - row, Terminal: e.Terminal, Midway: true}
			}
		}
		runs = append(runs, e)
	}
	return runs
}

// follows reports whether a row starts where the one before it ended.
func (b *Buffer) follows(row int) bool {
	return b.data.NextObservations == nil || slices.Equal(b.storedNext(row-1), b.data.Observation(row))
}

func (b *Buffer) storedNext(row int) []float32 {
	size := b.data.ObservationSize()
	return b.data.NextObservations[row*size:][:size]
}

// Len is the number of transitions.
func (b *Buffer) Len() int { return b.before[len(b.runs)] }

// Breaks counts the rows that do not start at the stored next observation of
// the row before them in their episode, where a window or a sum would otherwise cross.
func (b *Buffer) Breaks() int { return len(b.runs) - len(b.data.Episodes) }

// Options are the options that the buffer was made with.
func (b *Buffer) Options() Options { return b.options }

// Fingerprint is that of the dataset, computed once.
func (b *Buffer) Fingerprint() string { return b.fingerprint() }

// Data is the dataset being served.
func (b *Buffer) Data() *datasets.Dataset { return b.data }

// Spaces holds the scalers of observations and actions.
func (b *Buffer) Spaces() *policy.Spaces { return &b.spaces }

// Rewards is the scaler of rewards.
func (b *Buffer) Rewards() RewardScaler { return b.rewards }
