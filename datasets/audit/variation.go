package audit

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"sactrain/datasets"
)

const (
	// Actions hardly vary when the state explains all but this share of their spread.
	leastVariation = 0.05
	// The spread is read from this quantile of the errors, so that it ignores the few states by
	// a controller's switching line. normalAtQuantile is the same quantile of |N(0, 1)|.
	errorQuantile    = 0.75
	normalAtQuantile = 1.1503
	// Up to this much variation may be no more than the predictor's own error.
	doubtfulVariation = 0.5
)

func reportVariation(r *Report, d *datasets.Dataset, sensors []sensor) {
	features := chooseFeatures(d, sensors)
	if len(features) > 0 && d.Steps() >= 4*neighbourhood(features) {
		pool := min(poolRows, poolValues/len(features))
		measureVariation(r.Actions, newPredictor(d, samplePlaces(d, pool), sensors, features, r.Actions))
		if starts := startPlaces(d, sampleRows); len(starts) > neighbourhood(features) {
			refineAtStarts(r.Actions, newPredictor(d, starts, sensors, features, r.Actions))
		}
	}
	for _, action := range r.Actions {
		switch {
		case action.Min == action.Max:
			r.add(DeterministicActions, action.Name, fmt.Sprintf(
				"Action %q is %.6g throughout, so the log says nothing of any other setting.", action.Name, action.Min))
		case action.Variation != nil && *action.Variation < leastVariation:
			r.add(DeterministicActions, action.Name, fmt.Sprintf(
				"Action %q hardly varies given the state: in the states sampled, all but %s of its spread is predictable. "+
					"The log of a deterministic controller cannot rank other actions, so expect no more than a copy of it. "+
					"Log some steps with exploration noise, or from other controllers.", action.Name, percent(*action.Variation)))
		}
	}
}

func measureVariation(actions []ActionColumn, p *predictor) {
	for range probeRounds {
		p.stretchByInfluence()
	}
	for i, misses := range p.misses(finalRidge) {
		if len(misses) > 0 && actions[i].Std > 0 {
			actions[i].Variation = new(min(1, quantile(misses, errorQuantile)/normalAtQuantile))
		}
	}
}

// refineAtStarts settles the doubtful columns. Among many sensors no sample is dense enough to
// follow an intricate controller, except where episodes start from nearly one state. Starts count
// only if the state explains most of their differences: a fixed first action proves nothing.
func refineAtStarts(actions []ActionColumn, p *predictor) {
	for i, misses := range p.misses(startRidge) {
		variation := actions[i].Variation
		if len(misses) == 0 || variation == nil || *variation > doubtfulVariation {
			continue
		}
		miss := floats.Norm(misses, 2) / math.Sqrt(float64(len(misses)))
		if spread := stat.StdDev(mat.Col(nil, i, p.actions), nil); spread > 1e-6 && miss < spread/2 && miss < leastVariation {
			*variation = min(*variation, miss)
		}
	}
}
