package agent

import "sactrain/nets"

func bearDefaults(c *Config) {
	c.MMDWeight, c.Temperature, c.TuneTemperature = 1, 0, false
	c.ActorRate = 1e-4
}

const (
	mmdSamples  = 4
	mmdDualRate = 1e-3
)

// mmdTerm is BEAR's constraint (Kumar et al. 2019): the maximum mean discrepancy between a
// few pre-tanh draws of the policy and of the behaviour model, with its weight tuned toward a budget.
func (s *sac) mmdTerm() term {
	if s.MMDWeight == 0 {
		return term{}
	}
	lambda := s.newDual("mmd_weight", s.MMDWeight, mmdDualRate)
	lambda.adam.Within(-5, 10)
	return term{onActor: func(g *nets.Graph, now choice) nets.Node {
		draws := func(stream string, d nets.TanhGaussian) nets.Node {
			return nets.Reshape(s.draw(g, stream, d.Repeat(mmdSamples)).U, mmdSamples*s.actions)
		}
		x, y := draws("mmd_policy", now.Policy), draws("mmd_behavior", s.anchor(g, now))
		squared := nets.Sub(nets.Add(s.meanKernel(x, x), s.meanKernel(y, y)), nets.Scale(s.meanKernel(x, y), 2))
		mmd := nets.Sqrt(nets.Shift(nets.AtLeast(squared, 0), 1e-6))
		g.Report("mmd", nets.Mean(mmd))
		g.Report("mmd_weight", lambda.weight(g))
		lambda.raiseWhile(g, nets.Shift(nets.Mean(mmd), -s.MMDBudget))
		return nets.Mul(lambda.weight(g), mmd)
	}}
}

// meanKernel averages the Laplacian kernel exp(−‖xᵢ − yⱼ‖₁/2σ) over all pairs of draws, which lie side by side.
func (s *sac) meanKernel(x, y nets.Node) nets.Node {
	twice, distances := nets.Concat(y, y), make([]nets.Node, mmdSamples)
	for turn := range distances {
		rotated := nets.Columns(twice, turn*s.actions, (turn+mmdSamples)*s.actions)
		distances[turn] = nets.Reshape(nets.SumAcross(nets.Reshape(nets.Abs(nets.Sub(x, rotated)), s.actions)), mmdSamples)
	}
	return nets.MeanAcross(nets.Exp(nets.Scale(nets.Concat(distances...), -0.5/s.MMDBandwidth)))
}
