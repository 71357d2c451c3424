package replay

import (
	"sactrain/datasets"
	"sactrain/internal/keyed"
)

// Batch is row-major storage for scaled transitions. Only Observation and Action
// are required; Reward, Discount and NextObservation go together, as do the last two.
type Batch struct {
	Observation, Action []float32
	// Reward sums up to n discounted rewards. Discount weighs the value of
	// NextObservation: γ to the number of them, or 0 after a terminal.
	Reward, Discount, NextObservation []float32
	// NextAction is the action logged at NextObservation. HasNextAction is 0 where there is none, else 1.
	NextAction, HasNextAction []float32
	// Opening, unless nil, is 1 for the first 20 steps after a true start, else 0.
	Opening []float32
	// Transition, unless nil, gets the number of each row's transition.
	Transition []int
}

const openingSteps = 20

// Sampler draws batches uniformly, with replacement.
type Sampler struct {
	buffer *Buffer
	key    keyed.Key
}

// Sampler returns the named stream of batches for a seed.
func (b *Buffer) Sampler(seed uint64, stream string) Sampler {
	return Sampler{b, keyed.New(seed, stream)}
}

// Fill writes rows lo up to hi of the batch for a step. A row is a function of
// the seed, the stream, the step and the row's number.
func (s Sampler) Fill(batch *Batch, step, lo, hi int) {
	key := s.key.At(step)
	s.buffer.Gather(batch, lo, hi, func(row int) int { return key.At(row).Below(s.buffer.Len()) })
}

// position is a row of the dataset, and the run that holds it.
type position struct {
	run datasets.Episode
	row int
}

// Gather writes rows lo up to hi of the batch, each with the transition that pick names for it.
func (b *Buffer) Gather(batch *Batch, lo, hi int, pick func(row int) int) {
	var group [32]position
	var picked [len(group)]int
	for ; lo < hi; lo += len(group) {
		positions := group[:min(len(group), hi-lo)]
		// Picks may miss the cache, and overlap only in a loop of their own.
		for i := range positions {
			picked[i] = pick(lo + i)
		}
		if batch.Transition != nil {
			copy(batch.Transition[lo:], picked[:len(positions)])
		}
		for i := range positions {
			positions[i] = b.locate(picked[i])
		}
		b.touch(batch, lo, positions)
		for i, p := range positions {
			b.fill(batch, lo+i, p)
		}
	}
}

// locate is a binary search without branches, which random picks would mispredict.
func (b *Buffer) locate(transition int) position {
	i := 0
	for span := len(b.runs); span > 1; span -= span / 2 {
		i += span / 2 & ((b.before[i+span/2] - transition - 1) >> 63)
	}
	return position{b.runs[i], b.runs[i].Start + transition - b.before[i]}
}

// touch reads the ends of each row in one tight loop, so that a large dataset's
// cache misses overlap. The sum is stored only to keep the reads; fill overwrites it.
func (b *Buffer) touch(batch *Batch, first int, positions []position) {
	d, size, actions := b.data, b.data.ObservationSize(), b.data.ActionSize()
	next, ahead := d.NextObservations, b.options.NStep-1
	if next == nil {
		next, ahead = d.Observations, b.options.NStep
	}
	// A masked vector load fetches the cache lines of its unused lanes too.
	reach, last := (size+15)&^15-1, len(next)-1
	var sum float32
	for _, p := range positions {
		now, later := p.row*size, min((p.row+ahead)*size, last)
		sum += d.Observations[now] + d.Observations[min(now+reach, last)] + next[later] + next[min(later+reach, last)] +
			d.Actions[p.row*actions] + d.Rewards[p.row]
	}
	batch.Observation[first*b.inputSize] = sum
}

func (b *Buffer) fill(batch *Batch, i int, p position) {
	b.window(batch.Observation[i*b.inputSize:][:b.inputSize], p.run, p.row, b.data.Observation(p.row))
	b.spaces.ScaleAction(batch.Action[i*b.freeActions:], b.data.Action(p.row))
	if batch.Opening != nil {
		if batch.Opening[i] = 0; p.row-p.run.Start < openingSteps && !p.run.Midway {
			batch.Opening[i] = 1
		}
	}
	if batch.Reward == nil {
		return
	}
	end := p.run.Start + p.run.Steps
	next, reward, discount := p.row, 0.0, 1.0
	for ; next < min(p.row+b.options.NStep, p.run.Start+b.data.Usable(p.run)); next++ {
		reward += discount * float64(b.data.Rewards[next])
		discount *= b.options.Gamma
	}
	if next == end && p.run.Terminal {
		discount = 0
	}
	batch.Reward[i], batch.Discount[i] = b.rewards.apply(reward, discount), float32(discount)
	b.window(batch.NextObservation[i*b.inputSize:][:b.inputSize], p.run, next, b.after(next-1, end))
	if batch.NextAction != nil {
		b.spaces.ScaleAction(batch.NextAction[i*b.freeActions:], b.data.Action(min(next, end-1)))
		if batch.HasNextAction[i] = 0; next < end && b.follows(next) {
			batch.HasNextAction[i] = 1
		}
	}
}

// after is the observation that a row leads to. A terminal with none stored gets its own, which counts for nothing.
func (b *Buffer) after(row, end int) []float32 {
	if b.data.NextObservations != nil {
		return b.storedNext(row)
	}
	return b.data.Observation(min(row+1, end-1))
}

// window writes the network's input at row last, whose observation is given since it may lie past the run's end.
func (b *Buffer) window(dst []float32, run datasets.Episode, last int, newest []float32) {
	size := b.data.ObservationSize()
	for row := last - b.spaces.History + 1; row <= last; row++ {
		observation := newest
		if row < last {
			observation = b.data.Observation(max(row, run.Start))
		}
		b.spaces.ScaleObservation(dst, observation)
		if dst = dst[size:]; !b.spaces.PastActions {
			continue
		}
		if row > run.Start {
			b.spaces.ScaleAction(dst, b.data.Action(row-1))
		} else {
			clear(dst[:b.freeActions])
		}
		dst = dst[b.freeActions:]
	}
}
