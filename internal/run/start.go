package run

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"sactrain/agent"
	"sactrain/datasets"
	"sactrain/datasets/audit"
	"sactrain/envs"
	"sactrain/internal/atomicfile"
	"sactrain/internal/fault"
	"sactrain/internal/kernel"
	"sactrain/internal/settings"
	"sactrain/internal/tensorfile"
	"sactrain/replay"
)

// Job is a run to make or to go on with.
type Job struct {
	Config Config
	// Data is the log, read from Paths with Config.Reading. It is only read, so jobs may share it.
	Data   *datasets.Dataset
	Paths  []string
	Folder Folder
	// Resume goes on from the folder's newest sound checkpoint, or from the start if it has none.
	Resume bool
	// Log gets progress and notes.
	Log io.Writer
	// Audit, unless nil, is that of Data, and saves making it again.
	Audit *audit.Report
	// SpareMegabytes is that of agent.Options.
	SpareMegabytes int
	// Behavior, unless nil, supplies the behaviour model by calling fit or by remembering its result.
	Behavior func(fit func() (*agent.Behavior, error)) (*agent.Behavior, error)
}

// trainer is a job under way.
type trainer struct {
	Job
	start     time.Time
	buffer    *replay.Buffer
	simulator Simulator
	spec      envs.Spec
	agent     *agent.Agent
}

// Train runs a job to its last step. When ctx ends it saves a checkpoint and returns an error that wraps ctx's.
func Train(ctx context.Context, job Job) (Result, error) {
	t := &trainer{Job: job, start: time.Now()}
	if err := t.prepare(ctx); err != nil {
		return Result{}, err
	}
	unlock, err := t.Folder.lock()
	if err != nil {
		return Result{}, err
	}
	defer unlock()
	if err := t.claimFolder(); err != nil {
		return Result{}, err
	}
	if err := t.startAgent(ctx); err != nil {
		return Result{}, err
	}
	defer t.agent.Close()
	return t.loop(ctx)
}

// prepare makes every check that needs no folder, so that a mistake leaves none behind.
func (t *trainer) prepare(ctx context.Context) error {
	if err := errors.Join(t.Folder.CheckUsable(t.Resume), fault.Input(t.Data.Source.Ambiguous)); err != nil {
		return err
	}
	train, _, err := t.Config.Split(t.Data)
	if err != nil {
		return err
	}
	if t.buffer, err = replay.New(train, t.Config.Options); err != nil {
		return fault.Input(err)
	}
	if err := t.Config.CheckFor(t.buffer); err != nil {
		return fault.Input(err)
	}
	t.Config = t.Config.withSteps(t.buffer.Len())
	if t.Config.Env != "" {
		t.simulator = Simulator{t.Config.Env, t.Config.Python, t.Config.RescaleActions, t.Config.Threads}
		t.spec, err = t.simulator.check(ctx, t.buffer.Spaces())
	}
	return err
}

// claimFolder records a new run, or verifies that a resumed one is the same run.
func (t *trainer) claimFolder() error {
	f := t.Folder
	if err := f.CheckUsable(t.Resume); err != nil { // again, now that no other process can change it
		return err
	}
	var fingerprint string
	if t.buffer.Data() == t.Data {
		fingerprint = t.buffer.Fingerprint()
	} else {
		fingerprint = t.Data.Fingerprint()
	}
	var err error
	if f.has(recordFile) {
		err = t.checkUnchanged(fingerprint)
	} else {
		err = t.writeRecord(fingerprint)
	}
	if err != nil {
		return err
	}
	atomicfile.RemoveLeftovers(string(f))
	atomicfile.RemoveLeftovers(f.path(checkpointsDir))
	config, err := settings.Encode(&t.Config)
	if err != nil {
		return err
	}
	return errors.Join(atomicfile.WriteBytes(f.path(configFile), config), os.MkdirAll(f.path(checkpointsDir), 0o777))
}

