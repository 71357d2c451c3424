package nets

import (
	"sactrain/internal/kernel"
	"sactrain/internal/plan"
)

var one = []float32{1}

// SumAcross is the sum of each row.
func SumAcross(x Node) Node {
	if x.Shape.Cols == 1 {
		return x
	}
	return linear("sumAcross", x, withCols(x.Shape, 1), func(c *plan.Call) {
		for i := range c.Out.Data {
			var sum float32
			for _, v := range c.In[0].Data[i*x.Shape.Cols:][:x.Shape.Cols] {
				sum += v
			}
			c.Out.Data[i] = sum
		}
	}, func(gradient Node) Node { return broadcast(gradient, x.Shape) })
}

// MeanAcross is the mean of each row.
func MeanAcross(x Node) Node { return Scale(SumAcross(x), 1/float64(x.Shape.Cols)) }

// sumDown is the sum of each column, as the product of a row of ones and x.
func sumDown(x Node) Node {
	return linear("sumDown", x, plan.Shape{Rows: 1, Cols: x.Shape.Cols}, func(c *plan.Call) {
		product := kernel.Product{C: c.Out, A: kernel.Matrix{Data: one, Rows: 1, Cols: x.Shape.Rows}, B: c.In[0]}
		product.Run()
	}, func(gradient Node) Node { return broadcast(gradient, x.Shape) })
}

// Sum is the 1×1 sum of all of x.
func Sum(x Node) Node { return SumAcross(sumDown(x)) }

// Mean is the 1×1 mean of all of x.
func Mean(x Node) Node { return Scale(Sum(x), 1/float64(x.Shape.Rows*x.Shape.Cols)) }

// Lowest marks the first smallest value of each row with 1, and the others with 0. It has no gradient.
func Lowest(x Node) Node {
	width := x.Shape.Cols
	return unary("lowest", x, func(dst, x []float32) {
		clear(dst)
		for lo := 0; lo < len(x); lo += width {
			best := lo
			for j := lo + 1; j < lo+width; j++ {
				if x[j] < x[best] {
					best = j
				}
			}
			dst[best] = 1
		}
	}, nil)
}

// MinAcross is the smallest value of each row. Only that value gets a gradient,
// and a dense layer skips the rows that get none.
func MinAcross(x Node) Node {
	if x.Shape.Cols == 1 {
		return x
	}
	return SumAcross(Mul(x, Lowest(x)))
}

// MaxAcross is the largest value of each row.
func MaxAcross(x Node) Node { return Scale(MinAcross(Scale(x, -1)), -1) }

// LogSumExpAcross is ln Σ eˣ over each row, without overflow.
func LogSumExpAcross(x Node) Node {
	peak := StopGradient(MaxAcross(x))
	return Add(peak, Log(SumAcross(Exp(Sub(x, peak)))))
}
