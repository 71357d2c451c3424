package agent

import "sactrain/nets"

// sacKLDefaults differ from SAC's in ways that docs/algorithms.md gives the reasons for.
func sacKLDefaults(c *Config) {
	c.KL, c.CriticLayerNorm, c.CriticRate = "both", true, 1e-3
	c.Temperature, c.TuneTemperature = 0, false // the KL already holds the entropy
	c.NStep, c.RewardScaling, c.ActorAveraging = 3, "centered", 0.002
}

// klTerm is β·KL(π‖b) for a behaviour model b: on the actor (BRAC-p), or on the target too (BRAC-v; Wu et al. 2019).
func (s *sac) klTerm() term {
	if s.KL == "off" {
		return term{}
	}
	beta := s.newDual("kl_weight", s.KLWeight, s.KLRate)
	beta.adam.Within(-12, 6)
	t := term{onActor: func(g *nets.Graph, now choice) nets.Node {
		kl := now.Policy.KL(s.anchor(g, now))
		perDimension := nets.Scale(nets.Mean(s.withinMode(kl)), 1/float64(s.actions))
		g.Report("kl", perDimension)
		g.Report("kl_weight", beta.weight(g))
		charged := kl
		switch s.KLRule {
		case "budget":
			beta.raiseWhile(g, nets.Shift(perDimension, -s.KLBudget))
		case "steer":
			beta.raiseWhile(g, s.steer(g, beta.weight(g), perDimension, disagreement(now.Q)))
			charged = nets.Add(kl, s.openingExcess(g, s.withinMode(kl)))
		}
		// The part past a mode's reach counts in full, so that the actor reaches its mode however small β is.
		return nets.Add(nets.Mul(beta.weight(g), charged), nets.Sub(kl, s.withinMode(kl)))
	}}
	if s.KL == "both" {
		t.onTarget = func(g *nets.Graph, next choice) nets.Node {
			return nets.Mul(beta.weight(g), s.withinMode(next.Policy.KL(s.anchor(g, next))))
		}
	}
	return t
}

// steer is positive while β is too low on any of three counts, each the log of a ratio: it is small
// beside the critics' own noise, they disagree more about the policy's actions than
// about the logged ones, or the KL is past its ceiling.
func (s *sac) steer(g *nets.Graph, beta, kl, gap nets.Node) nets.Node {
	logRatio := func(a, b nets.Node) nets.Node { return nets.Log(nets.AtLeast(nets.Div(a, b), 1e-12)) }
	rise := logRatio(gap, g.Read(s.loggedGap))
	g.Report("disagreement", gap)
	g.Report("disagreement_rise", rise)
	counts := nets.Concat(
		logRatio(nets.Scale(gap, s.KLCaution), beta),
		nets.Shift(rise, -s.KLMargin),
		logRatio(kl, g.Constant(s.KLCeiling)),
	)
	return nets.MaxAcross(counts)
}

// openingExcess is KL²/4m in an episode's first steps, for the last batch's mean KL m: β doubles there at twice the mean.
// Every episode passes through those states, but they are so few of the log's that the mean hides a policy that strays in them.
func (s *sac) openingExcess(g *nets.Graph, kl nets.Node) nets.Node {
	const leastMean = 1e-3
	opening, mean := s.program.Input("opening", 1), s.program.NewState("mean_kl", 1, 1)
	s.storage.Opening = opening.Value.Data
	g.Store(mean, nets.Mean(kl))
	usual := nets.AtLeast(g.Read(mean), leastMean*float64(s.actions))
	return nets.Mul(g.Read(opening), nets.Div(nets.Square(kl), nets.Scale(usual, 4)))
}
