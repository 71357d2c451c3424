package ope

import (
	"context"
	"math"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"sactrain/nets"
)

const (
	refits = 6
	// longestHorizon caps a round's backups. A longer horizon cannot converge in the rounds there are.
	longestHorizon = 2000
	// extraRounds is how much longer the refits may go on while the value still moves.
	extraRounds = 4
	// resolution is the share of a problem's unit below which a fit tells nothing apart.
	resolution = 0.01
)

// The learning rate of each round. Every refit goes on from the shared rounds, and forgets 95% of their errors.
var (
	sharedRates = []float64{3e-3, 3e-3, 3e-3, 3e-3}
	refitRates  = []float64{2e-3, 1e-3, 3e-4}
)

// solution is a problem solved once for each resampling of the episodes.
type solution struct {
	problem *problem
	critics []*critic
	// starts is the value of each true start, averaged over the refits, and means each refit's average over the starts.
	starts, means []float64
	// drift is how far the value moved in the last round.
	drift   float64
	backups int
}

func (p *problem) solve(ctx context.Context, threads int) (*solution, error) {
	s, shared := &solution{problem: p}, p.newCritic(0, p.log.evenShares())
	defer shared.program.Close()
	for _, rate := range sharedRates {
		if err := s.round(ctx, []*critic{shared}, rate, 1); err != nil {
			return nil, err
		}
	}
	for i := range refits {
		s.critics = append(s.critics, p.newCritic(uint64(1+i), p.log.resample(i)))
		defer s.critics[i].program.Close()
		s.critics[i].startFrom(shared)
	}
	for i := 0; i < len(refitRates) || !s.settled() && i < len(refitRates)+extraRounds; i++ {
		if err := s.round(ctx, s.critics, refitRates[min(i, len(refitRates)-1)], threads); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *solution) round(ctx context.Context, critics []*critic, rate float64, threads int) error {
	values := make([][]float64, len(critics))
	var group errgroup.Group
	group.SetLimit(threads)
	for i, c := range critics {
		group.Go(func() error {
			err := c.round(ctx, rate)
			values[i] = c.scan(firsts(s.problem.log.starts), s.problem.value)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	before := s.value()
	s.starts, s.means = averaged(values), nil
	for _, v := range values {
		s.means = append(s.means, stat.Mean(v, nil))
	}
	s.drift, s.backups = s.value()-before, s.backups+s.problem.roundBackups()
	return nil
}

// scan is critic.scan, averaged over the refits.
func (s *solution) scan(transitions []int, define func(b *batch, f function) nets.Node) []float64 {
	var values [][]float64
	for _, c := range s.critics {
		values = append(values, c.scan(transitions, define))
	}
	return averaged(values)
}

func averaged(lists [][]float64) []float64 {
	mean := make([]float64, len(lists[0]))
	for _, list := range lists {
		floats.AddScaled(mean, 1/float64(len(lists)), list)
	}
	return mean
}

func (s *solution) value() float64 { return stat.Mean(s.means, nil) }

// settled reports whether the last round moved the value by no more than the refits can resolve.
func (s *solution) settled() bool {
	return math.Abs(s.drift) <= max(resolution*s.problem.unit, stat.StdDev(s.means, nil))
}

// converged also asks that the value is one that the logged rewards can add up to.
func (s *solution) converged() bool {
	p, slack := s.problem, 5*resolution*s.problem.unit
	return s.settled() && p.horizon <= longestHorizon && p.lowest-slack <= s.value() && s.value() <= p.highest+slack
}

// margin bounds the error, on one side and at a level of confidence, in the mean of perStart. That is the
// sum or difference of the solutions' starts. It covers the choice of starts, the refits' spread and their drift.
func margin(level float64, perStart []float64, solutions ...*solution) float64 {
	quantile := func(samples int) float64 {
		return distuv.StudentsT{Sigma: 1, Nu: float64(samples - 1)}.Quantile(level)
	}
	var spread, drift float64
	if n := len(perStart); n > 1 {
		spread = quantile(n) * stat.StdErr(stat.StdDev(perStart, nil), float64(n))
	}
	for _, s := range solutions {
		spread = math.Hypot(spread, quantile(refits)*stat.StdDev(s.means, nil))
		drift += math.Abs(s.drift)
	}
	return spread + drift
}
