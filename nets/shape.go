package nets

import (
	"fmt"

	"sactrain/internal/plan"
)

// linear applies an op of one input whose gradient depends on nothing but the result's.
func linear(name string, x Node, shape plan.Shape, run func(c *plan.Call), back func(gradient Node) Node) Node {
	return plan.Apply(plan.Op{
		Name: name, Shape: shape, Run: run,
		Gradient: func(_ []Node, _, gradient Node) []Node { return []Node{back(gradient)} },
	}, x)
}

func withCols(shape plan.Shape, cols int) plan.Shape {
	shape.Cols = cols
	return shape
}

func broadcastBoth(a, b Node) (Node, Node) {
	shape := plan.Shape{
		Rows:    max(a.Shape.Rows, b.Shape.Rows),
		Cols:    max(a.Shape.Cols, b.Shape.Cols),
		Batched: a.Shape.Batched || b.Shape.Batched,
	}
	return broadcast(a, shape), broadcast(b, shape)
}

// broadcast repeats a single column or a single row, or both, to fill shape.
func broadcast(x Node, shape plan.Shape) Node {
	switch {
	case x.Shape == shape:
		return x
	case x.Shape.Cols == 1 && shape.Cols > 1:
		return broadcast(linear("widen", x, withCols(x.Shape, shape.Cols), func(c *plan.Call) {
			for i, v := range c.In[0].Data {
				row := c.Out.Data[i*shape.Cols:][:shape.Cols]
				for j := range row {
					row[j] = v
				}
			}
		}, SumAcross), shape)
	case x.Shape == plan.Shape{Rows: 1, Cols: shape.Cols}:
		return linear("lengthen", x, shape, func(c *plan.Call) {
			for done := copy(c.Out.Data, c.In[0].Data); done < len(c.Out.Data); done *= 2 {
				copy(c.Out.Data[done:], c.Out.Data[:done])
			}
		}, sumDown)
	}
	panic(fmt.Sprintf("nets: %+v does not fit %+v", x.Shape, shape))
}

// Concat joins nodes side by side.
func Concat(parts ...Node) Node {
	if len(parts) == 1 {
		return parts[0]
	}
	edges := []int{0}
	for i, part := range parts {
		if withCols(part.Shape, 0) != withCols(parts[0].Shape, 0) {
			panic("nets: Concat of unequal rows")
		}
		edges = append(edges, edges[i]+part.Shape.Cols)
	}
	return plan.Apply(plan.Op{
		Name: "concat", Shape: withCols(parts[0].Shape, edges[len(parts)]),
		Run: func(c *plan.Call) {
			for i, part := range c.In {
				copyColumns(c.Out.Data[edges[i]:], c.Out.Cols, part.Data, part.Cols, part.Rows, part.Cols)
			}
		},
		Gradient: func(_ []Node, _, gradient Node) []Node {
			shares := make([]Node, len(parts))
			for i := range shares {
				shares[i] = gradientColumns(gradient, edges[i], edges[i+1])
			}
			return shares
		},
	}, parts...)
}

// Columns is the columns of x from lo up to hi.
func Columns(x Node, lo, hi int) Node {
	if lo == 0 && hi == x.Shape.Cols {
		return x
	}
	return linear(fmt.Sprint("columns ", lo), x, withCols(x.Shape, hi-lo), func(c *plan.Call) {
		copyColumns(c.Out.Data, hi-lo, c.In[0].Data[lo:], x.Shape.Cols, c.Out.Rows, hi-lo)
	}, func(gradient Node) Node {
		return linear(fmt.Sprint("pad ", lo), gradient, x.Shape, func(c *plan.Call) {
			clear(c.Out.Data)
			copyColumns(c.Out.Data[lo:], x.Shape.Cols, c.In[0].Data, hi-lo, c.Out.Rows, hi-lo)
		}, func(g Node) Node { return Columns(g, lo, hi) })
	})
}

func copyColumns(dst []float32, dstStride int, src []float32, srcStride, rows, cols int) {
	if cols == 1 {
		for i := range rows {
			dst[i*dstStride] = src[i*srcStride]
		}
		return
	}
	for i := range rows {
		copy(dst[i*dstStride:], src[i*srcStride:][:cols])
	}
}

// Reshape lays each sample's values out again in rows of the given width.
func Reshape(x Node, cols int) Node {
	if cols == x.Shape.Cols {
		return x
	}
	shape := plan.Shape{Rows: x.Shape.Rows * x.Shape.Cols / cols, Cols: cols, Batched: true}
	return linear("reshape", x, shape, func(c *plan.Call) { copy(c.Out.Data, c.In[0].Data) },
		func(gradient Node) Node { return Reshape(gradient, x.Shape.Cols) })
}

// Repeat turns each row of a batch into that many equal rows.
func Repeat(x Node, times int) Node {
	parts := make([]Node, times)
	for i := range parts {
		parts[i] = x
	}
	return Reshape(Concat(parts...), x.Shape.Cols)
}