func (t *trainer) writeRecord(fingerprint string) error {
	report := t.Audit
	if report == nil {
		report = audit.Of(t.Data)
	}
	for _, finding := range report.Findings {
		fmt.Fprintln(t.Log, "Note:", finding.Message)
	}
	if breaks := t.buffer.Breaks(); breaks > 0 {
		fmt.Fprintf(t.Log, "Note: %d rows do not start at the next observation of the row before, "+
			"so no history or n-step sum crosses them. If they do follow on, pass --next-observation none.\n", breaks)
	}
	return t.Folder.writeJSON(recordFile, Record{folderVersion, t.Paths, fingerprint, *report})
}

func (t *trainer) checkUnchanged(fingerprint string) error {
	record, err := t.Folder.Record()
	if err != nil {
		return err
	}
	assignments, err := t.Folder.Settings()
	if err != nil {
		return err
	}
	var changes []string
	if assignments != nil {
		stored, err := Resolve(assignments)
		if err != nil {
			return err
		}
		for _, change := range lockedChanges(stored, t.Config) {
			changes = append(changes, change.String())
		}
	}
	if record.Fingerprint != fingerprint {
		changes = append(changes, fmt.Sprintf("the data was %s (%d steps, fingerprint %.12s) and is now %s (%d steps, fingerprint %.12s)",
			strings.Join(record.Data, " "), record.Audit.Steps, record.Fingerprint, strings.Join(t.Paths, " "), t.Data.Steps(), fingerprint))
	}
	if len(changes) > 0 {
		return fault.Inputf("cannot resume %s: %s. Only steps and threads may change; for anything else, start a run with another --out",
			t.Folder, strings.Join(changes, "; "))
	}
	if saved := t.Folder.Checkpoints(); len(saved) > 0 && saved[len(saved)-1].Step > t.Config.Steps {
		return fault.Inputf("cannot resume %s to step %d: it is already at step %d. Raise --steps, or use an earlier checkpoint's file",
			t.Folder, t.Config.Steps, saved[len(saved)-1].Step)
	}
	return nil
}

func (t *trainer) startAgent(ctx context.Context) (err error) {
	config, options := t.Config.Learning, agent.Options{Threads: t.Config.Threads, SpareMegabytes: t.SpareMegabytes}
	fmt.Fprintf(t.Log, "Training %s on %d transitions for %d steps (%s kernels), into %s.\n",
		config.Algo, t.buffer.Len(), t.Config.Steps, kernel.Name(), t.Folder)
	if config.Precision == "bf16" && !kernel.HasBFloat() {
		fmt.Fprintln(t.Log, "Note: bf16 needs a CPU with AVX-512 BF16, so this run uses float32.")
	}
	for saved := t.Folder.Checkpoints(); len(saved) > 0; saved = saved[:len(saved)-1] {
		t.agent, err = agent.Resume(saved[len(saved)-1].Path, config, t.buffer, options)
		if err == nil {
			fmt.Fprintf(t.Log, "Resuming from step %d.\n", t.agent.Step())
			return nil
		}
		if !errors.Is(err, tensorfile.ErrDamaged) {
			return fault.Input(err)
		}
		fmt.Fprintf(t.Log, "Note: %s is damaged, so the run goes on from before it.\n", saved[len(saved)-1].Path)
	}
	if config.NeedsBehavior() {
		if options.Behavior, err = t.fitBehavior(ctx); err != nil {
			return err
		}
	}
	t.agent, err = agent.New(ctx, config, t.buffer, options)
	return err
}

func (t *trainer) fitBehavior(ctx context.Context) (behavior *agent.Behavior, err error) {
	bar := newProgress(t.Log, "Behaviour model", 0, t.Config.BehaviorSteps)
	defer bar.clear()
	fit := func() (*agent.Behavior, error) {
		return agent.FitBehavior(ctx, t.Config.Learning, t.buffer, agent.Options{Threads: t.Config.Threads, Progress: bar.show})
	}
	if t.Behavior != nil {
		behavior, err = t.Behavior(fit)
	} else {
		behavior, err = fit()
	}
	if ctx.Err() != nil {
		return nil, t.stopped(ctx, "before the first step")
	}
	if err == nil {
		bar.note("Behaviour model: %v.", behavior)
	}
	return behavior, err
}
