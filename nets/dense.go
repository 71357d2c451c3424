package nets

import (
	"fmt"
	"slices"

	"sactrain/internal/kernel"
	"sactrain/internal/plan"
)

// dense is x·weights + bias, followed by ReLU if relu is set. A nil bias is left out.
func dense(x, weights, bias Node, relu bool) Node {
	inputs, helpers, pair := []Node{x, weights}, []Node(nil), paired(x, weights)
	if bias != nil {
		inputs = append(inputs, bias)
	}
	if pair {
		helpers = []Node{pairAcross(x), pairDown(weights)}
	}
	return plan.Apply(plan.Op{
		Name: fmt.Sprint("dense ", relu), Shape: withCols(x.Shape, weights.Shape.Cols), Helpers: len(helpers),
		Run: func(c *plan.Call) {
			product := kernel.Product{C: c.Out, A: c.In[0], B: c.In[1], ReLU: relu, Work: c.Work, Paired: pair}
			if pair {
				product.A, product.B = c.In[len(inputs)], asPairedRows(c.In[len(inputs)+1])
			}
			if bias != nil {
				product.Bias = c.In[2].Data
			}
			product.Run()
		},
		Gradient: func(_ []Node, y, gradient Node) []Node {
			if relu {
				gradient = gate(gradient, y)
			}
			toInput := inputGradient{gradient: gradient, weights: weights, hi: x.Shape.Cols, pair: pair}
			return []Node{toInput.node(), weightGradient(x, gradient, pair), sumDown(gradient)}[:len(inputs)]
		},
	}, slices.Concat(inputs, helpers)...)
}

// weightGradient is xᵀ·gradient. Each value sums the whole batch in order, whichever thread has it.
func weightGradient(x, gradient Node, pair bool) Node {
	shape := plan.Shape{Rows: x.Shape.Cols, Cols: gradient.Shape.Cols}
	if pair {
		x, gradient = pairDown(x), pairDown(gradient)
	}
	return plan.Apply(plan.Op{Name: "weightGradient", Shape: shape, Run: func(c *plan.Call) {
		x, gradient := c.In[0], c.In[1]
		if pair {
			x, gradient = asPairedRows(x), asPairedRows(gradient)
		}
		product := kernel.Product{C: c.Out, A: x.T().Slice(c.First, c.First+c.Out.Rows), B: gradient, Work: c.Work, Paired: pair}
		product.Run()
	}}, x, gradient)
}

// inputGradient is columns lo up to hi of gradient·weightsᵀ, zeroed where a non-nil gate is not positive.
type inputGradient struct {
	gradient, weights, gate Node
	lo, hi                  int
	pair                    bool
}

func (d inputGradient) node() Node {
	gradient, weights := d.gradient, d.weights
	if d.pair {
		gradient, weights = pairAcross(gradient), pairAcross(weights)
	}
	inputs := []Node{gradient, plan.Transpose(weights)}
	if d.gate != nil {
		inputs = append(inputs, d.gate)
	}
	return plan.Apply(plan.Op{
		Name: fmt.Sprint("inputGradient ", d.lo), Shape: withCols(d.gradient.Shape, d.hi-d.lo), Kind: d,
		Run: func(c *plan.Call) {
			product := kernel.Product{C: c.Out, A: c.In[0], B: c.In[1].Columns(d.lo, d.hi), Work: c.Work, EmptyRows: true, Paired: d.pair}
			if d.gate != nil {
				product.Gate = c.In[2].Data
			}
			product.Run()
		},
	}, inputs...)
}

// asInputGradient recognises an inputGradient that more can be fused into.
func asInputGradient(n Node) (inputGradient, bool) {
	if n.Op == nil {
		return inputGradient{}, false
	}
	d, ok := n.Op.Kind.(inputGradient)
	return d, ok && d.gate == nil
}

// gate carries a gradient back through the ReLU whose result is y.
func gate(gradient, y Node) Node {
	if d, ok := asInputGradient(gradient); ok {
		d.gate = y
		return d.node()
	}
	return binary("gate", gradient, y, kernel.Gate, nil)
}

// gradientColumns is Columns for a gradient. It leaves the other columns
// uncomputed where it can: a critic's input is mostly observation, which needs none.
func gradientColumns(gradient Node, lo, hi int) Node {
	if d, ok := asInputGradient(gradient); ok {
		d.lo, d.hi = d.lo+lo, d.lo+hi
		return d.node()
	}
	if gradient.Op != nil && gradient.Op.Kind == (plan.IsSum{}) {
		return Add(gradientColumns(gradient.Inputs[0], lo, hi), gradientColumns(gradient.Inputs[1], lo, hi))
	}
	return Columns(gradient, lo, hi)
}

// layerNorm gives each row mean 0 and variance 1, followed by ReLU if relu is set.
func layerNorm(x Node, relu bool) Node {
	width := x.Shape.Cols
	return unary(fmt.Sprint("layerNorm ", relu), x,
		func(dst, x []float32) { kernel.Normalize(dst, x, width, relu) },
		func(y, gradient Node) Node {
			if relu {
				gradient = gate(gradient, y)
			}
			return binary("layerNormGradient", x, gradient,
				func(dst, x, gradient []float32) { kernel.NormalizeGradient(dst, x, gradient, width) }, nil)
		})
}
