package main

import (
	"sactrain/internal/fault"
	"sactrain/internal/sweep"
)

type sweepSubmitCommand struct {
	Sweep  sweepFlags  `embed:""`
	Out    string      `required:"" placeholder:"DIR" help:"Folder for the sweep, on a file system that the nodes share."`
	DryRun bool        `help:"Write the job files without submitting them."`
	Slurm  sweep.Slurm `embed:""`
	Output outputFlags `embed:""`
}

func (*sweepSubmitCommand) Help() string {
	return `Queues a job array for the trials, and a job for the report after it. The nodes must see this program, the data and DIR at the same paths.

Example:

  sactrain sweep submit polyak.toml --out /scratch/polyak --partition cpu --time 2:00:00 --memory 4G`
}

func (c *sweepSubmitCommand) Run() error {
	folder := sweep.Folder(c.Out)
	if err := c.Slurm.Check(folder); err != nil {
		return fault.Input(err)
	}
	plan, tasks, err := c.Sweep.read(sweep.Shard{})
	if err != nil {
		return err
	}
	if err := folder.Adopt(plan); err != nil {
		return err
	}
	submission, err := c.Slurm.Write(folder, plan, len(tasks))
	if err == nil && !c.DryRun {
		err = c.Slurm.Submit(&submission)
	}
	if err != nil {
		return err
	}
	return c.Output.print(submission)
}
