package audit

import (
	"fmt"
	"math"
	"slices"

	"sactrain/datasets"
)

const (
	// A column's large step is this quantile of its changes from row to row.
	largeStepQuantile = 0.95
	// A column leaps when it changes by more than leapSteps large steps.
	leapSteps = 5
	// The state jumps when this share of the moving columns, and at least two, leap at once.
	leapingShare = 0.25
	// A reset is this many times the size of the steps around it.
	standOutRatio = 3
	fewestEnds    = 3
)

// jumps looks for resets that no end flag marks.
type jumps struct {
	data    *datasets.Dataset
	sensors []sensor
	// perStep is the inverse of each column's large step, or 0 for a column that seldom moves.
	perStep          []float64
	quorum           int
	leaps, unchained tally
	// late and early count the ends, of those checked, that a jump comes just before or just after.
	ends        int
	late, early tally
}

func newJumps(d *datasets.Dataset, places []place, sensors []sensor) *jumps {
	j := &jumps{data: d, sensors: sensors, perStep: make([]float64, len(sensors))}
	moving := 0
	var changes []float64
	for column := range sensors {
		changes = changes[:0]
		for _, p := range places {
			if p.step > 0 {
				changes = append(changes, math.Abs(float64(d.Observation(p.row)[column])-float64(d.Observation(p.row - 1)[column])))
			}
		}
		slices.Sort(changes)
		if len(changes) >= fewestDistinct && quantile(changes, 0.5) > 0 {
			j.perStep[column] = 1 / quantile(changes, largeStepQuantile)
			moving++
		}
	}
	j.quorum = max(min(2, moving), int(math.Ceil(leapingShare*float64(moving))), 1)
	return j
}

// visit compares a row with the one before it in its episode.
func (j *jumps) visit(at place) {
	before, now := j.data.Observation(at.row-1), j.data.Observation(at.row)
	if stored := j.data.NextObservations; stored != nil && j.differ(stored[(at.row-1)*len(now):][:len(now)], now) {
		j.unchained.add(at)
		return
	}
	leaping := 0
	for i, perStep := range j.perStep {
		from, to := float64(before[i]), float64(now[i])
		if math.Abs(to-from)*perStep > leapSteps && !j.sensors[i].isOutlier(from) && !j.sensors[i].isOutlier(to) {
			leaping++
		}
	}
	if leaping >= j.quorum && j.standsAlone(at) {
		j.leaps.add(at)
	}
}

// standsAlone tells a reset, which takes one step, from an upset, which takes several.
func (j *jumps) standsAlone(at place) bool {
	limit := j.stepInto(at.row) / standOutRatio
	first, last := at.step == 1, at.step == j.data.Episodes[at.episode].Steps-1
	return (first || j.stepInto(at.row-1) < limit) && (last || j.stepInto(at.row+1) < limit)
}

// differ allows for rounding, and for a fault in a few of the columns.
func (j *jumps) differ(a, b []float32) bool {
	const rounding = 0.01
	differing := 0
	for i, perStep := range j.perStep {
		if a[i] != b[i] && math.Abs(float64(a[i])-float64(b[i]))*perStep > rounding {
			differing++
		}
	}
	return differing >= j.quorum
}

// visitEnds compares the step into an episode with the steps on either side of it.
func (j *jumps) visitEnds(episode int) {
	if episode == 0 {
		return
	}
	before, after := j.data.Episodes[episode-1], j.data.Episodes[episode]
	if before.Steps < 3 || after.Steps < 3 || after.Midway || before.Start+before.Steps != after.Start {
		return
	}
	j.ends++
	at := place{episode, 0, after.Start}
	// The step two rows off tells a reset from a brisk start or a final crash.
	across := j.stepInto(at.row)
	if j.stepInto(at.row-1) > standOutRatio*max(across, j.stepInto(at.row-2)) {
		j.late.add(at)
	}
	if j.stepInto(at.row+1) > standOutRatio*max(across, j.stepInto(at.row+2)) {
		j.early.add(at)
	}
}

func (j *jumps) stepInto(row int) float64 {
	size := 0.0
	before, now := j.data.Observation(row-1), j.data.Observation(row)
	for i, perStep := range j.perStep {
		size += math.Abs(float64(now[i])-float64(before[i])) * perStep
	}
	return size
}

func (j *jumps) report(r *Report) {
	const remedy = "Check the end flags, or pass --episode or --max-gap."
	shifted, side, timing := j.late, "before", "late"
	if j.early.count > j.late.count {
		shifted, side, timing = j.early, "after", "early"
	}
	switch {
	case shifted.count >= fewestEnds && 2*shifted.count > j.ends:
		r.add(MisplacedEnds, "", fmt.Sprintf(
			"At %d of %d episode ends, the state jumps one row %s the end and not across it; the first is by %s. "+
				"The end flags seem to be one row %s. Each belongs on the last row of its episode.",
			shifted.count, j.ends, side, shifted.first, timing))
	case j.unchained.count > 0:
		r.add(MisplacedEnds, "", fmt.Sprintf(
			"In %s inside episodes, the observation is not the next observation of the row before; the first is %s. "+
				"Rows may be missing or out of order, or an end unmarked. %s",
			counted(j.unchained.count, "row"), j.unchained.first, remedy))
	case j.leaps.count > 0 && j.data.NextObservations == nil:
		r.add(MisplacedEnds, "", fmt.Sprintf(
			"The state makes %s inside episodes, far larger than its usual steps; the first is into %s. "+
				"A reset or a gap in the log would be learned as the effect of an action. %s",
			counted(j.leaps.count, "jump"), j.leaps.first, remedy))
	}
}
