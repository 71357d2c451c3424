package tabular

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"sactrain/internal/fault"
)

// Options chooses how to solve an MDP.
type Options struct {
	// Fitted chooses fitted Q-iteration over policy iteration.
	Fitted bool
	// Alpha is the temperature of a Boltzmann policy, or 0 for a greedy one.
	Alpha float64
	// Exact evaluates a policy by a linear solve, in place of Sweeps backups.
	Exact  bool
	Sweeps int
	// Iterations is the most to run.
	Iterations int
}

// Solve iterates until Q stops changing.
func Solve(m *MDP, options Options) (*Result, error) {
	if err := options.check(); err != nil {
		return nil, fault.Input(err)
	}
	s := solver{m, options}
	result := &Result{Method: options.method(), Gamma: m.gamma, Alpha: options.Alpha}
	policy := s.choosing(func(state int) int { return m.firstPolicy[state] })
	q := &mat.Dense{}
	q.Apply(func(_, _ int, _ float64) float64 { return m.firstQ }, m.rewards)
	for len(result.Iterations) < options.Iterations && !result.Converged {
		next, err := s.evaluate(policy, q)
		if err != nil || !isFinite(next) {
			return nil, fault.Divergedf("iteration %d: Q is beyond what a float64 can hold or resolve. "+
				"Lower gamma, scale the rewards and --alpha down, or, in a fitted run, choose other features", len(result.Iterations)+1)
		}
		result.Converged = len(result.Iterations) > 0 && s.settled(q, next)
		q, policy = next, s.improve(next)
		result.add(policy, q)
	}
	return result, nil
}

func (o Options) check() error {
	switch {
	case !(o.Alpha >= 0) || math.IsInf(o.Alpha, 0):
		return fmt.Errorf("--alpha %g is not a temperature. Give a finite number, 0 or more", o.Alpha)
	case o.Sweeps < 1 || o.Iterations < 1:
		return errors.New("--sweeps and --iterations must be at least 1")
	case o.Fitted && o.Exact:
		return errors.New("fitted Q-iteration evaluates no policy. Leave out --exact, or use --method policy")
	}
	return nil
}

func (o Options) method() string {
	name := "policy iteration"
	if o.Fitted {
		name = "fitted Q-iteration"
	}
	if o.Alpha > 0 {
		return "soft " + name
	}
	return name
}

// solver's policies and Q tables have a row for each state and a column for each action.
type solver struct {
	*MDP
	Options
}

func (s solver) evaluate(policy, q *mat.Dense) (*mat.Dense, error) {
	switch {
	case s.Fitted:
		return s.fit(s.backup(s.value(s.improve(q), q)))
	case s.Exact:
		return s.evaluateExactly(policy)
	}
	for range s.Sweeps {
		q = s.backup(s.value(policy, q))
	}
	return q, nil
}

// value is V(s) = Σ π(a|s) (Q(s,a) − α log π(a|s)).
func (s solver) value(policy, q *mat.Dense) *mat.VecDense {
	states, _ := q.Dims()
	v := mat.NewVecDense(states, nil)
	for state := range states {
		v.SetVec(state, floats.Dot(policy.RawRowView(state), q.RawRowView(state))+s.Alpha*stat.Entropy(policy.RawRowView(state)))
	}
	return v
}

// backup is Q(s,a) = r(s,a) + γ Σ P(s′|s,a) V(s′).
func (s solver) backup(v *mat.VecDense) *mat.Dense {
	q := mat.DenseCopyOf(s.rewards)
	var expected mat.VecDense
	expected.MulVec(s.transitions, v)
	floats.AddScaled(q.RawMatrix().Data, s.gamma, expected.RawVector().Data)
	return q
}

// evaluateExactly solves (I − γ P_π) V = r_π + α H_π.
func (s solver) evaluateExactly(policy *mat.Dense) (*mat.Dense, error) {
	states, actions := policy.Dims()
	system := mat.NewDense(states, states, nil)
	for state := range states {
		system.Set(state, state, 1)
		for action, probability := range policy.RawRowView(state) {
			floats.AddScaled(system.RawRowView(state), -s.gamma*probability, s.transitions.RawRowView(state*actions+action))
		}
	}
	var v mat.VecDense
	if err := v.SolveVec(system, s.value(policy, s.rewards)); err != nil {
		return nil, err
	}
	return s.backup(&v), nil
}

// fit replaces the targets by their least-squares fit on the features. A table fits them exactly.
func (s solver) fit(targets *mat.Dense) (*mat.Dense, error) {
	if s.features == nil {
		return targets, nil
	}
	values := targets.RawMatrix().Data
	flat := mat.NewVecDense(len(values), values)
	var weights mat.VecDense
	if err := weights.SolveVec(s.features, flat); err != nil {
		return nil, err
	}
	flat.MulVec(s.features, &weights)
	return targets, nil
}

// improve is the greedy policy of q, or π(a|s) ∝ exp(Q(s,a)/α).
func (s solver) improve(q *mat.Dense) *mat.Dense {
	if s.Alpha == 0 {
		return s.choosing(func(state int) int { return floats.MaxIdx(q.RawRowView(state)) })
	}
	states, _ := q.Dims()
	policy := mat.DenseCopyOf(q)
	for state := range states {
		row := policy.RawRowView(state)
		best := floats.Max(row)
		for action := range row {
			row[action] = math.Exp((row[action] - best) / s.Alpha)
		}
		floats.Scale(1/floats.Sum(row), row)
	}
	return policy
}

// settled is true once Q is within 1e-8 of its limit, or as near as rounding allows.
// A policy that stops changing proves nothing while Q is still moving.
func (s solver) settled(before, after *mat.Dense) bool {
	a, b := before.RawMatrix().Data, after.RawMatrix().Data
	return floats.Distance(a, b, math.Inf(1)) <= max(1e-8*(1-s.gamma), 1e-14*floats.Norm(b, math.Inf(1)))
}

func (s solver) choosing(choice func(state int) int) *mat.Dense {
	states, actions := s.rewards.Dims()
	policy := mat.NewDense(states, actions, nil)
	for state := range states {
		policy.Set(state, choice(state), 1)
	}
	return policy
}

func isFinite(q *mat.Dense) bool {
	values := q.RawMatrix().Data
	return !floats.HasNaN(values) && !math.IsInf(floats.Norm(values, math.Inf(1)), 0)
}
