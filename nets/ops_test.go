package nets

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"sactrain/internal/plan"
	"sactrain/policy"
)

const testBatch = 5

func rows(cols int) plan.Shape     { return plan.Shape{Rows: testBatch, Cols: cols, Batched: true} }
func fixed(r, cols int) plan.Shape { return plan.Shape{Rows: r, Cols: cols} }

type opCase struct {
	shapes []plan.Shape
	apply  func(x []Node) Node
}

func of1(f func(Node) Node) opCase {
	return opCase{[]plan.Shape{rows(6)}, func(x []Node) Node { return f(x[0]) }}
}

func of2(f func(a, b Node) Node, second plan.Shape) opCase {
	return opCase{[]plan.Shape{rows(6), second}, func(x []Node) Node { return f(x[0], x[1]) }}
}

func denseCase(outputs int, f func(x, w, b Node) Node) opCase {
	return opCase{[]plan.Shape{rows(6), fixed(6, outputs), fixed(1, outputs)}, func(x []Node) Node { return f(x[0], x[1], x[2]) }}
}

// networkCase differentiates a two-layer network by its input and all its parameters.
func networkCase(activation policy.Activation, layerNorm bool, f func(*MLP, Node) Node) opCase {
	shapes := []plan.Shape{rows(2), rows(1), fixed(3, 9), fixed(1, 9), fixed(9, 1), fixed(1, 1)}
	return opCase{shapes, func(x []Node) Node {
		m := &MLP{
			Architecture: Architecture{Activation: activation, LayerNorm: layerNorm},
			weights:      []Variable{x[2].Variable, x[4].Variable}, biases: []Variable{x[3].Variable, x[5].Variable},
		}
		input := Concat(x[0], x[1])
		return Add(f(m, input), m.Apply(input))
	}}
}

// onBounds is a logged action whose first column is always on a bound.
func onBounds(x Node) Node {
	return Concat(StopGradient(Affine(Positive(Columns(x, 0, 1)), 2, -1)), Tanh(Scale(Columns(x, 1, 3), 0.5)))
}

var opCases = map[string]opCase{
	"add": of2(Add, rows(6)), "sub": of2(Sub, rows(6)), "mul": of2(Mul, rows(6)), "div": of2(Div, rows(6)),
	"column": of2(Mul, rows(1)), "row": of2(Mul, fixed(1, 6)), "scalar": of2(Div, fixed(1, 1)),
	"concat": of2(func(a, b Node) Node { return Concat(a, b, a) }, rows(2)),
	"square": of1(Square), "exp": of1(Exp), "tanh": of1(Tanh), "logTanhSlope": of1(logTanhSlope), "elu": of1(elu), "abs": of1(Abs),
	"affine":    of1(func(x Node) Node { return Affine(x, -2, 3) }),
	"log":       of1(func(x Node) Node { return Log(Square(x)) }),
	"sqrt":      of1(func(x Node) Node { return Sqrt(Square(x)) }),
	"clamp":     of1(func(x Node) Node { return Clamp(x, -1, 0.8) }),
	"columns":   of1(func(x Node) Node { return Columns(x, 1, 4) }),
	"reshape":   of1(func(x Node) Node { return SumAcross(Reshape(x, 2)) }),
	"repeat":    of1(func(x Node) Node { return Repeat(x, 3) }),
	"shared":    of1(func(x Node) Node { return Mul(Tanh(x), Add(x, Mean(x))) }),
	"sumAcross": of1(SumAcross), "mean": of1(Mean), "minAcross": of1(MinAcross), "logSumExp": of1(LogSumExpAcross),
	"layerNorm":     of1(func(x Node) Node { return layerNorm(x, false) }),
	"layerNormReLU": of1(func(x Node) Node { return layerNorm(x, true) }),
	"dense":         denseCase(17, func(x, w, b Node) Node { return dense(x, w, b, false) }),
	"denseReLU":     denseCase(17, func(x, w, b Node) Node { return dense(x, w, b, true) }),
	"denseToOne":    denseCase(1, func(x, w, b Node) Node { return dense(x, w, b, false) }),
	"tiedWeights":   denseCase(6, func(x, w, b Node) Node { return dense(dense(x, w, b, false), plan.Transpose(w), nil, false) }),
	"network":       networkCase(policy.ReLU, false, (*MLP).Apply),
	"slopeReLU":     networkCase(policy.ReLU, false, (*MLP).InputGradient),
	"slopeTanhNorm": networkCase(policy.Tanh, true, (*MLP).InputGradient),
	"slopeELU":      networkCase(policy.ELU, false, (*MLP).InputGradient),
	"sample": of2(func(head, noise Node) Node {
		s := NewTanhGaussian(head).Sample(noise)
		return Concat(s.Action, s.LogProb)
	}, rows(3)),
	"logProb": of2(func(head, a Node) Node { return NewTanhGaussian(Scale(head, 0.3)).LogProb(onBounds(a)) }, rows(3)),
	"kl":      of2(func(a, b Node) Node { return NewTanhGaussian(Scale(a, 0.5)).KL(NewTanhGaussian(Scale(b, 0.5))) }, rows(6)),
	"mixture": of2(func(output, a Node) Node { return NewMixture(Scale(output, 0.5), 2, 0.01).LogProb(Tanh(a)) }, rows(1)),
}

