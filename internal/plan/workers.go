package plan

import (
	"sync/atomic"
	"time"

	"sactrain/internal/kernel"
)

const (
	// spinTime is how long a thread polls before it sleeps. It covers
	// the usual wait at a barrier, which is far shorter than waking a thread.
	spinTime = 100 * time.Microsecond
	// After selfishTime, it polls only while no other thread wants its core.
	selfishTime = 5 * time.Microsecond
)

type cacheLine [64]byte

// work is a call, given the workspace of the thread that makes it.
type work func(*kernel.Workspace)

type task struct {
	calls []work
	cost  int
	// round is the last round of its stage in which the task was claimed.
	round atomic.Uint64
	_     cacheLine
}

// stage is a set of tasks that may run in any order, on any threads.
type stage struct {
	// queues has every task for each thread: its own share first, so that it meets the
	// same rows every round, then the others' from the back, to help a thread that is late.
	queues  [][]*task
	round   atomic.Uint64
	_       cacheLine
	pending atomic.Int64
}

func newStage(tasks []*task, threads int) *stage {
	total := 0
	for _, t := range tasks {
		total += t.cost
	}
	shares, before := make([][]*task, threads), 0
	for _, t := range tasks {
		owner := (before + t.cost/2) * threads / total
		shares[owner] = append(shares[owner], t)
		before += t.cost
	}
	s := &stage{queues: make([][]*task, threads)}
	for thread := range threads {
		s.queues[thread] = append(s.queues[thread], shares[thread]...)
		for offset := 1; offset < threads; offset++ {
			other := shares[(thread+offset)%threads]
			for i := len(other) - 1; i >= 0; i-- {
				s.queues[thread] = append(s.queues[thread], other[i])
			}
		}
	}
	return s
}

// work runs the unclaimed tasks, and reports whether that finished the stage.
func (s *stage) work(thread int, space *kernel.Workspace) bool {
	round, done := s.round.Load(), int64(0)
	for _, t := range s.queues[thread] {
		if t.round.Load() == round-1 && t.round.CompareAndSwap(round-1, round) {
			for _, call := range t.calls {
				call(space)
			}
			done++
		}
	}
	return done > 0 && s.pending.Add(-done) == 0
}

// workers are the caller, as thread 0, and its helper goroutines. The caller waits
// for tasks and never for threads, so a helper that has lost its core costs little.
type workers struct {
	count   int
	current atomic.Pointer[stage]
	bells   []*bell
	spaces  []*kernel.Workspace
}

func startWorkers(count int) *workers {
	w := &workers{count: count}
	for range count {
		w.bells = append(w.bells, &bell{wake: make(chan struct{}, 1)})
		w.spaces = append(w.spaces, kernel.NewWorkspace())
	}
	for thread := 1; thread < count; thread++ {
		go w.help(thread)
	}
	return w
}

func (w *workers) help(thread int) {
	for {
		w.bells[thread].wait()
		s := w.current.Load()
		if s == nil {
			return
		}
		if s.work(thread, w.spaces[thread]) {
			w.bells[0].ring()
		}
	}
}

func (w *workers) run(s *stage) {
	tasks := len(s.queues[0])
	if tasks == 0 {
		return
	}
	s.pending.Store(int64(tasks))
	s.round.Add(1)
	w.announce(s)
	if !s.work(0, w.spaces[0]) {
		w.bells[0].wait()
	}
}

func (w *workers) stop() { w.announce(nil) }

func (w *workers) announce(s *stage) {
	w.current.Store(s)
	for _, b := range w.bells[1:] {
		b.ring()
	}
}

// bell wakes one waiting thread. Rings that come before the wait count as one.
type bell struct {
	state atomic.Int32
	wake  chan struct{}
	_     cacheLine
}

const (
	quiet = iota
	rung
	asleep
)

func (b *bell) ring() {
	if b.state.Swap(rung) == asleep {
		b.wake <- struct{}{}
	}
}

func (b *bell) wait() {
	for start := time.Now(); b.state.Load() != rung; {
		switch waited := time.Since(start); {
		case waited > spinTime && b.state.CompareAndSwap(quiet, asleep):
			<-b.wake
		case waited > selfishTime:
			yield()
		}
	}
	b.state.Store(quiet)
}
