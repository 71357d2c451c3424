package nets

import (
	"slices"

	"sactrain/internal/kernel"
	"sactrain/internal/plan"
)

// Program is a set of networks and optimisers, and the phases that update them.
// Its results depend on the seed and the instruction set, but not on the number of threads.
type Program struct {
	// Step counts the runs so far. With State, it is all that a later run depends on.
	Step int
	// BFloat16 has the phases defined from now on multiply wide layers in bfloat16, with float32
	// weights and sums. It does nothing on a CPU without AVX-512 BF16, or for a batch of odd size.
	BFloat16 bool

	batch   int
	seed    uint64
	machine *plan.Machine
	state   []Variable
	metrics []Variable
	feeds   []plan.Feed
	phases  []phase
}

type phase struct {
	every      int
	plan       *plan.Plan
	optimizers []*Adam
}

// NewProgram returns an empty program for batches of the given size. Close it when done.
func NewProgram(batch, threads int, seed uint64) *Program {
	return &Program{batch: batch, seed: seed, machine: plan.NewMachine(batch, threads)}
}

// Close stops the program's threads.
func (p *Program) Close() { p.machine.Close() }

// Input adds a variable with a row for each sample of the batch.
func (p *Program) Input(name string, cols int) Variable {
	return plan.NewVariable(name, plan.Shape{Rows: p.batch, Cols: cols, Batched: true})
}

// Feed has fill called at the start of the next phase to be defined. It fills
// the inputs of samples lo up to hi, and is called for other samples on other threads.
func (p *Program) Feed(fill func(lo, hi int)) { p.feeds = append(p.feeds, fill) }

// NewState adds a variable of zeros, under a name of its own, to State.
func (p *Program) NewState(name string, rows, cols int) Variable {
	if slices.ContainsFunc(p.state, func(v Variable) bool { return v.Name == name }) {
		panic("nets: two variables are named " + name)
	}
	p.state = append(p.state, plan.NewVariable(name, plan.Shape{Rows: rows, Cols: cols}))
	return p.state[len(p.state)-1]
}

// State lists every parameter, optimiser moment and other lasting value.
func (p *Program) State() []Variable { return p.state }

// Metrics lists the 1×1 values that the phases report, as of their last run.
func (p *Program) Metrics() []Variable { return p.metrics }

// Phase adds a graph to run on every nth step, from the first, after the phases
// before it. All of a phase sees the parameters as they were when it began.
func (p *Program) Phase(every int, define func(g *Graph)) {
	g := &Graph{program: p}
	graph := plan.Build(func(graph *plan.Graph) {
		g.graph, graph.BFloat = graph, p.BFloat16 && kernel.HasBFloat() && p.batch%2 == 0
		define(g)
		g.finish()
	})
	p.phases = append(p.phases, phase{every, p.machine.Compile(graph, p.feeds...), g.optimizers})
	p.feeds = nil
}

// Run takes one step. It allocates nothing.
func (p *Program) Run() {
	for _, phase := range p.phases {
		if p.Step%phase.every == 0 {
			for _, optimizer := range phase.optimizers {
				optimizer.prepare(p.Step/phase.every + 1)
			}
			phase.plan.Run()
		}
	}
	p.Step++
}
