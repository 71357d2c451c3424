package agent

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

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
	CriticLayerNorm bool   `toml:"critic_layer_norm" help:"Standardise the critics' hidden layers."`

	Batch        int     `toml:"batch" range:"[1,1e6]" help:"Transitions in each update."`
	ActorRate    float64 `toml:"actor_rate" range:"(0,1e3]" help:"Learning rate of the actor."`
	CriticRate   float64 `toml:"critic_rate" range:"(0,1e3]" help:"Learning rate of the critics."`
	GradientClip float64 `toml:"gradient_clip" range:"[0,1e30]" help:"Largest norm of the actor's gradient, and of the critics'; 0 for no limit."`
	Polyak       float64 `toml:"polyak" range:"(0,1]" help:"Share of the way that target networks move in each update."`

	Temperature     float64 `toml:"temperature" range:"[0,1e6]" help:"Weight of the entropy, in scaled reward units, or its starting value when tuned."`
	TuneTemperature bool    `toml:"tune_temperature" help:"Tune the temperature toward target_entropy. A temperature of 0 stays 0."`
	TargetEntropy   float64 `toml:"target_entropy" range:"[-10,0.69]" help:"Entropy to tune toward, in nats per action dimension."`
	TemperatureRate float64 `toml:"temperature_rate" range:"(0,1]" help:"Learning rate of the log temperature."`

	KL       string  `toml:"kl" oneof:"off,actor,both" help:"Where the KL to the behaviour model applies: the actor's loss, or both that and the critics' target."`
	KLRule   string  `toml:"kl_rule" oneof:"steer,budget,fixed" help:"How the KL's weight is set."`
	KLWeight float64 `toml:"kl_weight" range:"(0,400]" help:"The fixed weight, in scaled reward units, or the starting one."`
	KLBudget float64 `toml:"kl_budget" range:"(0,100]" help:"KL that the budget rule allows, in nats per action dimension."`
	KLMargin float64 `toml:"kl_margin" range:"[-10,10]" help:"Log of the rise in the critics' disagreement that the steer rule allows."`
	KLRate   float64 `toml:"kl_rate" range:"(0,1]" help:"Learning rate of the KL's log weight."`

	BehaviorSteps int     `toml:"behavior_steps" range:"[1,1e9]" help:"Most updates for the behaviour model. Held-out likelihood may stop it sooner."`
	BehaviorRate  float64 `toml:"behavior_rate" range:"(0,1]" help:"Learning rate of the behaviour model."`
}

// DefaultAlgo is the algorithm to use when nothing speaks for another.
const DefaultAlgo = "sac-kl"

// algorithm is a row of the table: what it changes in SAC's defaults, and how it builds its phases.
type algorithm struct {
	defaults func(*Config)
	build    func(*parts)
}

var algorithms = map[string]algorithm{
	"sac":    {func(*Config) {}, buildSAC},
	"sac-kl": {sacKLDefaults, buildSAC},
}

// Algorithms lists the names that Defaults takes.
func Algorithms() []string { return slices.Sorted(maps.Keys(algorithms)) }

// Defaults returns an algorithm's default settings.
func Defaults(algo string) (Config, error) {
	c := Config{
		Algo:    algo,
		Options: replay.Options{Gamma: 0.99, History: 1, NStep: 1, RewardScaling: "magnitude"},
		Hidden:  []int{256, 256}, Activation: "relu", Critics: 2,
		Batch: 256, ActorRate: 3e-4, CriticRate: 3e-4, Polyak: 0.005,
		Temperature: 1, TuneTemperature: true, TargetEntropy: -1, TemperatureRate: 3e-4,
		KL: "off", KLRule: "steer", KLWeight: 1, KLBudget: 0.02, KLMargin: 0.02, KLRate: 1e-3,
		BehaviorSteps: 20_000, BehaviorRate: 1e-3,
	}
	entry, ok := algorithms[algo]
	if !ok {
		return c, fmt.Errorf("algo is %q, but must be one of %s", algo, strings.Join(Algorithms(), ", "))
	}
	entry.defaults(&c)
	return c, nil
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
	case c.KL != "off" && c.KLRule == "steer" && c.Critics < 2:
		return errors.New("kl_rule steer compares critics, so it needs two or more. Add one, or pass --kl-rule budget")
	}
	return settings.Check(&c)
}
