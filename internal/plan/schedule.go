package plan

import (
	"slices"
)

// A schedule puts each op in the earliest stage it can run in. Stages are
// separated by barriers. Within one, ops whose rows line up form a chain that a
// thread runs from end to end on some of the rows, while they are in its cache.
type schedule struct {
	order []*step
	steps map[*Node]*step
	// readers and writer track the hazards on each variable.
	readers map[*Variable][]link
	writer  map[*Variable]*step
}

// prologue is the stage of single rows that need no batch. The caller runs it alone, with no barrier.
const prologue = -1

type step struct {
	node  *Node
	stage int
	// after lists what must finish first; parent leads to the representative of the step's chain.
	after  []link
	parent *step
}

type link struct {
	*step
	linesUp bool
}

func newSchedule(g *Graph) *schedule {
	s := &schedule{steps: map[*Node]*step{}, readers: map[*Variable][]link{}, writer: map[*Variable]*step{}}
	for _, write := range g.writes {
		s.addInputs(write)
	}
	for _, write := range g.writes {
		s.add(write)
	}
	return s
}

func (s *schedule) addInputs(n *Node) {
	for _, input := range n.Inputs {
		if input.stored() == nil && s.steps[input] == nil {
			s.addInputs(input)
			s.add(input)
		}
	}
}

func (s *schedule) add(n *Node) {
	this := &step{node: n}
	if n.Shape.Rows == 1 && !n.Shape.Batched && n.Variable == nil {
		this.stage = prologue
	}
	if n.Variable != nil {
		this.after = slices.Clone(s.readers[n.Variable])
		s.follow(this, n.Variable, true)
	}
	for _, input := range n.Inputs {
		v := input.stored()
		if v == nil {
			this.after = append(this.after, link{s.steps[input], n.linesUp(input)})
			continue
		}
		linesUp := n.linesUp(input) && input.Op == nil
		s.follow(this, v, linesUp)
		s.readers[v] = append(s.readers[v], link{this, linesUp})
		if v.Shape.Batched && !linesUp {
			this.stage = max(this.stage, 1) // inputs are fed during stage 0
		}
	}
	this.place()
	if n.Variable != nil {
		s.writer[n.Variable] = this
	}
	s.steps[n] = this
	s.order = append(s.order, this)
}

func (s *schedule) follow(this *step, v *Variable, linesUp bool) {
	if writer := s.writer[v]; writer != nil {
		this.after = append(this.after, link{writer, linesUp})
	}
}

// place chooses the step's stage, and joins it to the chains it continues.
func (s *step) place() {
	for _, earlier := range s.after {
		if earlier.linesUp || earlier.stage == prologue {
			s.stage = max(s.stage, earlier.stage)
		} else {
			s.stage = max(s.stage, earlier.stage+1)
		}
	}
	for _, earlier := range s.after {
		if other := earlier.chain(); earlier.stage == s.stage && other != s.chain() {
			s.chain().parent = other
		}
	}
}

func (s *step) chain() *step {
	for s.parent != nil {
		s = s.parent
	}
	return s
}

// chains groups the steps of a stage, each in running order. All batched steps form one chain.
func (s *schedule) chains(stage int) (batched []*Node, others [][]*Node) {
	index := map[*step]int{}
	for _, step := range s.order {
		switch {
		case step.stage != stage:
		case step.node.Shape.Batched:
			batched = append(batched, step.node)
		default:
			if _, ok := index[step.chain()]; !ok {
				index[step.chain()] = len(others)
				others = append(others, nil)
			}
			others[index[step.chain()]] = append(others[index[step.chain()]], step.node)
		}
	}
	return batched, others
}

func (s *schedule) stages() int {
	count := 1
	for _, step := range s.order {
		count = max(count, step.stage+1)
	}
	return count
}
