package agent

import (
	"math"

	"sactrain/nets"
)

func cqlDefaults(c *Config) {
	c.CQLWeight, c.EntropyInTarget = 5, false
	c.Hidden, c.ActorRate, c.TemperatureRate = []int{256, 256, 256}, 1e-4, 1e-4
}

// cqlTerm is the penalty of Conservative Q-Learning (Kumar et al. 2020), Σᵢ mean(ln Σₐ exp Qᵢ(s,a) − Qᵢ(s,a_logged)).
// The sum is importance-sampled from the uniform distribution, π(·|s) and π(·|s′).
func (s *sac) cqlTerm() term {
	if s.CQLWeight == 0 {
		return term{}
	}
	weight := s.newDual("cql_weight", s.CQLWeight, s.CriticRate)
	weight.adam.Within(-20, math.Log(1e6))
	return term{onCritics: func(g *nets.Graph, b batch, q nets.Node) nets.Node {
		actions, logDensity := s.cqlProposals(g, b)
		observations, soft := nets.Repeat(b.Observation, 3*s.CQLSamples), make([]nets.Node, len(s.critics))
		for i := range soft {
			values := nets.Reshape(s.critics[i:i+1].Q(observations, actions), 3*s.CQLSamples)
			soft[i] = nets.LogSumExpAcross(nets.Sub(values, logDensity))
		}
		gap := nets.Mean(nets.Sub(nets.Concat(soft...), q))
		g.Report("cql_gap", gap)
		if s.CQLBudget > 0 {
			g.Report("cql_weight", weight.weight(g))
			weight.raiseWhile(g, nets.Shift(gap, -s.CQLBudget))
		}
		return nets.Mul(weight.weight(g), nets.Scale(gap, float64(len(s.critics))))
	}}
}

// cqlProposals returns a row for each of a sample's proposed actions, and their log-densities side by side.
func (s *sac) cqlProposals(g *nets.Graph, b batch) (actions, logDensity nets.Node) {
	from := func(stream string, observation nets.Node) nets.Sample {
		return s.draw(g, stream, nets.NewTanhGaussian(s.actor.Apply(observation)).Repeat(s.CQLSamples))
	}
	now, next := from("cql_now", b.Observation), from("cql_next", b.NextObservation)
	uniform := s.uniform(g, "cql_uniform", now.Action)
	uniformDensity := nets.Affine(now.LogProb, 0, -math.Ln2*float64(s.actions))
	return nets.StopGradient(nets.Reshape(nets.Concat(uniform, now.Action, next.Action), s.actions)),
		nets.StopGradient(nets.Reshape(nets.Concat(uniformDensity, now.LogProb, next.LogProb), 3*s.CQLSamples))
}
