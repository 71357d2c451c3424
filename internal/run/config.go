// Package run is one training run: its settings, its folder and its loop.
package run

import (
	"slices"

	"sactrain/agent"
	"sactrain/datasets"
	"sactrain/internal/fault"
	"sactrain/internal/settings"
)

// Config is every setting of a run. Flags, config files and sweeps all fill this one type.
type Config struct {
	Loop
	Learning
	Reading
}

// Learning is the settings that change what is learned.
type Learning = agent.Config

// Reading is the settings that say how to read the data.
type Reading = datasets.Options

// Loop holds the settings of the run itself.
type Loop struct {
	Steps   int `toml:"steps" range:"[0,1e12]" help:"Updates to make. 0 takes a third of the number of transitions, within 10,000 to 500,000."`
	Threads int `toml:"threads" range:"[0,4096]" help:"Threads to use; 0 for all cores. The result is the same for any number."`

	DataFraction float64 `toml:"data_fraction" range:"(0,1]" help:"Share of the episodes to use."`
	Holdout      float64 `toml:"holdout" range:"[0,1)" help:"Share of the data to keep out of training and of the scalers."`
	HoldoutBy    string  `toml:"holdout_by" oneof:"episode,time" help:"Hold out whole episodes, or the latest rows."`

	Env            string `toml:"env" help:"Environment to score the policy in, such as pendulum or gym:Hopper-v5. It never changes the policy."`
	RescaleActions bool   `toml:"rescale_actions" help:"Map the policy's action bounds onto the environment's."`
	Episodes       int    `toml:"episodes" range:"[1,1e6]" help:"Episodes that score the final policy."`
	CurveEpisodes  int    `toml:"curve_episodes" range:"[0,1e6]" help:"Episodes that score each earlier checkpoint."`

	Checkpoints int `toml:"checkpoints" range:"[1,1e4]" help:"Checkpoints to keep, evenly spaced and ending at the last step."`
}

// Defaults is the config of an algorithm with nothing else set.
func Defaults(algo string) (Config, error) {
	learning, err := agent.Defaults(algo)
	loop := Loop{DataFraction: 1, HoldoutBy: "episode", Episodes: 100, CurveEpisodes: 10, Checkpoints: 10}
	return Config{Loop: loop, Learning: learning}, err
}

// Resolve applies assignments, in order, to the defaults of the algorithm that they name.
func Resolve(assignments []settings.Assignment) (Config, error) {
	var named Config
	named.Algo = agent.DefaultAlgo
	if err := settings.Apply(&named, assignments); err != nil {
		return Config{}, fault.Input(err)
	}
	config, err := Defaults(named.Algo)
	if err == nil {
		err = settings.Apply(&config, assignments)
	}
	if err == nil {
		err = config.Check()
	}
	return config, fault.Input(err)
}

// withSteps fills in the default length of a run on this many transitions.
func (c Config) withSteps(transitions int) Config {
	if c.Steps == 0 {
		c.Steps = min(max(transitions/3/1000*1000, 10_000), 500_000)
	}
	return c
}

// lockedChanges lists the differences that a resumed run may not have.
func lockedChanges(stored, given Config) []settings.Change {
	return slices.DeleteFunc(settings.Changes(&stored, &given), func(c settings.Change) bool {
		return c.Key == "steps" || c.Key == "threads"
	})
}

// Split returns the rows that a run trains on, and those it holds out, which may be nil.
func (c Config) Split(data *datasets.Dataset) (train, held *datasets.Dataset, err error) {
	if c.DataFraction < 1 {
		data = data.Subset(c.DataFraction)
	}
	if c.Holdout == 0 {
		return data, nil, nil
	}
	train, held, err = data.Split(c.Holdout, c.HoldoutBy)
	return train, held, fault.Input(err)
}
