package plan

import "sactrain/internal/kernel"

// Variable is storage that outlives one run of a plan: a parameter, an input or a result.
type Variable struct {
	Name  string
	Shape Shape
	Value kernel.Matrix
	// copies are other layouts of Value that plans have asked for, each made from Value or an earlier one.
	copies []layout
}

type layout struct {
	name          string
	value, source kernel.Matrix
	refresh       func(dst, source kernel.Matrix, lo, hi int)
}

// NewVariable returns a variable of zeros.
func NewVariable(name string, shape Shape) *Variable {
	return &Variable{Name: name, Shape: shape, Value: kernel.NewMatrix(shape.Rows, shape.Cols)}
}

// Set replaces the variable's values.
func (v *Variable) Set(values []float32) {
	copy(v.Value.Data, values)
	v.refresh(0, v.Shape.Rows)
}

// refresh brings the copies up to date with some rows of Value.
func (v *Variable) refresh(lo, hi int) {
	for i := range v.copies {
		c := &v.copies[i]
		c.refresh(c.value, c.source, lo, hi)
	}
}

// stored is the variable that n reads, in some layout, without computing anything; or nil.
func (n *Node) stored() *Variable {
	switch {
	case n.Op == nil:
		return n.Variable
	case n.Op.Refresh != nil && !n.Shape.Batched:
		return n.Inputs[0].stored()
	}
	return nil
}

// storedValue is where a stored node's value is kept, and the name of that layout.
func (n *Node) storedValue() (kernel.Matrix, string) {
	if n.Op == nil {
		return n.Variable.Value, ""
	}
	v := n.stored()
	source, name := n.Inputs[0].storedValue()
	if name += "/" + n.Op.Name; n.isTranspose() && min(source.Rows, source.Cols) == 1 {
		return kernel.View(source.Data, source.Cols, source.Rows), name
	}
	for _, c := range v.copies {
		if c.name == name {
			return c.value, name
		}
	}
	c := layout{name, kernel.NewMatrix(n.Shape.Rows, n.Shape.Cols), source, n.Op.Refresh}
	c.refresh(c.value, source, 0, v.Shape.Rows)
	v.copies = append(v.copies, c)
	return c.value, name
}
