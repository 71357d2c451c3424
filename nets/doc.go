// Package nets builds networks and losses as Gorgonia graphs of fused ops, and
// trains them without allocating. This fits y = f(x):
//
//	p := nets.NewProgram(batch, threads, seed)
//	defer p.Close()
//	x, y := p.Input("x", 3), p.Input("y", 1)
//	p.Feed(func(lo, hi int) { /* fill rows lo up to hi of x and y */ })
//	f := p.NewMLP("f", nets.Architecture{Sizes: []int{3, 64, 1}, Activation: policy.ReLU})
//	adam := p.NewAdam(1e-3, 0, f.Parameters()...)
//	p.Phase(1, func(g *nets.Graph) {
//		g.Minimize(nets.Mean(nets.Square(nets.Sub(f.Apply(g.Read(x)), g.Read(y)))), adam)
//	})
//	for range 1000 {
//		p.Run()
//	}
//
// Every value is a float32 matrix. Mismatched shapes are mistakes in the program, and panic.
package nets

import "sactrain/internal/plan"

// Node is a matrix in a graph.
type Node = *plan.Node

// Variable is a matrix that lasts between runs: a parameter, an input or a result.
type Variable = *plan.Variable

// gradients is the type of plan.Op's Gradient.
type gradients = func(in []Node, out, gradient Node) []Node
