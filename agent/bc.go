package agent

import "sactrain/nets"

func bcDefaults(c *Config) { c.ActorRate, c.ActorAveraging = 1e-3, 0.002 }

// buildBC is behaviour cloning: it minimises mean (π(s) − a)².
func buildBC(p *parts) {
	p.actor = p.newMLP("actor", p.inputs, p.actions, false)
	p.trainActor(1, p.actor.Parameters(), func(_ *nets.Graph, b batch) nets.Node {
		return nets.Mean(nets.Square(nets.Sub(nets.Tanh(p.actor.Apply(b.Observation)), b.Action)))
	})
}
