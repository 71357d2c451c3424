package sweep

import (
	"slices"
	"sync"
	"sync/atomic"

	"sactrain/agent"
	"sactrain/datasets"
	"sactrain/datasets/audit"
)

// shared is a value that its first user makes and its last one lets go.
type shared[T any] struct {
	users atomic.Int64
	once  sync.Once
	made  atomic.Bool
	value T
	err   error
}

func (s *shared[T]) get(create func() (T, error)) (T, error) {
	s.once.Do(func() {
		s.value, s.err = create()
		s.made.Store(true)
	})
	return s.value, s.err
}

// leave hands the value to its last user, and the zero value to the others.
func (s *shared[T]) leave() (last T) {
	if s.users.Add(-1) == 0 {
		last, s.value = s.value, last
	}
	return last
}

func join[T any](all map[string]*shared[T], key string) *shared[T] {
	if all[key] == nil {
		all[key] = &shared[T]{}
	}
	all[key].users.Add(1)
	return all[key]
}

// loaded is a dataset with what every run on it records.
type loaded struct {
	data        *datasets.Dataset
	fingerprint string
	audit       func() *audit.Report
}

// item is a task in the queue.
type item struct {
	Task
	source   *shared[*loaded]
	behavior *shared[*agent.Behavior]
	// busy is set once another process has been found working on it.
	busy bool
}

func (it *item) release() {
	it.behavior.leave()
	if last := it.source.leave(); last != nil {
		_ = last.data.Close()
	}
}

// queue hands tasks to the workers of one process.
type queue struct {
	mutex            sync.Mutex
	waiting, running []*item
}

func newQueue(tasks []Task) *queue {
	q := &queue{}
	sources, behaviors := map[string]*shared[*loaded]{}, map[string]*shared[*agent.Behavior]{}
	for _, task := range tasks {
		q.waiting = append(q.waiting, &item{Task: task, source: join(sources, task.Cell.Source), behavior: join(behaviors, task.behaviorKey())})
	}
	return q
}

// next returns a task, or nil at the end, and the number that are running or still to run.
// It passes over tasks that would only wait for another's behaviour fit.
func (q *queue) next() (it *item, left int) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if len(q.waiting) == 0 {
		return nil, 0
	}
	i := max(0, slices.IndexFunc(q.waiting, q.canStart))
	it = q.waiting[i]
	q.waiting, q.running = slices.Delete(q.waiting, i, i+1), append(q.running, it)
	return it, len(q.waiting) + len(q.running)
}

func (q *queue) canStart(it *item) bool {
	return !it.config.NeedsBehavior() || it.behavior.made.Load() ||
		!slices.ContainsFunc(q.running, func(other *item) bool { return other.behavior == it.behavior && other.config.NeedsBehavior() })
}

// done takes a task back, to go to the end of the queue if again is set.
func (q *queue) done(it *item, again bool) {
	if !again {
		it.release()
	}
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.running = slices.DeleteFunc(q.running, func(other *item) bool { return other == it })
	if again {
		q.waiting = append(q.waiting, it)
	}
}
