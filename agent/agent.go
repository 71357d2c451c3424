// Package agent learns a policy from a log with Soft Actor-Critic and its relatives:
//
//	config, _ := agent.Defaults(agent.DefaultAlgo)
//	buffer, err := replay.New(data, config.Options)
//	a, err := agent.New(ctx, config, buffer, agent.Options{})
//	defer a.Close()
//	for a.Step() < 20_000 && err == nil {
//		err = a.Update()
//	}
//	p, err := a.Policy()
//
// The same config and data give the same bits on one instruction set, on any number of threads.
package agent

import (
	"cmp"
	"context"
	"iter"
	"runtime"

	"sactrain/policy"
	"sactrain/replay"
)

// Options are the choices that do not change what is learned.
type Options struct {
	// Threads is the most threads to use; 0 means every core that the process may use.
	Threads int
	// Behavior, unless nil, saves fitting one again. It must come from the same data and Config.BehaviorKey.
	Behavior *Behavior
	// SpareMegabytes is the most memory to spend on making updates faster; 0 means 128.
	SpareMegabytes int
	// Progress, unless nil, is told now and then how many updates the behaviour model has had.
	Progress func(steps int)
}

func (o Options) threads() int {
	if o.Threads > 0 {
		return min(o.Threads, runtime.GOMAXPROCS(0))
	}
	return runtime.GOMAXPROCS(0)
}

func (o Options) progress(steps int) {
	if o.Progress != nil {
		o.Progress(steps)
	}
}

// Agent is a training run in memory. It is for one goroutine.
type Agent struct {
	parts  *parts
	buffer *replay.Buffer
}

// New returns an agent at step 0, first fitting a behaviour model if the algorithm needs one. Close it when done.
func New(ctx context.Context, config Config, buffer *replay.Buffer, options Options) (*Agent, error) {
	if err := config.CheckFor(buffer); err != nil {
		return nil, err
	}
	if config.NeedsBehavior() && options.Behavior == nil {
		var err error
		if options.Behavior, err = FitBehavior(ctx, config, buffer, options); err != nil {
			return nil, err
		}
	}
	a := build(config, buffer, options)
	a.parts.fillRecall(buffer, options.threads())
	return a, nil
}

func build(config Config, buffer *replay.Buffer, options Options) *Agent {
	spaces := buffer.Spaces()
	p := newParts(config, options.threads(), spaces.InputSize(), spaces.FreeActions())
	p.rewards, p.behavior = buffer.Rewards(), options.Behavior
	p.transitions, p.spareBytes = buffer.Len(), cmp.Or(options.SpareMegabytes, defaultSpareMegabytes)<<20
	p.sampleFrom(buffer, "batch")
	p.build()
	return &Agent{p, buffer}
}

// Close stops the agent's threads.
func (a *Agent) Close() { a.parts.program.Close() }

// Step is the number of updates made so far.
func (a *Agent) Step() int { return a.parts.program.Step }

// Update takes one gradient step on every network, without allocating. An error means that training has diverged.
func (a *Agent) Update() error {
	a.parts.update()
	return a.checkMetrics()
}

// Metrics yields the losses and other measures of the last update, always in the same order.
func (a *Agent) Metrics() iter.Seq2[string, float64] {
	return func(yield func(string, float64) bool) {
		for _, metric := range a.parts.program.Metrics() {
			if !yield(metric.Name, float64(metric.Value.Data[0])) {
				return
			}
		}
	}
}

// Policy is a copy of the actor as it is now. An error means that training has diverged.
func (a *Agent) Policy() (*policy.Policy, error) {
	if err := a.checkState(); err != nil {
		return nil, err
	}
	return policy.New(policy.Description{
		Spaces: *a.buffer.Spaces(), Activation: a.parts.actor.Activation, Gamma: a.parts.Gamma, Layers: cmp.Or(a.parts.averaged, a.parts.actor).Layers(),
	})
}
