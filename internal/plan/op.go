package plan

import (
	"fmt"
	"hash"
	"slices"

	"github.com/chewxy/hm"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"sactrain/internal/kernel"
)

// Op is a function of matrices that can be computed a few rows at a time.
type Op struct {
	// Name must spell out every attribute that Run and Gradient depend on.
	Name  string
	Shape Shape
	Run   func(c *Call)
	// Gradient returns the gradient of each input, given that of the result. A nil
	// Gradient stops all of them.
	Gradient func(in []*Node, out, gradient *Node) []*Node
	// Helpers is the number of last inputs that restate the others in a faster form, and get no gradient.
	Helpers int
	// Refresh marks an op that only changes a matrix's layout. Applied to a variable, it is not
	// run at each use: a plan keeps its result, and has Refresh redo it for the rows lo up to hi of the variable.
	Refresh func(dst, source kernel.Matrix, lo, hi int)
	// Whole has every input passed in full. Otherwise only those that do not line up with the result are.
	Whole bool
	// Kind tells ops that fuse with this one what it is.
	Kind any
}

// Call is the work on some rows of a result.
type Call struct {
	Out kernel.Matrix
	// In holds the matching rows of each input that lines up with the result, and all of each other one.
	In []kernel.Matrix
	// First is the row of the result at which Out starts.
	First int
	// Work belongs to the thread that makes the call.
	Work *kernel.Workspace
}

// linesUp reports whether n's rows need only the matching rows of its input.
func (n *Node) linesUp(input *Node) bool {
	return !n.Op.Whole && n.Shape.Batched == input.Shape.Batched && (n.Shape.Batched || n.Shape.Rows == input.Shape.Rows)
}

// IsSum is the Kind of Sum.
type IsSum struct{}

// Sum adds two values of one shape.
func Sum(shape Shape) Op {
	return Op{
		Name: "add", Shape: shape, Kind: IsSum{},
		Run:      func(c *Call) { kernel.Add(c.Out.Data, c.In[0].Data, c.In[1].Data) },
		Gradient: func(_ []*Node, _, gradient *Node) []*Node { return []*Node{gradient, gradient} },
	}
}

type isTranspose struct{}

// Transpose turns a matrix that is not batched.
func Transpose(x *Node) *Node {
	if x.isTranspose() {
		return x.Inputs[0]
	}
	return Apply(Op{
		Name: "transpose", Shape: Shape{Rows: x.Shape.Cols, Cols: x.Shape.Rows}, Whole: true, Kind: isTranspose{},
		Run:      func(c *Call) { kernel.Transpose(c.Out, c.In[0].Columns(c.First, c.First+c.Out.Rows)) },
		Refresh:  func(dst, x kernel.Matrix, lo, hi int) { kernel.Transpose(dst.Columns(lo, hi), x.Slice(lo, hi)) },
		Gradient: func(_ []*Node, _, gradient *Node) []*Node { return []*Node{Transpose(gradient)} },
	}, x)
}

func (n *Node) isTranspose() bool { return n.Op != nil && n.Op.Kind == isTranspose{} }

// symbolic is one application of an Op, as a gorgonia.SDOp.
type symbolic struct {
	op     *Op
	graph  *Graph
	inputs []*Node
	// serial stands in for a hash of the attributes: Gorgonia merges nodes whose
	// 32-bit hashes agree, and Apply has already merged the equal ones exactly.
	serial uint32
}

func (s *symbolic) Arity() int            { return len(s.inputs) }
func (s *symbolic) ReturnsPtr() bool      { return false }
func (s *symbolic) CallsExtern() bool     { return false }
func (s *symbolic) OverwritesInput() int  { return -1 }
func (s *symbolic) Hashcode() uint32      { return s.serial }
func (s *symbolic) WriteHash(h hash.Hash) { fmt.Fprint(h, s.op.Name, s.serial) }
func (s *symbolic) String() string        { return s.op.Name }

func (s *symbolic) Type() hm.Type {
	matrix := gorgonia.TensorType{Dims: 2, Of: tensor.Float32}
	return hm.NewFnType(slices.Repeat([]hm.Type{matrix}, len(s.inputs)+1)...)
}

func (s *symbolic) InferShape(...gorgonia.DimSizer) (tensor.Shape, error) {
	return tensor.Shape{s.op.Shape.Rows, s.op.Shape.Cols}, nil
}

func (s *symbolic) DiffWRT(inputs int) []bool {
	return append(slices.Repeat([]bool{s.op.Gradient != nil}, inputs-s.op.Helpers), make([]bool, s.op.Helpers)...)
}

func (s *symbolic) SymDiff(_ gorgonia.Nodes, output, gradient *gorgonia.Node) (gorgonia.Nodes, error) {
	gradients := make(gorgonia.Nodes, len(s.inputs))
	if s.op.Gradient != nil {
		copy(gradients, exprs(s.op.Gradient(s.inputs, s.graph.node(output), s.graph.node(gradient))))
	}
	return gradients, nil
}

// Do runs the op on Gorgonia's own machines, through the same kernels as a plan.
func (s *symbolic) Do(values ...gorgonia.Value) (gorgonia.Value, error) {
	rows, cols := s.op.Shape.Rows, s.op.Shape.Cols
	call := Call{Out: kernel.NewMatrix(rows, cols), Work: kernel.NewWorkspace()}
	for i, value := range values {
		shape := s.inputs[i].Shape
		call.In = append(call.In, kernel.View(value.(*tensor.Dense).Float32s(), shape.Rows, shape.Cols))
	}
	s.op.Run(&call)
	return tensor.New(tensor.WithShape(rows, cols), tensor.WithBacking(call.Out.Data)), nil
}
