// Package plan builds Gorgonia graphs from fused ops, has Gorgonia differentiate
// them, and runs the result as a fixed list of kernel calls on all cores.
package plan

import (
	"fmt"
	"slices"
	"sync"

	"gorgonia.org/gorgonia"
)

// Shape is the size of a value; every value is a matrix.
type Shape struct {
	Rows, Cols int
	// Batched values have the same number of consecutive rows for each sample of the batch.
	Batched bool
}

// Node is a value in a graph: a variable, or an op applied to other nodes.
type Node struct {
	Graph    *Graph
	Shape    Shape
	Op       *Op
	Inputs   []*Node
	Variable *Variable
	// Expr is the node as Gorgonia has it.
	Expr *gorgonia.Node
}

// Graph is one Gorgonia graph, with the writes to make after it is evaluated.
type Graph struct {
	Expr *gorgonia.ExprGraph
	// BFloat lets ops multiply in bfloat16. It needs a batch of even size.
	BFloat bool

	nodes          map[*gorgonia.Node]*Node
	variables      map[*Variable]*Node
	applied        map[string]*Node
	writes         []*Node
	differentiated bool
}

// gorgoniaMutex guards Gorgonia's package-level state while graphs are built side by side.
var gorgoniaMutex sync.Mutex

// Build makes a graph by calling define, which must not call Build.
func Build(define func(*Graph)) *Graph {
	gorgoniaMutex.Lock()
	defer gorgoniaMutex.Unlock()
	g := &Graph{
		Expr:      gorgonia.NewGraph(),
		nodes:     map[*gorgonia.Node]*Node{},
		variables: map[*Variable]*Node{},
		applied:   map[string]*Node{},
	}
	define(g)
	return g
}

// Read is the node of a variable. Ops see its value from before any write of this graph.
func (g *Graph) Read(v *Variable) *Node {
	if g.variables[v] == nil {
		// Gorgonia merges inputs that share a name, so each gets a number too.
		expr := gorgonia.NewMatrix(g.Expr, gorgonia.Float32,
			gorgonia.WithShape(v.Shape.Rows, v.Shape.Cols), gorgonia.WithName(fmt.Sprint(v.Name, "#", len(g.variables))))
		g.variables[v] = &Node{Graph: g, Shape: v.Shape, Variable: v, Expr: expr}
		g.nodes[expr] = g.variables[v]
	}
	return g.variables[v]
}

// Constant is a 1×1 node.
func (g *Graph) Constant(value float64) *Node {
	name := fmt.Sprint("constant ", value)
	if g.applied[name] == nil {
		v := NewVariable(name, Shape{Rows: 1, Cols: 1})
		v.Value.Data[0] = float32(value)
		g.applied[name] = g.Read(v)
	}
	return g.applied[name]
}

// Apply returns the node of op on the inputs. Equal ops on equal inputs give one node.
func Apply(op Op, inputs ...*Node) *Node {
	g := inputs[0].Graph
	key := fmt.Sprint(op.Name, op.Shape)
	for _, input := range inputs {
		key += fmt.Sprint(" ", input.Expr.ID())
	}
	if g.applied[key] == nil {
		symbol := &symbolic{op: &op, graph: g, inputs: inputs, serial: uint32(len(g.applied))}
		expr := gorgonia.Must(gorgonia.ApplyOp(symbol, exprs(inputs)...))
		g.applied[key] = &Node{Graph: g, Shape: op.Shape, Op: &op, Inputs: inputs, Expr: expr}
		g.nodes[expr] = g.applied[key]
	}
	return g.applied[key]
}

// Write has op change a variable, which is its Out, once nothing needs the old
// value. Writes happen in order, and one that reads a variable directly sees earlier writes to it.
func (g *Graph) Write(v *Variable, op Op, inputs ...*Node) {
	g.writes = append(g.writes, &Node{Graph: g, Shape: v.Shape, Op: &op, Inputs: inputs, Variable: v})
}

// Gradients differentiates a 1×1 loss. A graph allows this once, since Gorgonia
// would silently reuse the first derivatives.
func (g *Graph) Gradients(loss *Node, parameters []*Variable) []*Node {
	if g.differentiated {
		panic("plan: a graph can be differentiated only once")
	}
	g.differentiated = true
	wrt := make(gorgonia.Nodes, len(parameters))
	for i, v := range parameters {
		wrt[i] = g.Read(v).Expr
	}
	derivatives, err := gorgonia.Backpropagate(gorgonia.Nodes{loss.Expr}, gorgonia.Nodes{g.Constant(1).Expr}, wrt)
	if err != nil {
		panic(fmt.Errorf("plan: %w", err))
	}
	gradients := make([]*Node, len(derivatives))
	for i, expr := range derivatives {
		gradients[i] = g.node(expr)
	}
	return gradients
}

// node finds expr's Node. The only ones that Gorgonia adds itself are the sums of a shared node's gradients.
func (g *Graph) node(expr *gorgonia.Node) *Node {
	if g.nodes[expr] == nil {
		var terms []*Node
		for children := g.Expr.From(expr.ID()); children.Next(); {
			terms = append(terms, g.node(children.Node().(*gorgonia.Node)))
		}
		if len(terms) != 2 || !slices.Equal(expr.Shape(), terms[0].Expr.Shape()) || expr.Op().String()[0] != '+' {
			panic(fmt.Sprintf("plan: cannot run %v", expr))
		}
		sum := Sum(terms[0].Shape)
		g.nodes[expr] = &Node{Graph: g, Shape: sum.Shape, Op: &sum, Inputs: terms, Expr: expr}
	}
	return g.nodes[expr]
}

func exprs(nodes []*Node) gorgonia.Nodes {
	list := make(gorgonia.Nodes, len(nodes))
	for i, n := range nodes {
		list[i] = n.Expr
	}
	return list
}
