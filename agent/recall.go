package agent

import (
	"sactrain/nets"
	"sactrain/replay"
)

const defaultSpareMegabytes = 128

// recall stands in for a network that never changes, with its outputs for every
// transition's observation and next observation. They are the same bits, for two passes fewer in each update.
type recall struct {
	model *nets.MLP
	// inputs and tables are for the observation, then for the next one.
	inputs [2]nets.Variable
	tables [2][]float32
	width  int
}

// frozen returns the function that applies such a network to either of a batch's observations.
func (p *parts) frozen(model *nets.MLP) func(g *nets.Graph, observation nets.Node) nets.Node {
	r := &recall{model: model, width: model.Sizes[len(model.Sizes)-1]}
	if p.transitions == 0 || 2*4*r.width*p.transitions > p.spareBytes {
		return func(_ *nets.Graph, observation nets.Node) nets.Node { return model.Apply(observation) }
	}
	p.recall, p.storage.Transition = r, make([]int, p.Batch)
	for i, name := range []string{"recalled", "next_recalled"} {
		r.inputs[i], r.tables[i] = p.program.Input(name, r.width), make([]float32, p.transitions*r.width)
		p.program.Feed(func(lo, hi int) {
			for row := lo; row < hi; row++ {
				copy(r.inputs[i].Value.Row(row), r.tables[i][p.storage.Transition[row]*r.width:])
			}
		})
	}
	return func(g *nets.Graph, observation nets.Node) nets.Node {
		if observation == g.Read(p.columns[0]) {
			return g.Read(r.inputs[0])
		}
		return g.Read(r.inputs[1])
	}
}

// fillRecall runs the network over the whole buffer, once it has its weights.
func (p *parts) fillRecall(buffer *replay.Buffer, threads int) {
	r := p.recall
	if r == nil {
		return
	}
	scan := newParts(Config{Batch: 256, Precision: p.Precision}, threads, p.inputs, p.actions)
	defer scan.program.Close()
	first := 0
	scan.program.Feed(func(lo, hi int) {
		buffer.Gather(&scan.storage, lo, hi, func(row int) int { return min(first+row, buffer.Len()-1) })
	})
	outputs := [2]nets.Variable{scan.program.Input("outputs", r.width), scan.program.Input("next_outputs", r.width)}
	scan.phase(1, func(g *nets.Graph, b batch) {
		g.Store(outputs[0], r.model.Apply(b.Observation))
		g.Store(outputs[1], r.model.Apply(b.NextObservation))
	})
	for ; first < buffer.Len(); first += scan.Batch {
		scan.program.Run()
		for i, table := range r.tables {
			copy(table[first*r.width:], outputs[i].Value.Data)
		}
	}
}
