package agent

import "sactrain/nets"

// buildTD3BC is TD3+BC (Fujimoto and Gu 2021): the actor minimises mean (π(s) − a)² − α·mean Q₁/mean |Q₁|.
func buildTD3BC(p *parts) {
	t := newTD3(p)
	nextValue := func(_ *nets.Graph, b batch, next nets.Node) nets.Node { return t.targets.Min(b.NextObservation, next) }
	actorLoss := func(_ *nets.Graph, b batch, action nets.Node) nets.Node {
		value := relativeMean(t.critics[:1].Q(b.Observation, action))
		return nets.Sub(nets.Mean(nets.Square(nets.Sub(action, b.Action))), nets.Scale(value, p.TD3Alpha))
	}
	t.train(nextValue, actorLoss)
}
