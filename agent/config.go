package agent

import (
	"errors"
	"fmt"

	"sactrain/internal/settings"
	"sactrain/replay"
)

// Config is every setting that changes what is learned. Start from Defaults.
type Config struct {
	Algo string `toml:"algo" help:"Algorithm. It also sets the defaults of the settings below."`
	Seed int    `toml:"seed" range:"[0,9e15]" help:"Seed of the initial weights, the batches and the noise."`
	replay.Options

	Hidden          []int  `toml:"hidden" range:"[1,16384]" help:"Width of each hidden layer."`
	Activation      string `toml:"activation" oneof:"relu,tanh,elu" help:"Activation of the hidden layers."`
	Critics         int    `toml:"critics" range:"[1,500]" help:"Number of critics."`
	Precision       string `toml:"precision" oneof:"f32,bf16" help:"Precision of the wide layers' products. Weights and sums are always float32."`
	CriticLayerNorm bool   `toml:"critic_layer_norm" help:"Standardise the critics' hidden layers."`

	Batch          int     `toml:"batch" range:"[1,1e6]" help:"Transitions in each update."`
	ActorRate      float64 `toml:"actor_rate" range:"(0,1e3]" help:"Learning rate of the actor."`
	CriticRate     float64 `toml:"critic_rate" range:"(0,1e3]" help:"Learning rate of the critics."`
	GradientClip   float64 `toml:"gradient_clip" range:"[0,1e30]" help:"Largest norm of the actor's gradient, and of the critics'; 0 for no limit."`
	Polyak         float64 `toml:"polyak" range:"(0,1]" help:"Share of the way that target networks move in each update."`
	ActorAveraging float64 `toml:"actor_averaging" range:"(0,1]" help:"Share of the way that the saved policy moves to the actor in each update; 1 saves the actor itself."`
	CosineSteps    int     `toml:"cosine_steps" range:"[0,1e12]" help:"Actor updates over which its rate falls to 0 along a cosine; 0 keeps it constant."`

	SACConfig
	BehaviorConfig
	BaselineConfig
}

// SACConfig holds the terms of SAC and its relatives, which combine freely. A weight of 0 leaves a term out.
type SACConfig struct {
	Temperature     float64 `toml:"temperature" range:"[0,1e6]" help:"Weight of the entropy, in scaled reward units, or its starting value when tuned."`
	TuneTemperature bool    `toml:"tune_temperature" help:"Tune the temperature toward target_entropy. A temperature of 0 stays 0."`
	TargetEntropy   float64 `toml:"target_entropy" range:"[-10,0.69]" help:"Entropy to tune toward, in nats per action dimension."`
	TemperatureRate float64 `toml:"temperature_rate" range:"(0,1]" help:"Learning rate of the log temperature."`
	EntropyInTarget bool    `toml:"entropy_in_target" help:"Count the entropy in the critics' target too."`

	KL        string  `toml:"kl" oneof:"off,actor,both" help:"Where the KL to the behaviour model applies: the actor's loss, or both that and the critics' target."`
	KLRule    string  `toml:"kl_rule" oneof:"steer,budget,fixed" help:"How the KL's weight is set."`
	KLWeight  float64 `toml:"kl_weight" range:"(0,400]" help:"The fixed weight, in scaled reward units, or the starting one."`
	KLBudget  float64 `toml:"kl_budget" range:"(0,100]" help:"KL that the budget rule allows, in nats per action dimension."`
	KLCaution float64 `toml:"kl_caution" range:"[0,1e3]" help:"Least weight that the steer rule allows, as a multiple of the critics' disagreement."`
	KLMargin  float64 `toml:"kl_margin" range:"[-10,10]" help:"Log of the rise in that disagreement, from logged actions to the policy's, that the steer rule allows."`
	KLCeiling float64 `toml:"kl_ceiling" range:"(0,100]" help:"KL that the steer rule allows at most, in nats per action dimension."`
	KLRate    float64 `toml:"kl_rate" range:"(0,1]" help:"Learning rate of the KL's log weight."`

	MMDWeight    float64 `toml:"mmd_weight" range:"[0,2e4]" help:"Starting weight of BEAR's MMD constraint."`
	MMDBudget    float64 `toml:"mmd_budget" range:"(0,2]" help:"MMD that the weight is tuned toward."`
	MMDBandwidth float64 `toml:"mmd_bandwidth" range:"(0,1e6]" help:"Bandwidth of the MMD's Laplacian kernel."`

	CQLWeight  float64 `toml:"cql_weight" range:"[0,1e6]" help:"Weight of the CQL penalty, or its starting value with cql_budget."`
	CQLBudget  float64 `toml:"cql_budget" range:"[0,1e6]" help:"CQL penalty that the weight is tuned toward; 0 keeps the weight fixed."`
	CQLSamples int     `toml:"cql_samples" range:"[1,1000]" help:"Actions drawn from each of CQL's three proposals."`

	Diversity float64 `toml:"diversity" range:"[0,1e6]" help:"Weight of EDAC's penalty on critics whose action gradients agree."`
}