// trial is an op's weighted sum and its gradients, compiled over random inputs.
type trial struct {
	graph           *plan.Graph
	plan            *plan.Plan
	variables       []Variable
	inputs          []Variable
	nodes           []Node
	output, weights Variable
	gradients       []Variable
}

func newTrial(t *testing.T, c opCase) *trial {
	random, r := rand.New(rand.NewPCG(7, 11)), &trial{}
	// Sizes from 0.3 to 1.5 keep divisions and logarithms tame.
	draw := func(shape plan.Shape) Variable {
		v := plan.NewVariable("x", shape)
		for i := range v.Value.Data {
			v.Value.Data[i] = float32(math.Copysign(0.3+1.2*random.Float64(), random.NormFloat64()))
		}
		r.variables = append(r.variables, v)
		return v
	}
	r.graph = plan.Build(func(graph *plan.Graph) {
		var x []Node
		for _, shape := range c.shapes {
			r.inputs = append(r.inputs, draw(shape))
			x = append(x, graph.Read(r.inputs[len(x)]))
		}
		y := c.apply(x)
		r.weights = draw(y.Shape)
		r.nodes = append([]Node{y}, graph.Gradients(Sum(Mul(y, graph.Read(r.weights))), r.inputs)...)
		for _, n := range r.nodes {
			r.gradients = append(r.gradients, plan.NewVariable("result", n.Shape))
			(&Graph{graph: graph}).Store(r.gradients[len(r.gradients)-1], n)
		}
		r.output, r.gradients = r.gradients[0], r.gradients[1:]
	})
	machine := plan.NewMachine(testBatch, 2)
	t.Cleanup(machine.Close)
	r.plan = machine.Compile(r.graph)
	return r
}

func (r *trial) lossWith(v Variable, i int, value float32) float64 {
	values := slices.Clone(v.Value.Data)
	defer v.Set(slices.Clone(values))
	values[i] = value
	v.Set(values)
	r.plan.Run()
	loss := 0.0
	for j, y := range r.output.Value.Data {
		loss += float64(y) * float64(r.weights.Value.Data[j])
	}
	return loss
}

func TestEveryOpPassesFiniteDifferences(t *testing.T) {
	const step = 1.0 / 1024
	for name, c := range opCases {
		t.Run(name, func(t *testing.T) {
			r := newTrial(t, c)
			for n, v := range r.inputs {
				r.plan.Run()
				for i, got := range slices.Clone(r.gradients[n].Value.Data) {
					x := v.Value.Data[i]
					want := (r.lossWith(v, i, x+step) - r.lossWith(v, i, x-step)) / (2 * step)
					if math.Abs(float64(got)-want) > 0.005*(1+math.Abs(want)) {
						t.Errorf("input %d, value %d: the gradient is %g, but differences give %g", n, i, got, want)
					}
				}
			}
		})
	}
}

