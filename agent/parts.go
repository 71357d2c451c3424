package agent

import (
	"fmt"
	"math"
	"slices"

	"sactrain/nets"
	"sactrain/policy"
	"sactrain/replay"
)

// parts is what an algorithm is built from. Building defines the program's phases and sets actor.
type parts struct {
	Config
	program         *nets.Program
	inputs, actions int
	rewards         replay.RewardScaler
	behavior        *Behavior
	// The policy is averaged, or actor if that is nil.
	actor, averaged *nets.MLP
	actorAdam       *nets.Adam
	actorEvery      int

	// recall, if the algorithm has one, covers this many transitions in at most spareBytes.
	recall                  *recall
	transitions, spareBytes int

	columns [5]nets.Variable
	storage replay.Batch
	// normal and uniform make the noise; tests against a reference supply their own.
	normal, uniform func(g *nets.Graph, stream string, like nets.Node) nets.Node
}

// batch is a sample of scaled transitions.
type batch struct{ Observation, Action, Reward, Discount, NextObservation nets.Node }

func newParts(config Config, threads, inputs, actions int) *parts {
	p := &parts{Config: config, inputs: inputs, actions: actions, normal: (*nets.Graph).Normal, uniform: (*nets.Graph).Uniform}
	p.program = nets.NewProgram(config.Batch, threads, uint64(config.Seed))
	p.program.BFloat16 = config.Precision == "bf16"
	input := func(i int, name string, cols int) []float32 {
		p.columns[i] = p.program.Input(name, cols)
		return p.columns[i].Value.Data
	}
	p.storage = replay.Batch{
		Observation: input(0, "observation", inputs), Action: input(1, "action", actions),
		Reward: input(2, "reward", 1), Discount: input(3, "discount", 1), NextObservation: input(4, "next_observation", inputs),
	}
	return p
}

// sampleFrom has every step start with a fresh batch.
func (p *parts) sampleFrom(buffer *replay.Buffer, stream string) {
	sampler := buffer.Sampler(uint64(p.Seed), stream)
	p.program.Feed(func(lo, hi int) { sampler.Fill(&p.storage, p.program.Step, lo, hi) })
}

// phase defines a graph over the step's batch, to run on every nth step.
func (p *parts) phase(every int, define func(g *nets.Graph, b batch)) {
	p.program.Phase(every, func(g *nets.Graph) {
		c := p.columns
		define(g, batch{g.Read(c[0]), g.Read(c[1]), g.Read(c[2]), g.Read(c[3]), g.Read(c[4])})
	})
}

func (p *parts) newMLP(name string, inputs, outputs int, layerNorm bool) *nets.MLP {
	return p.program.NewMLP(name, nets.Architecture{
		Sizes:      slices.Concat([]int{inputs}, p.Hidden, []int{outputs}),
		Activation: policy.Activation(p.Activation), LayerNorm: layerNorm,
	})
}

func (p *parts) newAdam(rate float64, parameters []nets.Variable) *nets.Adam {
	return p.program.NewAdam(rate, p.GradientClip, parameters...)
}

// trainActor adds the phase that takes the actor down its loss on every nth step.
func (p *parts) trainActor(every int, parameters []nets.Variable, loss func(g *nets.Graph, b batch) nets.Node) {
	p.actorAdam, p.actorEvery = p.newAdam(p.ActorRate, parameters), every
	p.phase(every, func(g *nets.Graph, b batch) {
		value := loss(g, b)
		g.Report("actor_loss", value)
		g.Minimize(value, p.actorAdam)
		if p.ActorAveraging < 1 {
			p.averaged = p.program.Clone("averaged_actor", p.actor)
			g.Follow(p.averaged.Parameters(), p.actor.Parameters(), p.ActorAveraging)
		}
	})
}

func (p *parts) update() {
	if p.CosineSteps > 0 {
		progress := float64(p.program.Step/p.actorEvery) / float64(p.CosineSteps)
		p.actorAdam.Rate = p.ActorRate * (1 + math.Cos(math.Pi*progress)) / 2
	}
	p.program.Run()
}

// ensemble is a set of critics.
type ensemble []*nets.MLP

// newCritics returns the critics, and target networks that start equal to them.
func (p *parts) newCritics() (critics, targets ensemble) {
	for i := range p.Critics {
		critics = append(critics, p.newMLP(fmt.Sprint("critic", i), p.inputs+p.actions, 1, p.CriticLayerNorm))
		targets = append(targets, p.program.Clone(fmt.Sprint("target", i), critics[i]))
	}
	return critics, targets
}

// Q has a column for each critic.
func (e ensemble) Q(observation, action nets.Node) nets.Node {
	values := make([]nets.Node, len(e))
	for i, critic := range e {
		values[i] = critic.Apply(nets.Concat(observation, action))
	}
	return nets.Concat(values...)
}

// Min is the lowest Q of any critic.
func (e ensemble) Min(observation, action nets.Node) nets.Node {
	return nets.MinAcross(e.Q(observation, action))
}

func (e ensemble) Parameters() []nets.Variable {
	var parameters []nets.Variable
	for _, critic := range e {
		parameters = append(parameters, critic.Parameters()...)
	}
	return parameters
}

// bellmanError is Σᵢ mean (Qᵢ − y)², with y = r + γ(1−d)·nextValue held constant.
func (p *parts) bellmanError(g *nets.Graph, b batch, q, nextValue nets.Node) nets.Node {
	y := nets.StopGradient(nets.Add(b.Reward, nets.Mul(b.Discount, nextValue)))
	loss := nets.Mean(nets.SumAcross(nets.Square(nets.Sub(q, y))))
	g.Report("critic_loss", loss)
	g.Report(qMetric, nets.Affine(nets.Mean(q), 1/p.rewards.Scale, p.rewards.Offset))
	return loss
}

// dual is a positive weight that is tuned through its logarithm.
type dual struct {
	log  nets.Variable
	adam *nets.Adam
}

func (p *parts) newDual(name string, initial, rate float64) dual {
	d := dual{log: p.program.NewState("log_"+name, 1, 1)}
	d.log.Set([]float32{float32(math.Log(initial))})
	d.adam = p.program.NewAdam(rate, 0, d.log)
	return d
}

// weight is the dual as a constant of the graph.
func (d dual) weight(g *nets.Graph) nets.Node { return nets.StopGradient(nets.Exp(g.Read(d.log))) }

// raiseWhile moves the weight up while a 1×1 excess is positive, and down while it is negative.
func (d dual) raiseWhile(g *nets.Graph, excess nets.Node) {
	g.Minimize(nets.Mul(g.Read(d.log), nets.Scale(nets.StopGradient(excess), -1)), d.adam)
}
