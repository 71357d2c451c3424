package nets

import (
	"fmt"

	"sactrain/internal/kernel"
	"sactrain/internal/plan"
)

// dense is x·weights + bias, followed by ReLU if relu is set. A nil bias is left out.
func dense(x, weights, bias Node, relu bool) Node {
	inputs := []Node{x, weights}
	if bias != nil {
		inputs = append(inputs, bias)
	}
	return plan.Apply(plan.Op{
		Name: fmt.Sprint("dense ", relu), Shape: withCols(x.Shape, weights.Shape.Cols),
		Run: func(c *plan.Call) {
			product := kernel.Product{C: c.Out, A: c.In[0], B: c.In[1], ReLU: relu}
			if bias != nil {
				product.Bias = c.In[2].Data
			}
			product.Run()
		},
		Gradient: func(_ []Node, y, gradient Node) []Node {
			if relu {
				gradient = gate(gradient, y)
			}
			toInput := inputGradient{gradient, plan.Transpose(weights), nil, 0, x.Shape.Cols}
			return []Node{toInput.node(), weightGradient(x, gradient), sumDown(gradient)}[:len(inputs)]
		},
	}, inputs...)
}

// weightGradient is xᵀ·gradient. Each value sums the whole batch in order, whichever thread has it.
func weightGradient(x, gradient Node) Node {
	return plan.Apply(plan.Op{
		Name: "weightGradient", Shape: plan.Shape{Rows: x.Shape.Cols, Cols: gradient.Shape.Cols},
		Run: func(c *plan.Call) {
			product := kernel.Product{C: c.Out, A: c.In[0].T().Slice(c.First, c.First+c.Out.Rows), B: c.In[1]}
			product.Run()
		},
	}, x, gradient)
}

// inputGradient is columns lo up to hi of gradient·transposed, zeroed where a non-nil gate is not positive.
type inputGradient struct {
	gradient, transposed, gate Node
	lo, hi                     int
}

func (d inputGradient) node() Node {
	inputs := []Node{d.gradient, d.transposed}
	if d.gate != nil {
		inputs = append(inputs, d.gate)
	}
	return plan.Apply(plan.Op{
		Name: fmt.Sprint("inputGradient ", d.lo), Shape: withCols(d.gradient.Shape, d.hi-d.lo), Kind: d,
		Run: func(c *plan.Call) {
			product := kernel.Product{C: c.Out, A: c.In[0], B: c.In[1].Columns(d.lo, d.hi), Live: c.Scratch}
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
