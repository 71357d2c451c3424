package steps

import (
	"fmt"
	"math"
	"slices"

	"sactrain/datasets/internal/layout"
)

const (
	mostUnits = 64
	// The test looks at this many rows, spread over the log, and at the first columns.
	turnRows, turnColumns = 101, 32
	// nearer is how much less a unit's own readings must differ than those of two units.
	nearer = 3
)

// checkTurns marks a log as ambiguous when nothing in it tells units apart, yet they seem to take turns.
// Read as one sequence, it would pair each unit's action with another unit's state.
func (b *builder) checkTurns() error {
	unmarked := !b.AskedEpisodes && b.ids == nil && b.NextObservations == nil && !b.hasFlags() && !b.log.WholeEpisodes
	if !unmarked || b.Rows < 2*turnRows {
		return nil
	}
	steps, doubleSteps := b.usualChanges(1), b.usualChanges(2)
	for units := 2; units <= min(mostUnits, b.Rows/8); units++ {
		moving, closer, drifting := 0, 0, false
		for column, change := range b.usualChanges(units) {
			if steps[column] > 0 {
				moving++
			}
			// A smooth wave also comes back, but it moves twice as far in two rows as in one.
			if nearer*change < steps[column] && doubleSteps[column] < 1.5*steps[column] {
				// A value that repeats exactly may be a cycle, such as the hour of the day.
				closer, drifting = closer+1, drifting || change > 0
			}
		}
		if drifting && 2*closer > moving {
			b.Ambiguous = fmt.Errorf("%s: each row is far more like the one %d rows before it than the one just before, as if %[2]d units took turns. "+
				"Name the column that tells them apart with --episode, or pass --episode none if the rows are one sequence", b.first.Path, units)
			break
		}
	}
	return nil
}

// usualChanges is the median change of each observed column over a number of rows.
func (b *builder) usualChanges(rows int) []float64 {
	width := b.width(layout.Observation)
	medians, changes := make([]float64, min(width, turnColumns)), make([]float64, turnRows)
	for column := range medians {
		for i := range changes {
			at := i*(b.Rows-rows)/turnRows*width + column
			changes[i] = math.Abs(float64(b.Observations[at+rows*width]) - float64(b.Observations[at]))
		}
		slices.Sort(changes)
		medians[column] = changes[turnRows/2]
	}
	return medians
}
