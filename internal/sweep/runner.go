package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"sactrain/agent"
	"sactrain/datasets/audit"
	"sactrain/internal/fault"
	"sactrain/internal/logs"
	"sactrain/internal/run"
)

// busyPause spaces the attempts at a trial that another process is running.
const busyPause = 250 * time.Millisecond

// Tally counts what became of the tasks of one Run.
type Tally struct {
	Trained  int `json:"trained"`
	Skipped  int `json:"skipped"`
	Diverged int `json:"diverged"`
	Failed   int `json:"failed"`
	// firstFailure decides the exit code.
	firstFailure error
}

func (t Tally) String() string {
	return fmt.Sprintf("Trials: %d trained, %d already done, %d diverged, %d failed.\n", t.Trained, t.Skipped, t.Diverged, t.Failed)
}

// Err is non-nil if a trial failed. Divergence is a result of the experiment, and no failure of the sweep.
func (t Tally) Err() error {
	if t.Failed == 0 {
		return nil
	}
	return fmt.Errorf("%d of the trials failed, and the same command will try them again. The first was %w", t.Failed, t.firstFailure)
}

type runner struct {
	folder      Folder
	queue       *queue
	jobs, total int

	mutex sync.Mutex // guards log and tally
	log   io.Writer
	tally Tally
	// noted holds the notes that trials have already given.
	noted sync.Map
}

// Run finishes the tasks, jobs of them at a time; 0 fills the cores. It waits for those that another
// process is running. When ctx ends, the running trials save a checkpoint.
func (f Folder) Run(ctx context.Context, tasks []Task, jobs int, log io.Writer) (Tally, error) {
	threads := 1
	for _, task := range tasks {
		threads = max(threads, task.config.Threads)
	}
	jobs = cmp.Or(jobs, max(1, runtime.GOMAXPROCS(0)/threads))
	r := &runner{folder: f, queue: newQueue(tasks), jobs: jobs, total: len(tasks), log: log}
	if err := os.MkdirAll(f.Path(locksDir), 0o777); err != nil {
		return Tally{}, err
	}
	workers, working := errgroup.WithContext(ctx)
	for range min(jobs, len(tasks)) {
		workers.Go(func() error { return r.work(working) })
	}
	err := workers.Wait()
	if err != nil && ctx.Err() != nil {
		err = errors.New("stopped. To go on from the saved checkpoints, run the same command again")
	}
	return r.tally, err
}

func (r *runner) work(ctx context.Context) error {
	for {
		it, left := r.queue.next()
		if it == nil {
			return nil
		}
		// The last few trials take the cores that no other needs.
		err := r.attempt(ctx, it, max(1, runtime.GOMAXPROCS(0)/min(r.jobs, left)))
		busy := errors.Is(err, run.ErrBusy)
		if busy {
			r.pause(it)
		}
		r.queue.done(it, busy)
		if err != nil && !busy {
			return err
		}
	}
}

func (r *runner) pause(it *item) {
	if it.busy {
		time.Sleep(busyPause)
	} else {
		it.busy = true
		r.note("Another process is running %v.", it.Task)
	}
}

// attempt runs a trial if it needs to, and records how it went. An error other than run.ErrBusy ends the sweep.
func (r *runner) attempt(ctx context.Context, it *item, threads int) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	source, err := it.source.get(func() (*loaded, error) { return r.load(it.Task) })
	if err != nil {
		r.count(it, &r.tally.Failed, "failed", err)
		return nil
	}
	name := runName(it.Trial, source.fingerprint)
	// The run has a lock of its own, but this one also covers looking the trial up and recording its failure.
	lock := flock.New(r.folder.Path(locksDir, name), flock.SetPermissions(0o666))
	if locked, err := lock.TryLock(); err != nil {
		return fmt.Errorf("cannot lock %s: %w. Put --out on a file system that has file locks", lock.Path(), err)
	} else if !locked {
		return run.ErrBusy
	}
	defer func() { _ = lock.Unlock() }()
	if o := r.folder.outcomeOn(it.Trial, source.fingerprint); o.Status == Diverged || o.Status == Finished && (!it.offline || o.Offline != nil) {
		r.count(it, &r.tally.Skipped, "", nil)
		return nil
	}
	_ = os.Remove(r.folder.failurePath(name))
	job := r.job(it, source, r.folder.run(name), threads)
	result, err := run.Train(ctx, job)
	if err == nil {
		err = scoreHindsight(ctx, job, result)
	}
	if err == nil && it.offline {
		err = scoreOffline(ctx, job, source.fingerprint)
	}
	if err != nil && (ctx.Err() != nil || errors.Is(err, run.ErrBusy)) {
		return err
	}
	return r.record(it, name, result, err)
}

