package main

import (
	"os"

	"sactrain/internal/fault"
	"sactrain/internal/predict"
)

type predictCommand struct {
	Policy string `arg:"" name:"run" help:"Run folder, checkpoint or policy file."`
	File   string `arg:"" optional:"" default:"-" help:"CSV file of observations (default: stdin)."`
}

func (*predictCommand) Help() string {
	return `Reads one observation a line, by position or, under a header, by name, and writes one action a line. ` +
		`A blank line starts a new episode, for a policy with history.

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
	return predict.Run(p.NewStream(), p.Description().Spaces, name, in, os.Stdout)
}
