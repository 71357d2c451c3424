package main

import (
	"cmp"
	"fmt"
	"os"

	"sactrain/internal/fault"
	"sactrain/internal/sweep"
)

type sweepRunCommand struct {
	Sweep  sweepFlags  `embed:""`
	Out    string      `placeholder:"DIR" help:"Folder for the sweep. Needed unless --dry-run is given."`
	DryRun bool        `help:"Check the file and list its trials, without training or writing anything."`
	Shard  sweep.Shard `placeholder:"I/N" help:"Run only the I-th of N equal parts of the trials, and make no report."`
	Jobs   count       `placeholder:"N" help:"Trials to run at once (default: one for each core)."`
	Output outputFlags `embed:""`
}

func (*sweepRunCommand) Help() string {
	return `Run it again to skip what is finished and resume the rest. A sweep file looks like this:

  data = ["builtin:pendulum"]
  seeds = 5

  [base]
  env = "pendulum"
  hidden = [64, 64]

  [grid]
  polyak = [0.001, 0.05]

Example:

  sactrain sweep run polyak.toml --out runs/polyak`
}

func (c *sweepRunCommand) Run() error {
	plan, tasks, err := c.Sweep.read(c.Shard)
	if err != nil {
		return err
	}
	folder := sweep.Folder(c.Out)
	if c.DryRun {
		return c.Output.print(list(folder, tasks))
	}
	if c.Out == "" {
		return fault.Inputf("the sweep needs a folder. Name one with --out")
	}
	if err := folder.Adopt(plan); err != nil {
		return err
	}
	tally, err := runTasks(folder, tasks, int(c.Jobs))
	if err != nil {
		return err
	}
	if c.Shard.Count > 0 {
		return cmp.Or(c.Output.print(tally), tally.Err())
	}
	fmt.Fprint(os.Stderr, tally)
	return cmp.Or((&sweepReportCommand{Dir: c.Out, Output: c.Output}).Run(), tally.Err())
}

func runTasks(folder sweep.Folder, tasks []sweep.Task, jobs int) (sweep.Tally, error) {
	ctx, stop := interruptible()
	defer stop()
	return folder.Run(ctx, tasks, jobs, os.Stderr)
}

// sweepTaskCommand is what the job files of sweep submit call.
type sweepTaskCommand struct {
	Plan  string      `arg:"" help:"The plan that was submitted."`
	Out   string      `required:"" help:"Folder of the sweep."`
	Shard sweep.Shard `placeholder:"I/N" help:"The task's part of the trials."`
}

func (c *sweepTaskCommand) Run() error {
	plan, err := sweep.ReadPlan(c.Plan)
	if err != nil {
		return err
	}
	tasks, err := plan.Tasks(c.Shard)
	if err != nil {
		return err
	}
	tally, err := runTasks(sweep.Folder(c.Out), tasks, 0)
	fmt.Print(tally)
	return cmp.Or(err, tally.Err())
}
