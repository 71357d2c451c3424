package policy

import (
	"fmt"
	"math/rand/v2"

	"sactrain/internal/kernel"
)

// batchRows is the number of rows that go through the network together, which keeps them in the cache.
const batchRows = 48

// Batch acts on many unrelated rows at once, and remembers nothing. It is for one goroutine. Acting allocates nothing.
type Batch struct{ actor }

// NewBatch returns the working memory for batches of any size.
func (p *Policy) NewBatch() *Batch { return &Batch{p.newActor(batchRows)} }

// RowSize is the width of one row of a Batch, or of an exported model's input. A row is an observation
// or, for a policy with history, a window of them, oldest first, in physical units. With PastActions
// each is followed by the whole action that led to it, which is ActionCenter at an episode's start.
func (s *Spaces) RowSize() int {
	if s.PastActions {
		return s.History * (len(s.ObservationNames) + len(s.ActionNames))
	}
	return s.History * len(s.ObservationNames)
}

// Act writes a deterministic action, within bounds, for each of the rows, which lie
// one after another and are RowSize wide. After an error, actions is as it was.
func (b *Batch) Act(rows, actions []float32) error { return b.Sample(nil, rows, actions) }

// Sample is Act with the actions drawn from the policy's distribution.
// A nil random, or a policy that is not Stochastic, gives the deterministic actions.
func (b *Batch) Sample(random *rand.Rand, rows, actions []float32) error {
	d := b.spaces
	width, size, frameSize := d.RowSize(), len(d.ActionNames), d.FrameSize()
	if len(rows)%width != 0 || len(actions) != len(rows)/width*size {
		return fmt.Errorf("the policy maps rows of %d values to %d actions each, not %d values to %d", width, size, len(rows), len(actions))
	}
	if at := firstNonFinite(rows); at >= 0 {
		return fmt.Errorf("value %d of row %d, counting from 0, is %g, but must be finite", at%width, at/width, rows[at])
	}
	for len(rows) > 0 {
		count := min(batchRows, len(rows)/width)
		for i := range count * d.History {
			b.scaleFrame(b.inputs[i*frameSize:][:frameSize], rows[:len(d.ObservationNames)], rows[len(d.ObservationNames):])
			rows = rows[width/d.History:]
		}
		b.choose(random, kernel.View(b.inputs, count, d.History*frameSize), actions)
		actions = actions[count*size:]
	}
	return nil
}
