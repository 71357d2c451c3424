package audit

import (
	"fmt"

	"sactrain/datasets"
)

const (
	// sampleRows set each column's usual range and step before the pass.
	sampleRows = 2048
	// An action within boundMargin of its range from a bound is on it.
	boundMargin = 1e-3
	piledShare  = 0.25
)

// scan is the one pass over the rows.
type scan struct {
	data             *datasets.Dataset
	sensors          []sensor
	actions          []actuator
	reward           series
	jumps            *jumps
	gaps             *gaps
	returns, lengths moments
	rewardSum        float64
	terminals        int
}

type actuator struct {
	series
	lowEdge, highEdge float64
	atLow, atHigh     int
}

func newScan(d *datasets.Dataset) *scan {
	places := samplePlaces(d, sampleRows)
	s := &scan{data: d, reward: newSeries("reward", distinctValues(places, d.Rewards, 1, 0))}
	for i, name := range d.ObservationNames {
		s.sensors = append(s.sensors, newSensor(name, distinctValues(places, d.Observations, d.ObservationSize(), i)))
	}
	for i, name := range d.ActionNames {
		low, high := float64(d.ActionLow[i]), float64(d.ActionHigh[i])
		s.actions = append(s.actions, actuator{
			series:  newSeries(name, distinctValues(places, d.Actions, d.ActionSize(), i)),
			lowEdge: low + boundMargin*(high-low), highEdge: high - boundMargin*(high-low),
		})
	}
	s.jumps, s.gaps = newJumps(d, places, s.sensors), newGaps(d, places)
	return s
}

func (s *scan) run() {
	for index, e := range s.data.Episodes {
		total := 0.0
		for step := range e.Steps {
			at := place{index, step, e.Start + step}
			s.visit(at)
			reward := float64(s.data.Rewards[at.row])
			total += reward
			if e.Terminal && step == e.Steps-1 {
				s.reward.moments.add(reward) // A final prize or penalty is no outlier.
			} else {
				s.reward.add(reward, at)
			}
		}
		s.jumps.visitEnds(index)
		s.returns.add(total)
		s.lengths.add(float64(e.Steps))
		s.rewardSum += total
		if e.Terminal {
			s.terminals++
		}
	}
}

func (s *scan) visit(at place) {
	for i, value := range s.data.Observation(at.row) {
		s.sensors[i].read(float64(value), at)
	}
	for i, logged := range s.data.Action(at.row) {
		action, value := &s.actions[i], float64(logged)
		action.add(value, at)
		if value <= action.lowEdge {
			action.atLow++
		}
		if value >= action.highEdge {
			action.atHigh++
		}
	}
	if at.step > 0 {
		s.jumps.visit(at)
		s.gaps.visit(at)
	}
}

func (s *scan) describe(r *Report) {
	r.RewardSum, r.Terminals = s.rewardSum, s.terminals
	r.Returns, r.Lengths, r.Rewards = s.returns.summary(), s.lengths.summary(), s.reward.summary()
	for _, column := range s.sensors {
		r.Observations = append(r.Observations, Column{column.name, column.summary()})
	}
	for i, action := range s.actions {
		r.Actions = append(r.Actions, ActionColumn{
			Column: Column{action.name, action.summary()}, Low: s.data.ActionLow[i], High: s.data.ActionHigh[i],
			AtLow: float64(action.atLow) / action.count, AtHigh: float64(action.atHigh) / action.count,
		})
	}
}

func (s *scan) reportOutliers(r *Report) {
	for i := range s.sensors {
		s.sensors[i].reportOutliers(r)
	}
	for i := range s.actions {
		s.actions[i].reportOutliers(r)
	}
	s.reward.reportOutliers(r)
}

func reportPiles(r *Report) {
	for _, a := range r.Actions {
		if a.Min < a.Max && max(a.AtLow, a.AtHigh) >= piledShare {
			r.add(ActionsAtBound, a.Name, fmt.Sprintf(
				"Action %q is on its lower bound (%g) in %s of the steps, and on its upper bound (%g) in %s. "+
					"Training copes with that, but the best setting may lie beyond, where no policy will go.",
				a.Name, a.Low, percent(a.AtLow), a.High, percent(a.AtHigh)))
		}
	}
}
