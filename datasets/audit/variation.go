package audit

import (
	"fmt"
	"slices"

	"sactrain/datasets"
)

const (
	// Actions hardly vary when the state explains all but this share of their spread.
	leastVariation = 0.05
	// The spread is read from this quantile of the errors, so that it ignores the few states by
	// a controller's switching line. normalAtQuantile is the same quantile of |N(0, 1)|.
	errorQuantile    = 0.75
	normalAtQuantile = 1.1503
)

func reportVariation(r *Report, d *datasets.Dataset, sensors []sensor) {
	misses := predictionErrors(d, sensors, r.Actions)
	for i := range r.Actions {
		action := &r.Actions[i]
		if action.Min == action.Max {
			r.add(DeterministicActions, action.Name, fmt.Sprintf(
				"Action %q is %.6g throughout, so the log says nothing of any other setting.", action.Name, action.Min))
			continue
		}
		if len(misses[i]) == 0 {
			continue
		}
		slices.Sort(misses[i])
		variation := quantile(misses[i], errorQuantile) / normalAtQuantile
		action.Variation = &variation
		if variation < leastVariation {
			r.add(DeterministicActions, action.Name, fmt.Sprintf(
				"Action %q hardly varies given the state: in most states, all but %s of its spread can be predicted. "+
					"The log of a deterministic controller cannot rank other actions, so expect no more than a copy of it. "+
					"Log some steps with exploration noise, or from other controllers.", action.Name, percent(variation)))
		}
	}
}