func asTensor(v Variable) *tensor.Dense {
	return tensor.New(tensor.WithShape(v.Shape.Rows, v.Shape.Cols), tensor.WithBacking(slices.Clone(v.Value.Data)))
}

// runOnTape evaluates nodes on Gorgonia's own machine.
func runOnTape(t *testing.T, graph *gorgonia.ExprGraph, nodes ...*gorgonia.Node) [][]float32 {
	values := make([]gorgonia.Value, len(nodes))
	for i, n := range nodes {
		gorgonia.Read(n, &values[i])
	}
	machine := gorgonia.NewTapeMachine(graph)
	defer func() { _ = machine.Close() }()
	if err := machine.RunAll(); err != nil {
		t.Fatal(err)
	}
	results := make([][]float32, len(nodes))
	for i, value := range values {
		results[i] = value.(*tensor.Dense).Float32s()
	}
	return results
}

func expectClose(t *testing.T, what string, got, want []float32, tolerance float64) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(a, b float32) bool { return math.Abs(float64(a-b)) <= tolerance*(1+math.Abs(float64(b))) }) {
		t.Errorf("%s is\n%v, want\n%v", what, got, want)
	}
}

func TestPlanMatchesTheTapeMachine(t *testing.T) {
	for name, c := range opCases {
		t.Run(name, func(t *testing.T) {
			r := newTrial(t, c)
			r.plan.Run()
			var exprs []*gorgonia.Node
			seen := map[Node]bool{}
			var bind func(n Node)
			bind = func(n Node) {
				if n.Variable != nil && !seen[n] {
					if err := gorgonia.Let(n.Expr, asTensor(n.Variable)); err != nil {
						t.Fatal(err)
					}
				}
				if !seen[n] {
					seen[n] = true
					for _, input := range n.Inputs {
						bind(input)
					}
				}
			}
			for _, n := range r.nodes {
				bind(n)
				exprs = append(exprs, n.Expr)
			}
			for _, v := range r.variables {
				bind(r.graph.Read(v))
			}
			for i, want := range runOnTape(t, r.graph.Expr, exprs...) {
				expectClose(t, "a result", append([]Variable{r.output}, r.gradients...)[i].Value.Data, want, 1e-6)
			}
		})
	}
}

func TestFusedLayersMatchGorgoniasStockOps(t *testing.T) {
	shapes := []plan.Shape{rows(6), fixed(6, 19), fixed(1, 19), fixed(19, 3), fixed(1, 3)}
	r := newTrial(t, opCase{shapes, func(x []Node) Node { return Tanh(dense(dense(x[0], x[1], x[2], true), x[3], x[4], false)) }})
	r.plan.Run()

	g, must := gorgonia.NewGraph(), gorgonia.Must
	var x gorgonia.Nodes
	for i, v := range r.variables {
		x = append(x, gorgonia.NewMatrix(g, tensor.Float32, gorgonia.WithValue(asTensor(v)), gorgonia.WithName(string(rune('a'+i)))))
	}
	layer := func(x, w, b *gorgonia.Node) *gorgonia.Node {
		return must(gorgonia.BroadcastAdd(must(gorgonia.Mul(x, w)), b, nil, []byte{0}))
	}
	y := must(gorgonia.Tanh(layer(must(gorgonia.Rectify(layer(x[0], x[1], x[2]))), x[3], x[4])))
	gradients, err := gorgonia.Grad(must(gorgonia.Sum(must(gorgonia.HadamardProd(y, x[5])))), x[:5]...)
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range runOnTape(t, g, append(gradients, y)...) {
		expectClose(t, "a result", append(r.gradients, r.output)[i].Value.Data, want, 1e-5)
	}
}