func (r *runner) load(task Task) (*loaded, error) {
	data, err := logs.Load(task.Cell.Paths, task.config.Reading)
	if err != nil {
		return nil, errors.Join(fault.Input(err), r.folder.recordSource(task.Cell.Source, "", err))
	}
	source := &loaded{data, data.Fingerprint(), sync.OnceValue(func() *audit.Report { return audit.Of(data) })}
	r.note("Loaded %s: %d transitions, fingerprint %.12s.", task.Cell.Dataset, data.Transitions(), source.fingerprint)
	return source, r.folder.recordSource(task.Cell.Source, source.fingerprint, nil)
}

func (r *runner) job(it *item, source *loaded, folder run.Folder, threads int) run.Job {
	config := it.config
	config.Threads = cmp.Or(config.Threads, threads)
	if saved := folder.Checkpoints(); len(saved) > 0 {
		r.note("Resuming %v from step %d.", it.Task, saved[len(saved)-1].Step)
	}
	return run.Job{
		Config: config, Data: source.data, Audit: source.audit(), Paths: it.Cell.Paths, Folder: folder, Resume: true,
		Log: trialLog{r, it.Task},
		// Memory should not grow with the data for each trial that runs.
		SpareMegabytes: 16,
		Behavior: func(fit func() (*agent.Behavior, error)) (*agent.Behavior, error) {
			return it.behavior.get(func() (*agent.Behavior, error) {
				r.note("Fitting the behaviour model of %v.", it.Task)
				return fit()
			})
		},
	}
}

func (r *runner) record(it *item, name string, result run.Result, err error) error {
	if err == nil {
		text := fmt.Sprintf("trained in %.1f s", result.Seconds)
		if result.Score != nil {
			text += fmt.Sprintf(", mean return %.1f", result.Mean)
		}
		r.count(it, &r.tally.Trained, text, nil)
		return nil
	}
	status, counter := Failed, &r.tally.Failed
	if fault.IsDiverged(err) {
		status, counter = Diverged, &r.tally.Diverged
	}
	// The record should read the same wherever the folder is.
	message := strings.ReplaceAll(err.Error(), r.folder.Path(trialsDir), trialsDir)
	if err := writeJSON(r.folder.failurePath(name), Outcome{Status: status, Message: message}); err != nil {
		return err
	}
	r.count(it, counter, string(status), err)
	return nil
}

// count adds a task to one of the tally's counters, and logs it unless text is empty.
func (r *runner) count(it *item, counter *int, text string, err error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	t := &r.tally
	if *counter++; counter == &t.Failed && t.firstFailure == nil {
		t.firstFailure = fmt.Errorf("%v: %w", it.Task, err)
	}
	if err != nil {
		text += ": " + err.Error()
	}
	if text != "" {
		fmt.Fprintf(r.log, "[%d/%d] %v: %s\n", t.Trained+t.Skipped+t.Diverged+t.Failed, r.total, it.Task, text)
	}
}

func (r *runner) note(format string, args ...any) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	fmt.Fprintf(r.log, format+"\n", args...)
}

// trialLog drops a trial's progress lines, and passes on each note that no other trial on its dataset gave.
type trialLog struct {
	runner *runner
	task   Task
}

func (l trialLog) Write(line []byte) (int, error) {
	if note, ok := strings.CutPrefix(string(line), "Note: "); ok {
		if _, given := l.runner.noted.LoadOrStore(l.task.Cell.Source+note, true); !given {
			l.runner.note("Note from %v: %s", l.task, strings.TrimSpace(note))
		}
	}
	return len(line), nil
}
