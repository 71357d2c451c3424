package agent

import (
	"math"

	"sactrain/nets"
)

// leastWeight is the share of a state's logged actions that a mode needs before the policy may take it.
const leastWeight = 0.03

// addBehavior puts the fitted behaviour model among the program's state, and starts the actor from it.
func (s *sac) addBehavior() {
	s.behaviorModel = s.newMLP("behavior", s.inputs, nets.MixtureOutputs(s.behavior.Components, s.actions), false)
	s.behaviorModel.SetLayers(s.behavior.layers)
	s.actor.SetLayers(s.behavior.single)
}

// anchor is what the policy is held to: the behaviour model or, of a mixture, each state's
// best component. Staying with component k costs price·(−ln wₖ), as that bounds the KL to the whole mixture.
func (s *sac) anchor(c choice, price nets.Node) nets.TanhGaussian {
	mixture := nets.NewMixture(s.behaviorModel.Apply(c.Observation), s.behavior.Components, s.BehaviorMinStd)
	if len(mixture.Components) == 1 {
		return mixture.Components[0]
	}
	values := make([]nets.Node, len(mixture.Components))
	for k, component := range mixture.Components {
		values[k] = c.Critics.Min(c.Observation, nets.Tanh(component.Mean))
	}
	tooRare := nets.Positive(nets.Affine(mixture.LogWeights, -1, math.Log(leastWeight)))
	return mixture.Best(nets.Sub(nets.Add(nets.Concat(values...), nets.Mul(price, mixture.LogWeights)), nets.Scale(tooRare, 1e30)))
}
