package ope

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"sactrain/nets"
	"sactrain/policy"
)

// Stochastic holds estimates for the policy's sampled actions, which weigh each logged step by the ratio of
// the policy's probability to the logger's. The weights are normalised over the episodes at each step.
type Stochastic struct {
	// ImportanceSampling is per-decision. Like DoublyRobust, it takes the fitted value where an episode times out.
	ImportanceSampling float64 `json:"importance_sampling"`
	DoublyRobust       float64 `json:"doubly_robust"`
	// EffectiveEpisodes is (Σw)²/Σw², averaged over the steps as they are discounted.
	EffectiveEpisodes float64 `json:"effective_sample_size"`
}

func (l *log) weighByImportance(ctx context.Context, p *policy.Policy, threads int) (*Stochastic, error) {
	problem := l.policyProblem(l.actionsOf(p, "sample"))
	fitted, err := problem.solve(ctx, threads)
	if err != nil {
		return nil, err
	}
	// Each transition has Q(s, a), then the backup r + γQ(s′, a′) for one draw of a′.
	values := fitted.scan(l.all(), problem.sides)
	e := &Stochastic{DoublyRobust: stat.Mean(fitted.starts, nil)}
	var horizon float64
	l.eachStep(l.logRatios(p), func(t int, live []run, weights []float64, effective float64) {
		discount := math.Pow(l.gamma, float64(t))
		for k, r := range live {
			i := r.first + t
			gain := float64(l.rewards[i])
			if i == r.end-1 {
				gain = values[2*i+1]
			}
			e.ImportanceSampling += discount * weights[k] * gain
			e.DoublyRobust += discount * weights[k] * (values[2*i+1] - values[2*i])
		}
		e.EffectiveEpisodes += discount * float64(len(live)) * effective
		horizon += discount * float64(len(live))
	})
	e.EffectiveEpisodes /= horizon
	return e, nil
}

// eachStep visits every step number with the episodes that reach it, and their normalised
// weights. An episode that has ended keeps its last weight, as if in an absorbing state.
func (l *log) eachStep(logRatios []float64, visit func(t int, live []run, weights []float64, effective float64)) {
	live := slices.Clone(l.starts)
	slices.SortStableFunc(live, func(a, b run) int { return (b.end - b.first) - (a.end - a.first) })
	logWeights, weights := make([]float64, len(live)), make([]float64, len(live))
	// These are the logs of Σw and Σw² over the episodes that have ended.
	ended, endedSquares := math.Inf(-1), math.Inf(-1)
	for t := 0; len(live) > 0; t++ {
		for k, r := range live {
			logWeights[k] += logRatios[r.first+t]
		}
		total := logAdd(ended, floats.LogSumExp(logWeights[:len(live)]))
		squares := math.Exp(endedSquares - 2*total)
		for k := range live {
			weights[k] = math.Exp(logWeights[k] - total)
			squares += square(weights[k])
		}
		visit(t, live, weights, 1/squares)
		for k := len(live) - 1; k >= 0 && live[k].first+t == live[k].end-1; k-- {
			ended, endedSquares, live = logAdd(ended, logWeights[k]), logAdd(endedSquares, 2*logWeights[k]), live[:k]
		}
	}
}

func logAdd(a, b float64) float64 { return floats.LogSumExp([]float64{a, b}) }

// logRatios is ln π(a|s) − ln b(a|s) for each transition, both densities being in physical units.
func (l *log) logRatios(p *policy.Policy) []float64 {
	// impossible stands for ln 0, and keeps the weights defined once every episode has met it.
	const impossible = -1e4
	spaces, free := l.buffer.Spaces(), l.freeActions()
	scaled := l.scaledActions()
	ratios := widened(l.scan(l.all(), func(b *batch) nets.Node {
		// LogProb would give an action nearer its bound than this a probability, not a density.
		return nets.NewTanhGaussian(b.actorOutput(p, b.observation)).LogProb(nets.Clamp(b.column(scaled), -0.999, 0.999))
	}))
	for _, radius := range spaces.ActionRadius {
		if radius != 0 {
			floats.AddConst(-math.Log(float64(radius)), ratios)
		}
	}
	i := 0
	l.eachRow(func(row int) {
		ratios[i] = max(ratios[i]-float64(l.data.LogProbs[row]), impossible)
		if slices.ContainsFunc(scaled[i*free:][:free], func(a float32) bool { return a <= -1 || a >= 1 }) {
			ratios[i] = impossible // a tanh-Gaussian never draws a bound itself
		}
		i++
	})
	return ratios
}
