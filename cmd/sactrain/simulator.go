package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"sactrain/internal/run"
	"sactrain/internal/settings"
	"sactrain/policy"
)

// simulatorFlags say where, and for how long, a policy is run.
type simulatorFlags struct {
	episodeFlags
	Python string `placeholder:"PATH" help:"Python interpreter for gym: environments (default: python3 on PATH)."`
}

// episodeFlags leave out --python, for a command that has it among the data's flags.
type episodeFlags struct {
	Env            string `placeholder:"ENV" help:"Environment: a built-in name such as pendulum, or gym:ID."`
	Episodes       count  `default:"100" help:"Episodes to run."`
	Seed           count  `default:"0" help:"Seed of the first episode. Each later one takes the next."`
	RescaleActions bool   `help:"Map the policy's action bounds onto the environment's."`
}

// Validate is called by kong.
func (f episodeFlags) Validate() error {
	if f.Episodes < 1 || f.Episodes > 1e6 {
		return errors.New("--episodes must be from 1 to 1e6")
	}
	return nil
}

func (f simulatorFlags) simulator() run.Simulator {
	return run.Simulator{Env: f.Env, Python: f.Python, RescaleActions: f.RescaleActions}
}

// count is a flag that takes 1e6 as well as 1000000.
type count int

// UnmarshalText is called by kong.
func (c *count) UnmarshalText(text []byte) error {
	n, err := settings.ParseInt(string(text))
	if *c = count(n); n < 0 {
		return errors.New("must not be negative")
	}
	return err
}

// loadPolicy reads RUN, and says so when a checkpoint stands in for a folder's final policy.
func loadPolicy(path string) (*policy.Policy, error) {
	p, file, err := run.LoadPolicy(path)
	if err == nil {
		noteStandIn(path, file)
	}
	return p, err
}

func noteStandIn(path, file string) {
	if file != path && filepath.Dir(file) != filepath.Clean(path) {
		fmt.Fprintf(os.Stderr, "Note: the run has not finished, so this is %s.\n", file)
	}
}
