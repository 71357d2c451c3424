package nets

import (
	"math/rand/v2"

	"sactrain/internal/kernel"
	"sactrain/internal/keyed"
	"sactrain/internal/plan"
)

// Graph is a phase of a program while it is being defined.
type Graph struct {
	program    *Program
	graph      *plan.Graph
	loss       Node
	optimizers []*Adam
	// later holds the writes that follow the optimisers' steps.
	later []func()
}

// Read is the node of a variable.
func (g *Graph) Read(v Variable) Node { return g.graph.Read(v) }

// Constant is a 1×1 node.
func (g *Graph) Constant(value float64) Node { return g.graph.Constant(value) }

// Normal is standard normal noise shaped like a batched node. It is a function
// of the seed, the stream's name, the step and the row.
func (g *Graph) Normal(stream string, like Node) Node {
	return g.noise(stream, like, func(r *rand.Rand) float32 { return float32(r.NormFloat64()) })
}

// Uniform is like Normal, but uniform on (−1, 1).
func (g *Graph) Uniform(stream string, like Node) Node {
	return g.noise(stream, like, func(r *rand.Rand) float32 { return keyed.Key(r.Uint64()).Signed() })
}

func (g *Graph) noise(stream string, like Node, draw func(*rand.Rand) float32) Node {
	p, v := g.program, plan.NewVariable(stream, like.Shape)
	key, width := keyed.New(p.seed, stream), len(v.Value.Data)/p.batch
	// One generator for each sample that a thread may start at.
	sources, generators := make([]keyed.Source, p.batch), make([]*rand.Rand, p.batch)
	for i := range generators {
		generators[i] = rand.New(&sources[i])
	}
	p.Feed(func(lo, hi int) {
		step := key.At(p.Step)
		for i := lo; i < hi; i++ {
			sources[lo] = keyed.Source{Key: step.At(i)}
			for j := i * width; j < (i+1)*width; j++ {
				v.Value.Data[j] = draw(generators[lo])
			}
		}
	})
	return g.Read(v)
}

// Minimize has an optimiser take a step down a 1×1 loss. The losses of one phase are
// summed and differentiated together, so stop any gradient that must not pass between them.
func (g *Graph) Minimize(loss Node, optimizer *Adam) {
	if g.loss != nil {
		loss = Add(g.loss, loss)
	}
	g.loss, g.optimizers = loss, append(g.optimizers, optimizer)
}

// Store copies a node into a variable of its shape, for later phases and the caller.
func (g *Graph) Store(v Variable, value Node) {
	if v.Shape != value.Shape {
		panic("nets: cannot store a node of another shape in " + v.Name)
	}
	g.graph.Write(v, plan.Op{Name: "store", Run: func(c *plan.Call) { copy(c.Out.Data, c.In[0].Data) }}, value)
}

// Report adds a 1×1 node to the program's metrics.
func (g *Graph) Report(name string, value Node) {
	v := plan.NewVariable(name, plan.Shape{Rows: 1, Cols: 1})
	g.program.metrics = append(g.program.metrics, v)
	g.Store(v, value)
}

// Follow moves each target a share of the way to its source (Polyak averaging), after the optimisers' steps.
func (g *Graph) Follow(targets, sources []Variable, share float64) {
	blend := plan.Op{Name: "follow", Run: func(c *plan.Call) { kernel.Blend(c.Out.Data, c.In[0].Data, float32(share)) }}
	g.later = append(g.later, func() {
		for i, target := range targets {
			g.graph.Write(target, blend, g.Read(sources[i]))
		}
	})
}

func (g *Graph) finish() {
	if g.loss != nil {
		var parameters []Variable
		for _, optimizer := range g.optimizers {
			parameters = append(parameters, optimizer.parameters...)
		}
		gradients := g.graph.Gradients(g.loss, parameters)
		for _, optimizer := range g.optimizers {
			optimizer.descend(g.graph, gradients[:len(optimizer.parameters)])
			gradients = gradients[len(optimizer.parameters):]
		}
	}
	for _, write := range g.later {
		write()
	}
}
