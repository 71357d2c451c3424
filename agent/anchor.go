package agent

import (
	"math"

	"sactrain/nets"
)

const (
	// leastWeight is the share of a state's logged actions that a mode needs before the policy may take it.
	leastWeight = 0.03
	// rarityPrice is the value, in units of the critics' disagreement, that a mode must gain for each nat that it is rarer.
	rarityPrice = 2
	// modeReach is the KL per action dimension, four deviations' worth, past which a policy has left its mode.
	modeReach = 8
)

// behaviorTerm puts the fitted behaviour model among the program's state, and starts the actor
// from it. It adds no loss, but notes how much the critics disagree about logged actions.
func (s *sac) behaviorTerm() term {
	if !s.NeedsBehavior() {
		return term{}
	}
	model := s.newMLP("behavior", s.inputs, nets.MixtureOutputs(s.behavior.Components, s.actions), false)
	model.SetLayers(s.behavior.layers)
	s.behaviorAt = s.frozen(model)
	s.actor.SetLayers(s.behavior.single)
	s.loggedGap = s.program.NewState("logged_disagreement", 1, 1)
	return term{onCritics: func(g *nets.Graph, _ batch, q nets.Node) nets.Node {
		g.Store(s.loggedGap, disagreement(q))
		return g.Constant(0)
	}}
}

// disagreement is the mean distance of the critics' values from their average.
func disagreement(q nets.Node) nets.Node {
	return nets.Shift(nets.Mean(nets.Abs(nets.Sub(q, nets.MeanAcross(q)))), 1e-12)
}

// anchor is what the policy is held to: the behaviour model or, of a mixture, each
// state's best component by value and weight. The KL to a whole mixture has no closed form.
func (s *sac) anchor(g *nets.Graph, c choice) nets.TanhGaussian {
	mixture := nets.NewMixture(s.behaviorAt(g, c.Observation), s.behavior.Components, s.BehaviorMinStd)
	if len(mixture.Components) == 1 {
		return mixture.Components[0]
	}
	values := make([]nets.Node, len(mixture.Components))
	for k, component := range mixture.Components {
		values[k] = c.Critics.Min(c.Observation, nets.Tanh(component.Mean))
	}
	scores := nets.Add(nets.Concat(values...), nets.Mul(nets.Scale(g.Read(s.loggedGap), rarityPrice), mixture.LogWeights))
	tooRare := nets.Positive(nets.Affine(mixture.LogWeights, -1, math.Log(leastWeight)))
	return mixture.Best(nets.Sub(scores, nets.Scale(tooRare, 1e30)))
}

// withinMode caps the KL of each row to a mixture's component. Where the best mode changes, a smooth
// actor must cross a gap worth hundreds of nats, which says nothing of how bold it is elsewhere.
func (s *sac) withinMode(kl nets.Node) nets.Node {
	if s.behavior.Components == 1 {
		return kl
	}
	return nets.Clamp(kl, math.Inf(-1), float64(modeReach*s.actions))
}
