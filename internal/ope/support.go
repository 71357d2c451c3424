package ope

import (
	"context"
	"slices"

	"sactrain/nets"
	"sactrain/policy"
)

const (
	supportComponents = 4
	// An action is outside the support if it is less likely than all but rareShare of the logged ones, by a further
	// supportMargin nats. For one Gaussian column that is three deviations from the mean.
	rareShare     = 0.01
	supportMargin = 1
	// shrink brings standardised actions to where a tanh-Gaussian is nearly a Gaussian.
	shrink = 0.15
)

// support is a density model of the logged actions, given the observation.
type support struct {
	log   *log
	model *nets.MLP
	floor float32
}

func (l *log) fitSupport(ctx context.Context) (*support, error) {
	s := &support{log: l}
	var adam *nets.Adam
	program := l.newProgram(0, l.sampler(0, l.evenShares(), nil), func(b *batch) {
		outputs := nets.MixtureOutputs(supportComponents, l.freeActions())
		s.model = b.program.NewMLP("support", architecture(b.observation.Shape.Cols, outputs))
		adam = b.program.NewAdam(0, 1, s.model.Parameters()...)
		b.Minimize(nets.Scale(nets.Mean(logDensity(b, s.model, l.actions)), -1), adam)
	})
	defer program.Close()
	for updates := roundUpdates(l.len() / 8); program.Step < updates; program.Run() {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		adam.Rate = 3e-3 * (1 - float64(program.Step)/float64(updates))
	}
	logged := s.logDensities(l.actions)
	slices.Sort(logged)
	s.floor = logged[int(rareShare*float64(len(logged)))] - supportMargin
	return s, nil
}

func logDensity(b *batch, model *nets.MLP, actions []float32) nets.Node {
	mixture := nets.NewMixture(model.Apply(b.observation), supportComponents, 0.007)
	return mixture.LogProb(nets.Clamp(nets.Scale(b.column(actions), shrink), -0.99, 0.99))
}

func (s *support) logDensities(actions []float32) []float32 {
	return s.log.scan(s.log.all(), func(b *batch) nets.Node { return logDensity(b, b.program.Clone("support", s.model), actions) })
}

// outside says, for each transition, whether an action there is outside the support.
func (s *support) outside(actions []float32) []bool {
	flags := make([]bool, s.log.len())
	for i, density := range s.logDensities(actions) {
		flags[i] = !(density >= s.floor)
	}
	return flags
}

// flaggedShare is the share of the transitions that are flagged or, if it is larger, their share when discounted
// from each episode's start: a long calm tail must not hide that the first steps are unknown.
func (l *log) flaggedShare(flags []bool) float64 {
	var plain, early, total float64
	for _, r := range l.runs {
		weight := 0.0
		if r.start {
			weight = 1
		}
		for _, flagged := range flags[r.first:r.end] {
			if total += weight; flagged {
				plain, early = plain+1, early+weight
			}
			weight *= l.gamma
		}
	}
	return max(plain/float64(l.len()), early/total)
}

// unloggedShare is the share of a value that rests on where episodes were cut off, beyond the range of
// the observations that any step was taken from. A clock among the columns does that. It also names one such column.
func (l *log) unloggedShare() (share float64, column string) {
	d := l.data
	low, high := slices.Clone(d.Observation(l.runs[0].row)), slices.Clone(d.Observation(l.runs[0].row))
	l.eachRow(func(row int) {
		for j, v := range d.Observation(row) {
			low[j], high[j] = min(low[j], v), max(high[j], v)
		}
	})
	for _, r := range l.starts {
		weight := 1.0
		for _, discount := range l.discounts[r.first:r.end] {
			weight *= float64(discount)
		}
		if weight == 0 {
			continue
		}
		for j, v := range l.nextObservation(r.row + r.end - r.first - 1) {
			if v < low[j] || v > high[j] {
				share, column = share+weight/float64(len(l.starts)), d.ObservationNames[j]
				break
			}
		}
	}
	return share, column
}

// ignoredColumn names a column that was constant in training, and so has no part in the networks, but is not here.
func (l *log) ignoredColumn(spaces *policy.Spaces) (name string) {
	l.eachRow(func(row int) {
		for j, v := range l.data.Observation(row) {
			if spaces.ObservationScale[j] == 0 && v != l.data.Observation(l.runs[0].row)[j] {
				name = spaces.ObservationNames[j]
			}
		}
		for j, v := range l.data.Action(row) {
			if spaces.ActionRadius[j] == 0 && v != spaces.ActionCenter[j] {
				name = spaces.ActionNames[j]
			}
		}
	})
	return name
}