// BehaviorConfig shapes the behaviour model, for the KL and MMD terms.
type BehaviorConfig struct {
	BehaviorSteps      int     `toml:"behavior_steps" range:"[1,1e9]" help:"Most updates for the behaviour model. Held-out likelihood may stop it sooner."`
	BehaviorRate       float64 `toml:"behavior_rate" range:"(0,1]" help:"Learning rate of the behaviour model."`
	BehaviorComponents int     `toml:"behavior_components" range:"[1,32]" help:"Most components of the behaviour model. Held-out likelihood chooses among 1, 2, 4 and so on."`
	BehaviorMinStd     float64 `toml:"behavior_min_std" range:"[0.007,1]" help:"Floor on the behaviour model's deviation before tanh, for near-deterministic controllers."`
}

// BaselineConfig holds the settings that only one baseline reads.
type BaselineConfig struct {
	TD3Alpha           float64 `toml:"td3_alpha" range:"[0,1e6]" help:"td3-bc: weight of Q against cloning."`
	ReBRACActorWeight  float64 `toml:"rebrac_actor_weight" range:"[0,1e6]" help:"rebrac: weight of cloning in the actor's loss."`
	ReBRACCriticWeight float64 `toml:"rebrac_critic_weight" range:"[0,1e6]" help:"rebrac: weight of the distance from the next logged action in the target."`
	Expectile          float64 `toml:"expectile" range:"(0,1)" help:"iql: expectile of Q that V learns."`
	AdvantageScale     float64 `toml:"advantage_scale" range:"[0,1e3]" help:"iql: inverse temperature of the advantage weights."`
}

const maxDepth = 32

// Check refuses settings that are out of range or cannot work together.
func (c Config) Check() error {
	if _, err := Defaults(c.Algo); err != nil {
		return err
	}
	switch {
	case len(c.Hidden) == 0 || len(c.Hidden) > maxDepth:
		return fmt.Errorf("hidden has %d layers, but must have 1 to %d, such as 256,256", len(c.Hidden), maxDepth)
	case !c.isSAC() && (c.KL != "off" || c.MMDWeight+c.CQLWeight+c.Diversity > 0):
		return fmt.Errorf("kl, mmd_weight, cql_weight and diversity add terms to SAC, which %s is not. Leave them out, or pass --algo sac", c.Algo)
	case c.Precision == "bf16" && c.Batch%2 == 1:
		return fmt.Errorf("precision bf16 works on pairs of rows, but batch is %d. Make it even", c.Batch)
	case c.Diversity > 0 && c.Critics < 2:
		return errors.New("diversity compares critics, so it needs two or more. Raise --critics")
	case c.KL != "off" && c.KLRule == "steer" && c.Critics < 2:
		return errors.New("kl_rule steer compares critics, so it needs two or more. Add one, or pass --kl-rule budget")
	}
	return settings.Check(&c)
}

// maxGigabytes limits the networks and their activations. A CPU would take many seconds over one such update.
const maxGigabytes = 8

// CheckFor is Check for training on a particular buffer.
func (c Config) CheckFor(buffer *replay.Buffer) error {
	if err := c.Check(); err != nil {
		return err
	}
	if c.Options != buffer.Options() {
		return errors.New("the buffer was made with other options than the config's. Pass config.Options to replay.New")
	}
	inputs := buffer.Spaces().InputSize() + buffer.Spaces().FreeActions()
	weights, units := 0, inputs
	for _, width := range c.Hidden {
		weights, units, inputs = weights+inputs*width, units+width, width
	}
	rows := c.Batch
	if c.CQLWeight > 0 {
		rows *= 1 + 3*c.CQLSamples
	}
	// A weight has a target, a transpose, a gradient and two moments; a unit has about three values for each row.
	if gigabytes := 4e-9 * float64(c.Critics+1) * (6*float64(weights) + 3*float64(rows)*float64(units)); gigabytes > maxGigabytes {
		return fmt.Errorf("training would take about %.0f GB of memory, and the limit is %d. Lower --hidden, --critics, --batch or --history",
			gigabytes, maxGigabytes)
	}
	return nil
}
