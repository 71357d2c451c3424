package main

import (
	"context"
	"slices"

	"github.com/alecthomas/kong"

	"sactrain/datasets"
	"sactrain/internal/fault"
	"sactrain/internal/logs"
	"sactrain/internal/run"
)

type evalCommand struct {
	Runs        []string     `arg:"" name:"run" help:"Run folders, checkpoints or policy files. Several are ranked."`
	Checkpoints bool         `help:"Rank every checkpoint of the run folders."`
	Data        pathList     `placeholder:"DATA..." help:"Log to estimate the policy's value from: files, folders, globs or builtin:NAME."`
	Gamma       *float64     `help:"Discount of the values from --data (default: the run's)."`
	Threads     count        `help:"Threads to use (default: all cores). The result is the same for any number."`
	Simulator   episodeFlags `embed:""`
	Output      outputFlags  `embed:""`
	Settings    settingFlags `embed:""`
}

func (*evalCommand) Help() string {
	return `With --env, runs the policy's deterministic actions and reports the undiscounted return. ` +
		`With --data, estimates their discounted value from a log, and says whether it beats the policy that made the log. ` +
		`The log is read with the first run's own column settings, unless flags say otherwise.

Examples:

  sactrain eval runs/sac-kl-1 --env pendulum --episodes 100
  sactrain eval runs/sac-kl-1 --data logs/*.parquet
  sactrain eval runs/sac-kl-1 --checkpoints --data builtin:pendulum`
}

// pathList is a flag that takes every word up to the next flag, as a shell's glob gives them.
type pathList []string

// Decode is called by kong.
func (l *pathList) Decode(ctx *kong.DecodeContext) error {
	for first := true; first || ctx.Scan.Peek().IsValue(); first = false {
		var path string
		if err := ctx.Scan.PopValueInto("path", &path); err != nil {
			return err
		}
		*l = append(*l, path)
	}
	return nil
}

func (c *evalCommand) Run() error {
	if c.Simulator.Env == "" && c.Data == nil {
		return fault.Inputf("there is nothing to score the policy on. Name a log with --data, or an environment with --env")
	}
	if c.Gamma != nil && c.Data == nil {
		return fault.Inputf("--gamma discounts the values from --data, and --env reports undiscounted returns. Leave it out, or add --data")
	}
	entries, err := c.entries()
	if err != nil {
		return err
	}
	reading, err := c.reading(entries)
	if err != nil {
		return err
	}
	ctx, stop := interruptible()
	defer stop()
	if c.Simulator.Env != "" {
		err = c.simulate(ctx, entries, reading.Python)
	}
	if c.Data != nil && err == nil {
		err = c.judge(ctx, entries, reading)
	}
	if err != nil {
		return err
	}
	if len(entries) == 1 && !c.Checkpoints {
		return c.Output.print(entries[0])
	}
	return c.Output.print(rank(entries))
}

func (c *evalCommand) entries() ([]*entry, error) {
	var entries []*entry
	for _, path := range c.Runs {
		candidates, err := c.candidates(path)
		if err != nil {
			return nil, err
		}
		for _, candidate := range candidates {
			entries = append(entries, &entry{candidate: candidate, Path: candidate.Path, Step: candidate.Step})
		}
	}
	return entries, nil
}

func (c *evalCommand) candidates(path string) ([]run.Candidate, error) {
	if c.Checkpoints {
		return run.Folder(path).Candidates()
	}
	candidate, err := run.LoadCandidate(path)
	if err == nil {
		noteStandIn(path, candidate.Path)
	}
	return []run.Candidate{candidate}, err
}

// reading is the first run's way of reading its log, changed by the flags.
func (c *evalCommand) reading(entries []*entry) (options datasets.Options, err error) {
	if folder := c.settingsSource(entries); folder != "" {
		config, err := folder.Config()
		if err != nil {
			return options, err
		}
		options = config.Reading
		options.Python, options.TempDir = "", "" // these belong to the machine that trained
	}
	return c.Settings.reading(options)
}

func (c *evalCommand) settingsSource(entries []*entry) run.Folder {
	first := slices.IndexFunc(entries, func(e *entry) bool { return e.candidate.Folder != "" })
	if first < 0 || c.Data == nil || slices.ContainsFunc(c.Data, logs.IsBuiltin) {
		return ""
	}
	return entries[first].candidate.Folder
}

func (c *evalCommand) simulate(ctx context.Context, entries []*entry, python string) error {
	simulator := simulatorFlags{c.Simulator, python}.simulator()
	simulator.Workers = int(c.Threads)
	for _, e := range entries {
		score, err := simulator.Score(ctx, e.candidate.Policy, int(c.Simulator.Episodes), uint64(c.Simulator.Seed))
		if err != nil {
			return err
		}
		e.Score = &score
	}
	return nil
}
