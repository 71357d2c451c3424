package agent

import (
	"context"
	"fmt"
	"math"
	"slices"

	"sactrain/internal/fault"
	"sactrain/internal/keyed"
	"sactrain/nets"
	"sactrain/policy"
	"sactrain/replay"
)

// Behavior is a model of the policy that made a log: a mixture of tanh-Gaussians.
// It never changes, so agents may share it.
type Behavior struct {
	Components int
	// LogLikelihood is that of a held-out action, scaled to [−1, 1], in nats.
	LogLikelihood float64
	// single is the fit with one component, from which actors start.
	layers, single []policy.Layer
}

func (b *Behavior) String() string {
	return fmt.Sprintf("%d-component mixture, with a held-out log-likelihood of %.2f nats an action", b.Components, b.LogLikelihood)
}

// NeedsBehavior reports whether the algorithm uses a behaviour model.
func (c Config) NeedsBehavior() bool { return c.KL != "off" || c.MMDWeight > 0 }

// BehaviorKey is equal for configs that fit the same behaviour model to the same data.
func (c Config) BehaviorKey() string { return fmt.Sprintf("%#v", c.forBehavior()) }

// forBehavior keeps only the settings that the fit reads.
func (c Config) forBehavior() Config {
	return Config{
		Seed: c.Seed, Hidden: c.Hidden, Activation: c.Activation, Batch: 256, BehaviorConfig: c.BehaviorConfig,
		Options: replay.Options{History: c.History, PastActions: c.PastActions, RawObservations: c.RawObservations},
	}
}

const (
	behaviorHeldOut = 0.1
	checkEvery      = 250
	checkBatches    = 16
	// patience is the number of checks without a gain of leastGain nats per dimension that ends a fit.
	patience  = 6
	leastGain = 0.002
	// averaging smooths the noise of a constant learning rate out of the weights.
	averaging = 0.01
	// trialSteps is how long a larger mixture has to show that it is worth its cost.
	trialSteps = 1500
)

// worthwhileGain is what a larger mixture must add to the log-likelihood of an action. Any
// mixture fits skew and tails a little better; two distinct modes in one column add about a nat.
func worthwhileGain(actions int) float64 { return 0.25 + 0.03*float64(actions) }

// FitBehavior fits the logged actions by maximum likelihood. The likelihood of
// held-out rows ends each fit, and says whether to double the number of components.
func FitBehavior(ctx context.Context, config Config, buffer *replay.Buffer, options Options) (*Behavior, error) {
	f := &behaviorFit{config: config.forBehavior(), options: options, spaces: buffer.Spaces()}
	f.train, f.held = splitForBehavior(buffer)
	best, err := f.fit(ctx, 1, nil, math.Inf(-1))
	if err != nil {
		return nil, err
	}
	if best.layers == nil {
		return nil, fault.Divergedf("the behaviour model's likelihood is not finite. Try a lower --behavior-rate")
	}
	best.single = best.layers
	// One size that is not worthwhile is no reason to stop: two components barely help with four modes.
	for last := best; 2*last.Components <= min(config.BehaviorComponents, 4*best.Components) && last.layers != nil; {
		toBeat := best.LogLikelihood + worthwhileGain(f.spaces.FreeActions())
		if last, err = f.fit(ctx, 2*last.Components, f.doubled(last), toBeat); err != nil {
			return nil, err
		}
		if last.LogLikelihood >= toBeat {
			last.single, best = best.single, last
		}
	}
	return best, nil
}

type behaviorFit struct {
	config      Config
	options     Options
	spaces      *policy.Spaces
	train, held *replay.Buffer
	updates     int
}

func (f *behaviorFit) newParts(buffer *replay.Buffer, stream string) *parts {
	p := newParts(f.config, f.options.threads(), f.spaces.InputSize(), f.spaces.FreeActions())
	p.storage.Reward = nil
	p.sampleFrom(buffer, stream)
	return p
}

// fit trains one size of mixture, from start unless that is nil, and gives up early if it stays under toBeat.
func (f *behaviorFit) fit(ctx context.Context, components int, start []policy.Layer, toBeat float64) (*Behavior, error) {
	learner, checker := f.newParts(f.train, "behavior"), f.newParts(f.held, "behavior_check")
	defer learner.program.Close()
	defer checker.program.Close()
	average := defineBehaviorFit(learner, components, start)
	checker.phase(1, func(g *nets.Graph, b batch) {
		g.Report("log_likelihood", checker.logLikelihood(average, components, b))
	})

	best, stale, mark := &Behavior{LogLikelihood: math.Inf(-1)}, 0, math.Inf(-1)
	for step := &learner.program.Step; *step < f.config.BehaviorSteps && stale < patience && (*step < trialSteps || mark > toBeat); {
		for range min(checkEvery, f.config.BehaviorSteps-*step) {
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
			learner.program.Run()
		}
		score := 0.0
		for checker.program.Step = 0; checker.program.Step < checkBatches; {
			checker.program.Run()
			score += float64(checker.program.Metrics()[0].Value.Data[0]) / checkBatches
		}
		if score > best.LogLikelihood {
			best = &Behavior{Components: components, LogLikelihood: score, layers: average.Layers()}
		}
		if stale++; score > mark+leastGain*float64(learner.actions) {
			stale, mark = 0, score
		}
		f.updates += checkEvery
		f.options.progress(min(f.updates, f.config.BehaviorSteps-1))
	}
	return best, nil
}

// defineBehaviorFit returns the running average of the model that p now trains.
func defineBehaviorFit(p *parts, components int, start []policy.Layer) *nets.MLP {
	model := p.newMLP("behavior", p.inputs, nets.MixtureOutputs(components, p.actions), false)
	model.SetLayers(start)
	average, adam := p.program.Clone("average", model), p.newAdam(p.BehaviorRate, model.Parameters())
	p.phase(1, func(g *nets.Graph, b batch) {
		g.Minimize(nets.Scale(p.logLikelihood(model, components, b), -1), adam)
		g.Follow(average.Parameters(), model.Parameters(), averaging)
	})
	return average
}

func (p *parts) logLikelihood(model *nets.MLP, components int, b batch) nets.Node {
	return nets.Mean(nets.NewMixture(model.Apply(b.Observation), components, p.BehaviorMinStd).LogProb(b.Action))
}

// doubled splits each component of a model in two, nudged apart so that they can find different modes.
func (f *behaviorFit) doubled(b *Behavior) []policy.Layer {
	const nudge = 0.3
	actions, last := f.spaces.FreeActions(), b.layers[len(b.layers)-1]
	split := func(row []float32) []float32 {
		gaussians, logits := row[:b.Components*2*actions], make([]float32, b.Components)
		copy(logits, row[len(gaussians):])
		return slices.Concat(gaussians, gaussians, logits, logits)
	}
	head := policy.Layer{Bias: split(last.Bias)}
	for row := range slices.Chunk(last.Weights, len(last.Bias)) {
		head.Weights = append(head.Weights, split(row)...)
	}
	key := keyed.New(uint64(f.config.Seed), "behavior_split").At(b.Components)
	for i := range b.Components * actions {
		mean, offset := i/actions*2*actions+i%actions, float32(math.Copysign(nudge, float64(key.At(i).Signed())))
		head.Bias[mean] += offset
		head.Bias[mean+b.Components*2*actions] -= offset
	}
	return append(slices.Clone(b.layers[:len(b.layers)-1]), head)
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
