package main

import (
	"sactrain/internal/fault"
)

type evalCommand struct {
	Policy    string         `arg:"" name:"run" help:"Run folder, checkpoint or policy file."`
	Simulator simulatorFlags `embed:""`
	Output    outputFlags    `embed:""`
}

func (*evalCommand) Help() string {
	return `Runs the policy's deterministic actions, and reports the undiscounted return.

Example:

  sactrain eval runs/sac-kl-1 --env pendulum --episodes 100`
}

func (c *evalCommand) Run() error {
	if c.Simulator.Env == "" {
		return fault.Inputf("there is nothing to score the policy in. Name an environment with --env")
	}
	p, err := loadPolicy(c.Policy)
	if err != nil {
		return err
	}
	ctx, stop := interruptible()
	defer stop()
	score, err := c.Simulator.simulator().Score(ctx, p, int(c.Simulator.Episodes), uint64(c.Simulator.Seed))
	if err != nil {
		return err
	}
	return c.Output.print(score)
}
