package ope

import (
	"context"

	"sactrain/nets"
	"sactrain/policy"
)

// critic solves a problem by fitted iteration: it regresses a small network on the backups of a frozen copy.
type critic struct {
	problem                  *problem
	program                  *nets.Program
	network, frozen, average *nets.MLP
	adam                     *nets.Adam
}

// newCritic draws each episode's transitions in proportion to its share. Close its program when done.
func (p *problem) newCritic(seed uint64, shares []float64) *critic {
	c := &critic{problem: p}
	c.program = p.log.newProgram(seed, p.log.sampler(seed, shares, p.weights), func(b *batch) {
		x, next := p.inputs(b)
		c.network = b.program.NewMLP("critic", architecture(x.Shape.Cols, 1))
		c.frozen, c.average = b.program.Clone("frozen", c.network), b.program.Clone("average", c.network)
		c.adam = b.program.NewAdam(0, 0, c.network.Parameters()...)
		target := nets.StopGradient(p.backup(b, p.function(c.frozen)(next)))
		b.Minimize(nets.Mean(nets.Square(nets.Sub(c.network.Apply(x), nets.Affine(target, 1/p.outputUnit(), -p.offset/p.outputUnit())))), c.adam)
		b.Follow(c.average.Parameters(), c.network.Parameters(), 6/float64(p.updates))
	})
	return c
}

// architecture is small, since a fit makes hundreds of backups. Layer norm keeps it from growing without bound off the data.
func architecture(inputs, outputs int) nets.Architecture {
	width := 64
	if inputs > 8 {
		width = 128
	}
	return nets.Architecture{Sizes: []int{inputs, width, width, outputs}, Activation: policy.ReLU, LayerNorm: true}
}

// outputUnit gives the network outputs of about ±3, and keeps a rare large reward within its reach.
func (p *problem) outputUnit() float64 { return max(p.unit/4, p.spike/10) }

func (p *problem) function(network *nets.MLP) function {
	return func(x nets.Node) nets.Node { return nets.Affine(network.Apply(x), p.outputUnit(), p.offset) }
}

// startFrom takes over another critic's networks and optimiser.
func (c *critic) startFrom(other *critic) {
	for i, v := range c.program.State() {
		v.Set(other.program.State()[i].Value.Data)
	}
	c.program.Step = other.program.Step
}

// round makes a horizon's worth of backups.
func (c *critic) round(ctx context.Context, rate float64) error {
	const leastUpdates = 10
	backups := c.problem.roundBackups()
	c.adam.Rate = rate
	for range backups {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		for range max(c.problem.updates/backups, leastUpdates) {
			c.program.Run()
		}
		for i, v := range c.network.Parameters() {
			c.frozen.Parameters()[i].Set(v.Value.Data)
		}
	}
	return nil
}

// scan computes a node of the fitted function for each of the transitions.
func (c *critic) scan(transitions []int, define func(b *batch, f function) nets.Node) []float64 {
	return widened(c.problem.log.scan(transitions, func(b *batch) nets.Node {
		return define(b, c.problem.function(b.program.Clone("critic", c.average)))
	}))
}

func widened(values []float32) []float64 {
	wide := make([]float64, len(values))
	for i, v := range values {
		wide[i] = float64(v)
	}
	return wide
}
