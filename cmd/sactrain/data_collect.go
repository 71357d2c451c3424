package main

import (
	"fmt"

	"gonum.org/v1/gonum/stat"

	"sactrain/datasets"
	"sactrain/envs"
	"sactrain/internal/fault"
	"sactrain/internal/logs"
	"sactrain/internal/run"
)

type collectCommand struct {
	Out       string         `required:"" placeholder:"FILE" help:"New file to write, ending in .parquet, .arrow or .feather."`
	Policy    string         `placeholder:"RUN" help:"Policy to run (default: uniformly random actions)."`
	Random    float64        `placeholder:"SHARE" help:"Share of the policy's actions to replace with random ones, so that the log can rank actions."`
	Simulator simulatorFlags `embed:""`
	Output    outputFlags    `embed:""`
}

func (*collectCommand) Help() string {
	return `Examples:

  sactrain data collect --env pendulum --episodes 200 --out random.parquet
  sactrain data collect --env pendulum --policy runs/sac-kl-1 --random 0.3 --out mixed.parquet`
}

func (c *collectCommand) Run() error {
	if c.Simulator.Env == "" {
		return fault.Inputf("there is nothing to collect from. Name an environment with --env")
	}
	if !(c.Random >= 0 && c.Random <= 1) {
		return fault.Inputf("--random is %g, but must be from 0 to 1", c.Random)
	}
	if err := datasets.CheckWritable(c.Out); err != nil {
		return fault.Input(err)
	}
	ctx, stop := interruptible()
	defer stop()
	env, err := c.Simulator.simulator().Open(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = env.Close() }()
	actor, err := c.actor(env.Spec())
	if err != nil {
		return err
	}
	data, err := logs.Collect(ctx, env, actor, int(c.Simulator.Episodes), uint64(c.Simulator.Seed))
	if err != nil {
		return run.Blame(err)
	}
	if err := datasets.Write(c.Out, data); err != nil {
		return err
	}
	return c.Output.print(collection{c.Out, data.Steps(), len(data.Episodes), stat.Mean(data.Returns(), nil)})
}

func (c *collectCommand) actor(spec envs.Spec) (envs.Actor, error) {
	if c.Policy == "" {
		return logs.Random(spec), nil
	}
	p, err := loadPolicy(c.Policy)
	if err != nil {
		return nil, err
	}
	actor, err := c.Simulator.simulator().Actor(p, spec)
	return logs.Explore(actor, spec, c.Random), err
}

type collection struct {
	Out        string  `json:"out"`
	Steps      int     `json:"steps"`
	Episodes   int     `json:"episodes"`
	MeanReturn float64 `json:"mean_return"`
}

func (c collection) String() string {
	return fmt.Sprintf("Wrote %s: %d steps in %d episodes, with a mean return of %.1f.\n", c.Out, c.Steps, c.Episodes, c.MeanReturn)
}
