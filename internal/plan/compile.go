package plan

import (
	"sactrain/internal/kernel"
)

const (
	// blockSamples caps a task on the batch, so that its activations stay in the L2 cache.
	blockSamples = 128
	// fewestSamples is the least that is worth a thread.
	fewestSamples = 12
	// A task on a parameter reads a whole batch of gradients, so it takes many rows, in whole cache lines of the transposed copy.
	fewestRows, mostRows, lineRows = 48, 128, 16
	// chunkValues is the least that is worth a task on a parameter.
	chunkValues = 4096
)

// Machine compiles graphs for one batch size, and runs them one at a time.
type Machine struct {
	batch   int
	workers *workers
	buffers map[int][][]float32
}

// NewMachine starts threads−1 helper goroutines, which Close stops.
// Results do not depend on the number of threads.
func NewMachine(batch, threads int) *Machine {
	return &Machine{batch: batch, workers: startWorkers(threads), buffers: map[int][][]float32{}}
}

// Close stops the machine's goroutines.
func (m *Machine) Close() { m.workers.stop() }

// Feed fills the batched variables of samples lo up to hi.
type Feed func(lo, hi int)

// Plan is a graph as a fixed list of kernel calls.
type Plan struct {
	workers  *workers
	prologue []work
	stages   []*stage
}

// Run feeds the inputs, evaluates the graph and makes its writes. It allocates nothing.
func (p *Plan) Run() {
	for _, call := range p.prologue {
		call(p.workers.spaces[0])
	}
	for _, s := range p.stages {
		p.workers.run(s)
	}
}

// Compile plans what the writes of g need, and nothing else.
func (m *Machine) Compile(g *Graph, feeds ...Feed) *Plan {
	s := newSchedule(g)
	values := m.layOut(s)
	p := &Plan{workers: m.workers}
	for _, step := range s.order {
		if step.stage == prologue {
			p.prologue = append(p.prologue, bind(step.node, values, 0, 1, 1))
		}
	}
	for i := range s.stages() {
		batched, others := s.chains(i)
		var tasks []*task
		if len(batched)+len(feeds) > 0 {
			tasks = m.splitBatch(batched, values, feeds)
		}
		for _, chain := range others {
			tasks = append(tasks, m.splitRows(chain, values)...)
		}
		p.stages = append(p.stages, newStage(tasks, m.workers.count))
		feeds = nil
	}
	return p
}

func (m *Machine) splitBatch(chain []*Node, values map[*Node]kernel.Matrix, feeds []Feed) []*task {
	threads := max(1, min(m.workers.count, m.batch/fewestSamples))
	tasks := make([]*task, threads*ceilDiv(m.batch, threads*blockSamples))
	// Edges are even, so that no pair of bfloat16 rows is split.
	edge := func(i int) int { return min(2*ceilDiv(m.batch*i, 2*len(tasks)), m.batch) }
	for i := range tasks {
		lo, hi := edge(i), edge(i+1)
		tasks[i] = newTask(chain, values, lo, hi, m.batch)
		for j := len(feeds) - 1; j >= 0; j-- {
			tasks[i].calls = append([]work{func(*kernel.Workspace) { feeds[j](lo, hi) }}, tasks[i].calls...)
		}
	}
	return tasks
}

func (m *Machine) splitRows(chain []*Node, values map[*Node]kernel.Matrix) []*task {
	rows, widest := chain[0].Shape.Rows, 1
	for _, n := range chain {
		widest = max(widest, n.Shape.Cols)
	}
	even := ceilDiv(rows, m.workers.count*ceilDiv(rows, m.workers.count*mostRows))
	chunk := lineRows * ceilDiv(max(even, fewestRows, ceilDiv(chunkValues, widest)), lineRows)
	var tasks []*task
	for lo := 0; lo < rows; lo += chunk {
		tasks = append(tasks, newTask(chain, values, lo, min(lo+chunk, rows), rows))
	}
	return tasks
}

// newTask runs a chain on the share of its rows from lo/of up to hi/of.
func newTask(chain []*Node, values map[*Node]kernel.Matrix, lo, hi, of int) *task {
	t := &task{cost: 1}
	for _, n := range chain {
		t.calls = append(t.calls, bind(n, values, lo, hi, of))
		t.cost += n.Shape.Rows / of * (hi - lo) * n.Shape.Cols
	}
	return t
}

func bind(n *Node, values map[*Node]kernel.Matrix, lo, hi, of int) work {
	share := func(m kernel.Matrix) kernel.Matrix { return m.Slice(m.Rows/of*lo, m.Rows/of*hi) }
	call := &Call{Out: share(values[n]), First: n.Shape.Rows / of * lo}
	for _, input := range n.Inputs {
		value := values[input]
		if n.linesUp(input) {
			value = share(value)
		}
		call.In = append(call.In, value)
	}
	run, written := n.Op.Run, n.Variable
	return func(space *kernel.Workspace) {
		call.Work = space
		if run(call); written != nil {
			written.refresh(call.First, call.First+call.Out.Rows)
		}
	}
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
