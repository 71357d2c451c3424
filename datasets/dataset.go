// Package datasets turns logged files into episodes, and episodes back into files.
package datasets

import "sactrain/datasets/internal/memory"

// Dataset is a log of steps in physical units. Its columns are row-major, one
// row a step, and may be mapped from disk, so treat them as read-only.
type Dataset struct {
	ObservationNames []string
	ActionNames      []string
	// ActionLow and ActionHigh bound each action column. They are equal for a constant column.
	ActionLow, ActionHigh []float32

	Observations []float32
	Actions      []float32
	Rewards      []float32
	// NextObservations is nil when the log stores none. A step's next
	// observation is then the following row of its episode.
	NextObservations []float32
	// Times holds each row's value of the order column (seconds, for time stamps), or is nil.
	Times []float64
	// LogProbs holds the logging policy's log-density of each row's action, or is nil.
	LogProbs []float32

	// Episodes are in row order and do not overlap. Rows outside them are not part of the dataset.
	Episodes []Episode

	// Source says how the files were read.
	Source Source

	arena *memory.Arena
}

// Episode is a run of consecutive rows.
type Episode struct {
	Start, Steps int
	// Terminal is true when the last step ended the task, and false for a time-out or a cut.
	Terminal bool
	// Midway is true when the first row is not a true start, but follows a gap or a cut.
	Midway bool
}

// Source records what was mapped to what, and what was left out.
type Source struct {
	Files          []string
	Format, Layout string
	// Columns lists, for each role such as "observation", the columns that fill it.
	Columns map[string][]string
	// Bounds says where the action bounds came from: "flag", "metadata" or "data".
	Bounds string
	// Rows counts every row read. Each is a usable transition or is counted in Dropped.
	Rows int
	// Dropped counts unusable rows by reason.
	Dropped map[string]int
	// Ambiguous is non-nil when the end flags could be terminals or time-outs, or units seem to take turns.
	// Such a dataset can be inspected, but must not be trained on or converted.
	Ambiguous error
}

// ObservationSize is the number of columns in an observation.
func (d *Dataset) ObservationSize() int { return len(d.ObservationNames) }

// ActionSize is the number of columns in an action.
func (d *Dataset) ActionSize() int { return len(d.ActionNames) }

// Observation returns the observation of one row.
func (d *Dataset) Observation(row int) []float32 {
	return rowOf(d.Observations, row, d.ObservationSize())
}

// Action returns the action of one row.
func (d *Dataset) Action(row int) []float32 { return rowOf(d.Actions, row, d.ActionSize()) }

// Usable is the number of e's steps that are transitions. They are its first steps:
// with no next observation stored, the last one counts only if it is terminal.
func (d *Dataset) Usable(e Episode) int {
	if d.NextObservations != nil || e.Terminal {
		return e.Steps
	}
	return e.Steps - 1
}

// Steps is the number of logged actions.
func (d *Dataset) Steps() int {
	steps := 0
	for _, e := range d.Episodes {
		steps += e.Steps
	}
	return steps
}

// Transitions is the number of usable steps.
func (d *Dataset) Transitions() int {
	transitions := 0
	for _, e := range d.Episodes {
		transitions += d.Usable(e)
	}
	return transitions
}

func rowOf(column []float32, row, width int) []float32 {
	return column[row*width : (row+1)*width]
}
