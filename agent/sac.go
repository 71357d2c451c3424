package agent

import "sactrain/nets"

// sac is Soft Actor-Critic (Haarnoja et al. 2018). Its relatives add terms to it.
type sac struct {
	*parts
	critics, targets ensemble
	terms            []term

	// behaviorAt is the behaviour model's output for an observation of the batch.
	behaviorAt func(g *nets.Graph, observation nets.Node) nets.Node
	// loggedGap is the critics' disagreement about the logged actions of the last batch.
	loggedGap nets.Variable
}

// term adds to SAC's losses. Any of its parts may be nil.
type term struct {
	// onTarget is a cost for each row, taken off the next state's value.
	onTarget func(g *nets.Graph, next choice) nets.Node
	// onCritics is a 1×1 addition to the critics' loss, given their values q of the logged actions.
	onCritics func(g *nets.Graph, b batch, q nets.Node) nets.Node
	// onActor is a cost for each row, added to the actor's loss.
	onActor func(g *nets.Graph, now choice) nets.Node
}

// choice is the actor's distribution at some observations, a draw from it, and the critics' values of that draw.
type choice struct {
	nets.Sample
	Observation nets.Node
	Policy      nets.TanhGaussian
	Critics     ensemble
	Q           nets.Node
}

func buildSAC(p *parts) {
	s := &sac{parts: p}
	s.actor = p.newMLP("actor", p.inputs, 2*p.actions, false)
	s.critics, s.targets = p.newCritics()
	s.terms = []term{s.behaviorTerm(), s.entropyTerm(), s.klTerm(), s.mmdTerm(), s.cqlTerm(), s.diversityTerm()}
	adam := p.newAdam(p.CriticRate, s.critics.Parameters())
	p.phase(1, func(g *nets.Graph, b batch) {
		g.Minimize(s.criticLoss(g, b), adam)
		g.Follow(s.targets.Parameters(), s.critics.Parameters(), p.Polyak)
	})
	p.trainActor(1, s.actor.Parameters(), s.actorLoss)
}

func (s *sac) draw(g *nets.Graph, stream string, from nets.TanhGaussian) nets.Sample {
	return from.Sample(s.normal(g, stream, from.Mean))
}

// choose draws a ~ π(·|s) and has the given critics value it.
func (s *sac) choose(g *nets.Graph, stream string, observation nets.Node, critics ensemble) choice {
	policy := nets.NewTanhGaussian(s.actor.Apply(observation))
	sample := s.draw(g, stream, policy)
	return choice{sample, observation, policy, critics, critics.Q(observation, sample.Action)}
}

// criticLoss is the error against the soft target y = r + γ(1−d)(min Q̄(s′,a′) − α log π(a′|s′)).
func (s *sac) criticLoss(g *nets.Graph, b batch) nets.Node {
	next := s.choose(g, "next_action", b.NextObservation, s.targets)
	value := nets.MinAcross(next.Q)
	for _, t := range s.terms {
		if t.onTarget != nil {
			value = nets.Sub(value, t.onTarget(g, next))
		}
	}
	q := s.critics.Q(b.Observation, b.Action)
	loss := s.bellmanError(g, b, q, value)
	for _, t := range s.terms {
		if t.onCritics != nil {
			loss = nets.Add(loss, t.onCritics(g, b, q))
		}
	}
	return loss
}

// actorLoss is mean(α log π − min Q): up to a constant, α·KL(π ‖ exp(Q/α)/Z).
func (s *sac) actorLoss(g *nets.Graph, b batch) nets.Node {
	now := s.choose(g, "action", b.Observation, s.critics)
	cost := nets.Scale(nets.MinAcross(now.Q), -1)
	for _, t := range s.terms {
		if t.onActor != nil {
			cost = nets.Add(cost, t.onActor(g, now))
		}
	}
	g.Report("entropy", nets.Scale(nets.Mean(now.LogProb), -1))
	return nets.Mean(cost)
}

// entropyTerm is α log π. A tuned α rises while the entropy is below its target.
func (s *sac) entropyTerm() term {
	if s.Temperature == 0 {
		return term{}
	}
	alpha := s.newDual("temperature", s.Temperature, s.TemperatureRate)
	cost := func(g *nets.Graph, c choice) nets.Node { return nets.Mul(alpha.weight(g), c.LogProb) }
	t := term{onActor: func(g *nets.Graph, now choice) nets.Node {
		g.Report("temperature", alpha.weight(g))
		if s.TuneTemperature {
			alpha.raiseWhile(g, nets.Shift(nets.Mean(now.LogProb), s.TargetEntropy*float64(s.actions)))
		}
		return cost(g, now)
	}}
	if s.EntropyInTarget {
		t.onTarget = cost
	}
	return t
}
