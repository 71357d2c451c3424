package audit

import (
	"fmt"
	"slices"

	"sactrain/datasets"
)

// A pause of longGap usual steps means that the log stopped.
const longGap = 10

// gaps looks for pauses in the clock inside episodes.
type gaps struct {
	times []float64
	// usual is the median time from one row to the next, or 0 for a log with no clock.
	usual float64
	long  tally
}

func newGaps(d *datasets.Dataset, places []place) *gaps {
	var steps []float64
	for _, p := range places {
		if p.step > 0 && d.Times != nil {
			steps = append(steps, d.Times[p.row]-d.Times[p.row-1])
		}
	}
	if steps == nil {
		return &gaps{}
	}
	slices.Sort(steps)
	return &gaps{times: d.Times, usual: quantile(steps, 0.5)}
}

// visit compares a row with the one before it in its episode.
func (g *gaps) visit(at place) {
	if g.usual > 0 && g.times[at.row]-g.times[at.row-1] > longGap*g.usual {
		g.long.add(at)
	}
}

func (g *gaps) report(r *Report) {
	if g.long.count > 0 {
		r.add(TimeGaps, "", fmt.Sprintf(
			"The clock makes %s inside episodes of over %d times its usual step of %.6g; the first is before %s. "+
				"All that happened in one would be learned as the effect of a single action. To split episodes there, pass --max-gap %.6g.",
			counted(g.long.count, "pause"), longGap, g.usual, g.long.first, longGap*g.usual))
	}
}
