package agent

import (
	"context"
	"fmt"
	"math"

	"sactrain/internal/fault"
	"sactrain/nets"
	"sactrain/policy"
	"sactrain/replay"
)

// Behavior is a model of the policy that made a log. It never changes, so agents may share it.
type Behavior struct {
	// LogLikelihood is that of held-out actions, scaled to [−1, 1], in nats per action dimension.
	LogLikelihood float64
	// Steps is the number of updates that gave the best likelihood.
	Steps  int
	layers []policy.Layer
}

func (b *Behavior) String() string {
	return fmt.Sprintf("held-out log-likelihood %.3f nats per action dimension after %d updates", b.LogLikelihood, b.Steps)
}

// NeedsBehavior reports whether the algorithm uses a behaviour model.
func (c Config) NeedsBehavior() bool { return c.KL != "off" }

// BehaviorKey is equal for configs that fit the same behaviour model to the same data.
func (c Config) BehaviorKey() string {
	return fmt.Sprintf("%#v", c.forBehavior())
}

// forBehavior keeps only the settings that the fit reads.
func (c Config) forBehavior() Config {
	return Config{
		Seed: c.Seed, Hidden: c.Hidden, Activation: c.Activation, Batch: 256,
		Options:       replay.Options{History: c.History, PastActions: c.PastActions},
		BehaviorSteps: c.BehaviorSteps, BehaviorRate: c.BehaviorRate,
	}
}

const (
	behaviorHeldOut = 0.1
	checkEvery      = 250
	checkBatches    = 16
	// patience is the number of checks without a gain of leastGain that ends the fit.
	patience  = 6
	leastGain = 0.002
	// averaging smooths the noise of a constant learning rate out of the weights.
	averaging = 0.01
)

// FitBehavior fits a tanh-Gaussian to the logged actions by maximum likelihood,
// and keeps the weights that best explain held-out rows.
func FitBehavior(ctx context.Context, config Config, buffer *replay.Buffer, options Options) (*Behavior, error) {
	config = config.forBehavior()
	train, held := splitForBehavior(buffer)
	inputs, actions := buffer.Spaces().InputSize(), buffer.Spaces().FreeActions()
	logLikelihood := func(model *nets.MLP, b batch) nets.Node {
		return nets.Mean(nets.NewTanhGaussian(model.Apply(b.Observation)).LogProb(b.Action))
	}

	fit := newParts(config, options.threads(), inputs, actions)
	defer fit.program.Close()
	fit.storage.Reward = nil
	fit.sampleFrom(train, "behavior")
	model := fit.newMLP("behavior", inputs, 2*actions, false)
	average, adam := fit.program.Clone("average", model), fit.newAdam(config.BehaviorRate, model.Parameters())
	fit.phase(1, func(g *nets.Graph, b batch) {
		g.Minimize(nets.Scale(logLikelihood(model, b), -1), adam)
		g.Follow(average.Parameters(), model.Parameters(), averaging)
	})

	check := newParts(config, options.threads(), inputs, actions)
	defer check.program.Close()
	check.storage.Reward = nil
	check.sampleFrom(held, "behavior_check")
	check.phase(1, func(g *nets.Graph, b batch) { g.Report("log_likelihood", logLikelihood(average, b)) })

	best, stale, mark := &Behavior{LogLikelihood: math.Inf(-1)}, 0, math.Inf(-1)
	for fit.program.Step < config.BehaviorSteps && stale < patience {
		for range min(checkEvery, config.BehaviorSteps-fit.program.Step) {
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
			fit.program.Run()
		}
		score := 0.0
		for check.program.Step = 0; check.program.Step < checkBatches; {
			check.program.Run()
			score += float64(check.program.Metrics()[0].Value.Data[0]) / float64(checkBatches*actions)
		}
		if score > best.LogLikelihood {
			best = &Behavior{score, fit.program.Step, average.Layers()}
		}
		if stale++; score > mark+leastGain {
			stale, mark = 0, score
		}
		options.progress(fit.program.Step)
	}
	if best.layers == nil {
		return nil, fault.Divergedf("the behaviour model's likelihood is not finite. Try a lower --behavior-rate")
	}
	return best, nil
}

// splitForBehavior holds out whole episodes, or the end of a log with few of them. A log too small for either is used twice.
func splitForBehavior(buffer *replay.Buffer) (train, held *replay.Buffer) {
	by := "episode"
	if len(buffer.Data().Episodes) < 2/behaviorHeldOut {
		by = "time"
	}
	trainData, heldData, err := buffer.Data().Split(behaviorHeldOut, by)
	if err != nil || trainData.Transitions() == 0 || heldData.Transitions() < 20 {
		return buffer, buffer
	}
	return buffer.With(trainData), buffer.With(heldData)
}
