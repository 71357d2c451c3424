package nets

import (
	"fmt"
	"math"

	"sactrain/internal/kernel"
	"sactrain/internal/plan"
	"sactrain/policy"
)

// unary applies a kernel to each value. back maps the result's gradient to x's; nil stops it.
func unary(name string, x Node, run func(dst, x []float32), back func(y, gradient Node) Node) Node {
	op := plan.Op{Name: name, Shape: x.Shape, Run: func(c *plan.Call) { run(c.Out.Data, c.In[0].Data) }}
	if back != nil {
		op.Gradient = func(_ []Node, y, gradient Node) []Node { return []Node{back(y, gradient)} }
	}
	return plan.Apply(op, x)
}

func binary(name string, a, b Node, run func(dst, a, b []float32), back gradients) Node {
	a, b = broadcastBoth(a, b)
	return plan.Apply(plan.Op{
		Name: name, Shape: a.Shape, Gradient: back,
		Run: func(c *plan.Call) { run(c.Out.Data, c.In[0].Data, c.In[1].Data) },
	}, a, b)
}

// Add is a + b. Here and in Sub, Mul and Div, a single row or column is repeated to fit the other side.
func Add(a, b Node) Node {
	a, b = broadcastBoth(a, b)
	return plan.Apply(plan.Sum(a.Shape), a, b)
}

// Sub is a − b.
func Sub(a, b Node) Node {
	return binary("sub", a, b, kernel.Sub, func(_ []Node, _, g Node) []Node { return []Node{g, Scale(g, -1)} })
}

// Mul is a·b, value by value.
func Mul(a, b Node) Node {
	return binary("mul", a, b, kernel.Mul, func(in []Node, _, g Node) []Node {
		return []Node{Mul(g, in[1]), Mul(g, in[0])}
	})
}

// Div is a/b.
func Div(a, b Node) Node {
	return binary("div", a, b, kernel.Div, func(in []Node, y, g Node) []Node {
		share := Div(g, in[1])
		return []Node{share, Scale(Mul(share, y), -1)}
	})
}

// Affine is scale·x + shift.
func Affine(x Node, scale, shift float64) Node {
	if scale == 1 && shift == 0 {
		return x
	}
	return unary(fmt.Sprint("affine ", scale, shift), x,
		func(dst, x []float32) { kernel.Affine(dst, x, float32(scale), float32(shift)) },
		func(_, g Node) Node { return Scale(g, scale) })
}

// Scale is factor·x.
func Scale(x Node, factor float64) Node { return Affine(x, factor, 0) }

// Shift is x + offset.
func Shift(x Node, offset float64) Node { return Affine(x, 1, offset) }

// Square is x².
func Square(x Node) Node {
	return unary("square", x, func(dst, x []float32) { kernel.Mul(dst, x, x) },
		func(_, g Node) Node { return Mul(g, Scale(x, 2)) })
}

// Sqrt is √x, for positive x.
func Sqrt(x Node) Node { return Exp(Scale(Log(x), 0.5)) }

// Exp is eˣ.
func Exp(x Node) Node { return unary("exp", x, kernel.Exp, Mul) }

// Log is ln x, for positive x.
func Log(x Node) Node { return unary("log", x, kernel.Log, func(_, g Node) Node { return Div(g, x) }) }

// Tanh is tanh x.
func Tanh(x Node) Node {
	return unary("tanh", x, kernel.Tanh, func(y, g Node) Node { return Mul(g, activationSlope(policy.Tanh, y)) })
}

// logTanhSlope is ln(1 − tanh²x), finite even where tanh x rounds to ±1.
func logTanhSlope(x Node) Node {
	return unary("logTanhSlope", x, kernel.LogTanhSlope, func(_, g Node) Node { return Mul(g, Scale(Tanh(x), -2)) })
}

func elu(x Node) Node {
	return unary("elu", x, kernel.ELU, func(y, g Node) Node { return Mul(g, activationSlope(policy.ELU, y)) })
}

// Abs is |x|.
func Abs(x Node) Node { return Mul(x, Sub(Positive(x), Positive(Scale(x, -1)))) }

// Positive is 1 where x > 0 and 0 elsewhere, and has no gradient.
func Positive(x Node) Node {
	return unary("positive", x, func(dst, x []float32) {
		kernel.Affine(dst, x, 0, 1)
		kernel.Gate(dst, dst, x)
	}, nil)
}

// Clamp limits x to [low, high], either of which may be infinite. Values outside get no gradient.
func Clamp(x Node, low, high float64) Node {
	run := func(dst, x []float32) { kernel.Clamp(dst, x, float32(low), float32(high)) }
	return unary(fmt.Sprint("clamp ", low, high), x, run, func(y, g Node) Node {
		unchanged := binary("equal", x, y, func(dst, x, y []float32) {
			for i, v := range x {
				if dst[i] = 0; v == y[i] {
					dst[i] = 1
				}
			}
		}, nil)
		return Mul(g, unchanged)
	})
}

// AtLeast raises x to floor.
func AtLeast(x Node, floor float64) Node { return Clamp(x, floor, math.Inf(1)) }

// StopGradient is x as a constant.
func StopGradient(x Node) Node {
	return unary("stopGradient", x, func(dst, x []float32) { copy(dst, x) }, nil)
}
