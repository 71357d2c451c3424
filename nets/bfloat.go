package nets

import (
	"sactrain/internal/kernel"
	"sactrain/internal/plan"
)

// narrowestPaired is the least width at which bfloat16 repays the conversions.
const narrowestPaired = 32

// paired reports whether a layer's products use bfloat16. That takes even sizes; thin layers stay in float32.
func paired(x, weights Node) bool {
	inputs, outputs := weights.Shape.Rows, weights.Shape.Cols
	return x.Graph.BFloat && weights.Variable != nil && min(inputs, outputs) >= narrowestPaired && (inputs|outputs)%2 == 0
}

// pairAcross is x in bfloat16, with neighbouring columns paired.
func pairAcross(x Node) Node {
	return plan.Apply(plan.Op{
		Name: "pairAcross", Shape: withCols(x.Shape, x.Shape.Cols/2),
		Run: func(c *plan.Call) { kernel.PairAcross(c.Out.Data, c.In[0].Data) },
		Refresh: func(dst, x kernel.Matrix, lo, hi int) {
			kernel.PairAcross(dst.Slice(lo, hi).Data, x.Slice(lo, hi).Data)
		},
	}, x)
}

// pairDown is x in bfloat16, with neighbouring rows paired. It keeps x's number
// of rows so as to line up with it; asPairedRows gives its true shape.
func pairDown(x Node) Node {
	width := x.Shape.Cols
	return plan.Apply(plan.Op{
		Name: "pairDown", Shape: withCols(x.Shape, width/2),
		Run: func(c *plan.Call) { kernel.PairDown(c.Out.Data, c.In[0].Data, width) },
		Refresh: func(dst, x kernel.Matrix, lo, hi int) {
			kernel.PairDown(dst.Slice(lo, hi).Data, x.Slice(lo, hi).Data, width)
		},
	}, x)
}

func asPairedRows(m kernel.Matrix) kernel.Matrix { return kernel.View(m.Data, m.Rows/2, 2*m.Cols) }
