package ope

import (
	"fmt"

	"sactrain/nets"
	"sactrain/policy"
	"sactrain/replay"
)

const batchSize = 256

// batch gives a graph its inputs, for the transitions that were picked for a step.
type batch struct {
	*nets.Graph
	program *nets.Program
	log     *log
	picked  []int
	inputs  int

	observation, next nets.Node
}

// newProgram returns a program of one phase. pick names the transition for each of the rows that it will ever be fed.
func (l *log) newProgram(seed uint64, pick func(row int) int, define func(b *batch)) *nets.Program {
	p := nets.NewProgram(batchSize, 1, seed)
	p.Phase(1, func(g *nets.Graph) {
		b := &batch{Graph: g, program: p, log: l, picked: make([]int, batchSize)}
		p.Feed(func(lo, hi int) {
			for i := lo; i < hi; i++ {
				b.picked[i] = pick(p.Step*batchSize + i)
			}
		})
		b.observation, b.next = b.windows(func(transition int) int { return transition })
		define(b)
	})
	return p
}

// scan computes a node for each of the transitions.
func (l *log) scan(transitions []int, define func(b *batch) nets.Node) []float32 {
	if len(transitions) == 0 {
		return nil
	}
	var result nets.Variable
	p := l.newProgram(0, func(row int) int { return transitions[min(row, len(transitions)-1)] }, func(b *batch) {
		node := define(b)
		result = b.input(node.Shape.Cols)
		b.Store(result, node)
	})
	defer p.Close()
	values := make([]float32, len(transitions)*result.Shape.Cols)
	for at := 0; at < len(values); {
		p.Run()
		at += copy(values[at:], result.Value.Data)
	}
	return values
}

func (b *batch) input(cols int) nets.Variable {
	b.inputs++
	return b.program.Input(fmt.Sprint("input", b.inputs), cols)
}

// windows returns the scaled observation and next observation of the transition that each picked one points to.
func (b *batch) windows(pointer func(transition int) int) (observation, next nets.Node) {
	size := b.log.buffer.Spaces().InputSize()
	before, after := b.input(size), b.input(size)
	storage := &replay.Batch{
		Observation: before.Value.Data, NextObservation: after.Value.Data, Action: make([]float32, batchSize*b.log.freeActions()),
		Reward: make([]float32, batchSize), Discount: make([]float32, batchSize),
	}
	pick := func(row int) int { return pointer(b.picked[row]) }
	b.program.Feed(func(lo, hi int) { b.log.buffer.Gather(storage, lo, hi, pick) })
	return b.Read(before), b.Read(after)
}

// column is the picked rows of values, which has a row for each transition of the log.
func (b *batch) column(values []float32) nets.Node {
	width := len(values) / b.log.len()
	v := b.input(width)
	b.program.Feed(func(lo, hi int) {
		for i := lo; i < hi; i++ {
			for j := range width {
				v.Value.Data[i*width+j] = values[b.picked[i]*width+j]
			}
		}
	})
	return b.Read(v)
}

// network adds a network with given parameters to the batch's program.
func (b *batch) network(name string, inputs int, activation policy.Activation, layers []policy.Layer) *nets.MLP {
	sizes := []int{inputs}
	for _, layer := range layers {
		sizes = append(sizes, len(layer.Bias))
	}
	m := b.program.NewMLP(name, nets.Architecture{Sizes: sizes, Activation: activation})
	m.SetLayers(layers)
	return m
}

// actorOutput is the last layer of a policy: the means before tanh, then any log deviations.
func (b *batch) actorOutput(p *policy.Policy, observation nets.Node) nets.Node {
	d := p.Description()
	return b.network("actor", d.InputSize(), d.Activation, d.Layers).Apply(nets.Clamp(observation, -policy.InputLimit, policy.InputLimit))
}

// actions holds a policy's standardised action at the observation, and at the next observation, of every transition.
type actions struct{ now, next []float32 }

// actionsOf runs a policy over the log. With a stream's name, it samples.
func (l *log) actionsOf(p *policy.Policy, stream string) actions {
	all := l.all()
	at := func(name string, observation func(b *batch) nets.Node) []float32 {
		return l.standardize(l.scan(all, func(b *batch) nets.Node {
			output := b.actorOutput(p, observation(b))
			if stream == "" {
				return nets.Tanh(nets.Columns(output, 0, l.freeActions()))
			}
			d := nets.NewTanhGaussian(output)
			return d.Sample(b.Normal(stream+name, d.Mean)).Action
		}))
	}
	return actions{at("now", func(b *batch) nets.Node { return b.observation }), at("next", func(b *batch) nets.Node { return b.next })}
}
