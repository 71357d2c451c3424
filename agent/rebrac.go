package agent

import "sactrain/nets"

func rebracDefaults(c *Config) {
	c.Hidden, c.CriticLayerNorm = []int{256, 256, 256}, true
	c.Batch, c.ActorRate, c.CriticRate = 1024, 1e-3, 1e-3
}

// buildReBRAC is ReBRAC (Tarasov et al. 2023): TD3 with a penalty on the squared distance
// from the logged action, both in the actor's loss and, at the next step, in the target.
func buildReBRAC(p *parts) {
	t := newTD3(p)
	loggedNext, hasNext := p.program.Input("next_action", p.actions), p.program.Input("has_next_action", 1)
	p.storage.NextAction, p.storage.HasNextAction = loggedNext.Value.Data, hasNext.Value.Data
	distance := func(a, b nets.Node) nets.Node { return nets.SumAcross(nets.Square(nets.Sub(a, b))) }

	nextValue := func(g *nets.Graph, b batch, next nets.Node) nets.Node {
		penalty := nets.Mul(g.Read(hasNext), distance(next, g.Read(loggedNext)))
		return nets.Sub(t.targets.Min(b.NextObservation, next), nets.Scale(penalty, p.ReBRACCriticWeight))
	}
	actorLoss := func(_ *nets.Graph, b batch, action nets.Node) nets.Node {
		penalty := nets.Scale(nets.Mean(distance(action, b.Action)), p.ReBRACActorWeight)
		return nets.Sub(penalty, relativeMean(t.critics.Min(b.Observation, action)))
	}
	t.train(nextValue, actorLoss)
}
