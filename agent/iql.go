package agent

import (
	"math"

	"sactrain/nets"
	"sactrain/policy"
)

func iqlDefaults(c *Config) { c.RewardScaling, c.CosineSteps = "return-range", 1_000_000 }

const largestWeight = 100

// buildIQL is Implicit Q-Learning (Kostrikov et al. 2022), which never values an action outside the log.
func buildIQL(p *parts) {
	p.actor = p.newMLP("actor", p.inputs, p.actions, false)
	logStd := p.program.NewState("log_std", 1, p.actions)
	value := p.newMLP("value", p.inputs, 1, p.CriticLayerNorm)
	critics, targets := p.newCritics()
	valueAdam, criticAdam := p.newAdam(p.CriticRate, value.Parameters()), p.newAdam(p.CriticRate, critics.Parameters())
	targetQ := p.program.Input("target_q", 1)

	// V learns an upper expectile of Q̄ over the logged actions, and Q learns r + γV(s′).
	p.phase(1, func(g *nets.Graph, b batch) {
		q := targets.Min(b.Observation, b.Action)
		g.Store(targetQ, q)
		advantage := nets.Sub(q, value.Apply(b.Observation))
		side := nets.Affine(nets.Positive(advantage), 2*p.Expectile-1, 1-p.Expectile)
		loss := nets.Mean(nets.Mul(side, nets.Square(advantage)))
		g.Report("value_loss", loss)
		g.Minimize(loss, valueAdam)
		g.Minimize(p.bellmanError(g, b, critics.Q(b.Observation, b.Action), value.Apply(b.NextObservation)), criticAdam)
		g.Follow(targets.Parameters(), critics.Parameters(), p.Polyak)
	})
	// The actor, a Gaussian about tanh μ(s), clones the logged actions with weights exp(β·advantage).
	p.trainActor(1, append(p.actor.Parameters(), logStd), func(g *nets.Graph, b batch) nets.Node {
		advantage := nets.Sub(g.Read(targetQ), value.Apply(b.Observation))
		weight := nets.Clamp(nets.Exp(nets.Scale(advantage, p.AdvantageScale)), 0, largestWeight)
		spread := nets.Clamp(g.Read(logStd), policy.MinLogStd, policy.MaxLogStd)
		z := nets.Mul(nets.Sub(b.Action, nets.Tanh(p.actor.Apply(b.Observation))), nets.Exp(nets.Scale(spread, -1)))
		surprise := nets.Add(nets.Affine(nets.Square(z), 0.5, 0.5*math.Log(2*math.Pi)), spread)
		return nets.Mean(nets.Mul(weight, nets.SumAcross(surprise)))
	})
}
