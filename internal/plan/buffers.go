package plan

import (
	"maps"

	"sactrain/internal/kernel"
)

// layOut gives every node of a schedule its storage. A batched buffer is reused as
// soon as its last reader has run, which keeps a thread's rows in its cache; that is safe
// between buffers of one size, where each sample has the same place. The machine's
// plans run one at a time, so they share their buffers too.
func (m *Machine) layOut(s *schedule) map[*Node]kernel.Matrix {
	lastReader, pinned := map[*Node]*Node{}, map[*Node]bool{}
	for _, step := range s.order {
		for _, input := range step.node.Inputs {
			lastReader[input] = step.node
			if source := s.steps[input]; source == nil || source.stage != step.stage || !input.Shape.Batched {
				pinned[input] = true
			}
		}
	}
	values, free := map[*Node]kernel.Matrix{}, maps.Clone(m.buffers)
	for size, list := range free {
		free[size] = append([][]float32(nil), list...)
	}
	for stage := prologue; stage < s.stages(); stage++ {
		for _, step := range s.order {
			if step.stage != stage {
				continue
			}
			n := step.node
			values[n] = m.storage(n, free)
			for _, input := range n.Inputs {
				if !pinned[input] && lastReader[input] == n {
					data := values[input].Data
					free[len(data)] = append(free[len(data)], data)
					pinned[input] = true // it may be an input twice
				}
				if input.stored() != nil {
					values[input] = m.storage(input, nil)
				}
			}
		}
	}
	return values
}

func (m *Machine) storage(n *Node, free map[int][][]float32) kernel.Matrix {
	size := n.Shape.Rows * n.Shape.Cols
	switch {
	case n.Variable != nil:
		return n.Variable.Value
	case n.stored() != nil:
		value, _ := n.storedValue()
		return value
	case !n.Shape.Batched:
		return kernel.NewMatrix(n.Shape.Rows, n.Shape.Cols)
	case len(free[size]) > 0:
		last := len(free[size]) - 1
		data := free[size][last]
		free[size] = free[size][:last]
		return kernel.View(data, n.Shape.Rows, n.Shape.Cols)
	}
	value := kernel.NewMatrix(n.Shape.Rows, n.Shape.Cols)
	m.buffers[size] = append(m.buffers[size], value.Data)
	return value
}
