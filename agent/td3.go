package agent

import "sactrain/nets"

// TD3's constants (Fujimoto et al. 2018).
const (
	smoothingNoise = 0.2
	smoothingLimit = 0.5
	actorDelay     = 2
)

// td3 is the deterministic actor-critic that TD3+BC and ReBRAC put their losses on.
type td3 struct {
	*parts
	targetActor      *nets.MLP
	critics, targets ensemble
}

func newTD3(p *parts) *td3 {
	t := &td3{parts: p}
	t.actor = p.newMLP("actor", p.inputs, p.actions, false)
	t.targetActor = p.program.Clone("target_actor", t.actor)
	t.critics, t.targets = p.newCritics()
	return t
}

// train steps the critics toward nextValue(a′), for the target actor's smoothed action a′.
// Every second step it also steps the actor down actorLoss(π(s)), and moves all the targets.
func (t *td3) train(nextValue, actorLoss func(g *nets.Graph, b batch, action nets.Node) nets.Node) {
	adam := t.newAdam(t.CriticRate, t.critics.Parameters())
	t.phase(1, func(g *nets.Graph, b batch) {
		next := nets.Tanh(t.targetActor.Apply(b.NextObservation))
		noise := nets.Clamp(nets.Scale(t.normal(g, "next_action", next), smoothingNoise), -smoothingLimit, smoothingLimit)
		value := nextValue(g, b, nets.Clamp(nets.Add(next, noise), -1, 1))
		g.Minimize(t.bellmanError(g, b, t.critics.Q(b.Observation, b.Action), value), adam)
	})
	t.trainActor(actorDelay, t.actor.Parameters(), func(g *nets.Graph, b batch) nets.Node {
		g.Follow(t.targets.Parameters(), t.critics.Parameters(), t.Polyak)
		g.Follow(t.targetActor.Parameters(), t.actor.Parameters(), t.Polyak)
		return actorLoss(g, b, nets.Tanh(t.actor.Apply(b.Observation)))
	})
}

// relativeMean is mean q over the constant mean |q|, which is free of the reward's units.
func relativeMean(q nets.Node) nets.Node {
	return nets.Div(nets.Mean(q), nets.StopGradient(nets.Shift(nets.Mean(nets.Abs(q)), 1e-12)))
}
