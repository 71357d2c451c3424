package main

import (
	"os"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"sactrain/agent"
	"sactrain/internal/fault"
	"sactrain/internal/logs"
	"sactrain/internal/run"
	"sactrain/internal/settings"
)

type trainCommand struct {
	Data     []string     `arg:"" help:"Files, folders or globs of the log, or builtin:NAME."`
	Out      string       `placeholder:"RUN" help:"Folder for the run (default: a new one under runs/)."`
	Resume   bool         `help:"Go on with the run in --out. Settings that are not given are those it started with."`
	Output   outputFlags  `embed:""`
	Settings settingFlags `embed:""`
}

func (*trainCommand) Help() string {
	return "Algorithms: " + strings.Join(agent.Algorithms(), ", ") + ". The defaults shown are those of " + agent.DefaultAlgo + `.

Examples:

  sactrain train builtin:pendulum --env pendulum
  sactrain train logs/*.parquet --out runs/plant --steps 1e5 --gamma 0.95`
}

func newTrainFlags() settingFlags {
	defaults, _ := run.Defaults(agent.DefaultAlgo)
	return settingFlags{Plugins: append(
		kong.Plugins{settings.NewFlags(&defaults.Loop, "The run"), settings.NewFlags(&defaults.Learning, "Learning")},
		newDataFlags().Plugins...)}
}

func (c *trainCommand) Run() error {
	start, folder := time.Now(), run.Folder(c.Out)
	config, err := c.config()
	if err != nil {
		return err
	}
	if c.Out != "" {
		if err := folder.CheckUsable(c.Resume); err != nil {
			return err
		}
	}
	data, err := logs.Load(c.Data, config.Reading)
	if err != nil {
		return fault.Input(err)
	}
	defer func() { _ = data.Close() }()
	if c.Out == "" {
		if folder, err = run.NewFolder("runs", config.Algo); err != nil {
			return err
		}
		defer func() { _ = os.Remove(string(folder)) }() // goes only if the run never began
	}
	ctx, stop := interruptible()
	defer stop()
	result, err := run.Train(ctx, run.Job{Config: config, Data: data, Paths: c.Data, Folder: folder, Resume: c.Resume, Log: os.Stderr})
	if err != nil {
		return err
	}
	result.Seconds = time.Since(start).Seconds()
	return c.Output.print(result)
}

func (c *trainCommand) config() (run.Config, error) {
	fromFile, given, err := c.Settings.assignments()
	if err != nil {
		return run.Config{}, err
	}
	if given = append(fromFile, given...); !c.Resume {
		return run.Resolve(given)
	}
	if c.Out == "" {
		return run.Config{}, fault.Inputf("--resume needs the run to go on with. Name its folder with --out")
	}
	stored, err := run.Folder(c.Out).Settings()
	if err != nil {
		return run.Config{}, err
	}
	return run.Resolve(append(stored, given...))
}
