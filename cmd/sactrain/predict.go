package main

import (
	"math/rand/v2"
	"os"

	"sactrain/internal/fault"
	"sactrain/internal/predict"
)

type predictCommand struct {
	Policy string `arg:"" name:"run" help:"Run folder, checkpoint or policy file."`
	File   string `arg:"" optional:"" default:"-" help:"CSV file of observations (default: stdin)."`

	Sample    bool      `help:"Draw each action from the policy's distribution."`
	Seed      count     `default:"0" help:"Seed of --sample."`
	MaxChange []float32 `placeholder:"LIMIT" help:"Most that an action may change from one line to the next: one number, or one for each action."`
	Outside   string    `enum:"note,column,stop" default:"note" help:"At an observation outside the training range: note the first on stderr, flag each in a last column, or stop."`
}

func (*predictCommand) Help() string {
	return `Reads one observation a line, by position or, under a header, by name, and writes one action a line. ` +
		`A blank line starts a new episode, for a policy with history and for --max-change.

Example:

  echo 1,0,0.5 | sactrain predict runs/sac-kl-1`
}

func (c *predictCommand) Run() error {
	p, err := loadPolicy(c.Policy)
	if err != nil {
		return err
	}
	in, name := os.Stdin, "stdin"
	if c.File != "-" {
		if in, err = os.Open(c.File); err != nil {
			return fault.Inputf("%w. Give a CSV file of observations, or pipe them in", err)
		}
		defer func() { _ = in.Close() }()
		name = c.File
	}
	options := predict.Options{MaxChange: c.MaxChange, Outside: c.Outside, Notes: os.Stderr}
	if c.Sample {
		options.Random = rand.New(rand.NewPCG(uint64(c.Seed), 0))
	}
	return predict.Run(p, options, name, in, os.Stdout)
}
