package agent

import "sactrain/nets"

// sacNDefaults is SAC with the minimum over many critics (An et al. 2021).
func sacNDefaults(c *Config) { c.Critics, c.Hidden = 10, []int{256, 256, 256} }

func edacDefaults(c *Config) {
	sacNDefaults(c)
	c.Diversity = 1
}

// diversityTerm is EDAC's (An et al. 2021): η/(N−1) times the sum, over ordered pairs of
// critics, of the cosine between their gradients by the logged action. For unit vectors that sum is ‖Σ ĝ‖² − Σ ‖ĝ‖².
func (s *sac) diversityTerm() term {
	if s.Diversity == 0 {
		return term{}
	}
	squaredNorm := func(x nets.Node) nets.Node { return nets.SumAcross(nets.Square(x)) }
	return term{onCritics: func(g *nets.Graph, b batch, _ nets.Node) nets.Node {
		sum, own := g.Constant(0), g.Constant(0)
		for _, critic := range s.critics {
			slope := nets.Columns(critic.InputGradient(nets.Concat(b.Observation, b.Action)), s.inputs, s.inputs+s.actions)
			unit := nets.Div(slope, nets.Sqrt(nets.Shift(squaredNorm(slope), 1e-12)))
			sum, own = nets.Add(sum, unit), nets.Add(own, squaredNorm(unit))
		}
		similarity := nets.Scale(nets.Mean(nets.Sub(squaredNorm(sum), own)), 1/float64(len(s.critics)-1))
		g.Report("critic_similarity", similarity)
		return nets.Scale(similarity, s.Diversity)
	}}
}
