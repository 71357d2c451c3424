package agent

import "sactrain/nets"

func sacKLDefaults(c *Config) {
	c.KL, c.CriticLayerNorm, c.CriticRate = "actor", true, 1e-3
	c.Temperature, c.TuneTemperature = 0, false // the KL already holds the entropy
}

// steerCeiling is the KL, in nats per action dimension, past which the steer rule always pulls back.
const steerCeiling = 1

// klTerm is β·KL(π‖b) for a behaviour model b: on the actor (BRAC-p), or on the target too (BRAC-v; Wu et al. 2019).
func (s *sac) klTerm() term {
	if s.KL == "off" {
		return term{}
	}
	beta := s.newDual("kl_weight", s.KLWeight, s.KLRate)
	beta.adam.Within(-12, 6)
	loggedGap := s.program.NewState("logged_disagreement", 1, 1)
	kl := func(g *nets.Graph, c choice) nets.Node { return c.Policy.KL(s.anchor(c, beta.weight(g))) }

	t := term{onActor: func(g *nets.Graph, now choice) nets.Node {
		perDimension := nets.Scale(nets.Mean(kl(g, now)), 1/float64(s.actions))
		g.Report("kl", perDimension)
		g.Report("kl_weight", beta.weight(g))
		g.Report("gap", disagreement(now.Q))
		g.Report("gap0", g.Read(loggedGap))
		switch s.KLRule {
		case "noise":
			beta.raiseWhile(g, nets.Sub(nets.Log(nets.Scale(disagreement(now.Q), s.KLWeight)), g.Read(beta.log)))
		case "budget":
			beta.raiseWhile(g, nets.Shift(perDimension, -s.KLBudget))
		case "steer":
			rise := nets.Log(nets.Div(disagreement(now.Q), g.Read(loggedGap)))
			g.Report("disagreement_rise", rise)
			beta.raiseWhile(g, larger(nets.Shift(rise, -s.KLMargin), nets.Shift(perDimension, -steerCeiling)))
		}
		return nets.Mul(beta.weight(g), kl(g, now))
	}}
	if s.KL == "both" {
		t.onTarget = func(g *nets.Graph, next choice) nets.Node { return nets.Mul(beta.weight(g), kl(g, next)) }
	}
	if true {
		t.onCritics = func(g *nets.Graph, _ batch, q nets.Node) nets.Node {
			g.Store(loggedGap, disagreement(q))
			return g.Constant(0)
		}
	}
	return t
}

// disagreement is the mean distance of the critics' values from their average.
func disagreement(q nets.Node) nets.Node {
	return nets.Shift(nets.Mean(nets.Abs(nets.Sub(q, nets.MeanAcross(q)))), 1e-12)
}

func larger(a, b nets.Node) nets.Node { return nets.Add(b, nets.AtLeast(nets.Sub(a, b), 0)) }
