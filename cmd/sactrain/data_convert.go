package main

import (
	"fmt"
	"maps"
	"slices"

	"sactrain/datasets"
	"sactrain/internal/fault"
)

type convertCommand struct {
	Data     []string     `arg:"" help:"Files, folders or globs of the log."`
	Out      string       `required:"" placeholder:"FILE" help:"New file to write, ending in .parquet, .arrow or .feather."`
	Output   outputFlags  `embed:""`
	Settings settingFlags `embed:""`
}

func (*convertCommand) Help() string {
	return `Writes one table that holds its own column names and action bounds, and so loads with no flags.

Example:

  sactrain data convert 'logs/*.csv' --observation 'temp_*,level' --action valve --reward yield --out plant.parquet`
}

func (c *convertCommand) Run() error {
	if err := datasets.CheckWritable(c.Out); err != nil {
		return fault.Input(err)
	}
	data, err := c.Settings.load(c.Data)
	if err != nil {
		return err
	}
	defer func() { _ = data.Close() }()
	if data.Source.Ambiguous != nil {
		return fault.Input(data.Source.Ambiguous)
	}
	if data.Transitions() == 0 {
		return fault.Inputf("no row of the log has a next observation. Name its columns with --next-observation, or check --episode")
	}
	if err := datasets.Write(c.Out, data); err != nil {
		return err
	}
	result := conversion{
		Out: c.Out, Transitions: data.Transitions(), NoSuccessor: data.Steps() - data.Transitions(), Dropped: data.Source.Dropped,
	}
	for _, e := range data.Episodes {
		result.Episodes += min(1, data.Usable(e))
	}
	return c.Output.print(result)
}

type conversion struct {
	Out         string         `json:"out"`
	Transitions int            `json:"transitions"`
	Episodes    int            `json:"episodes"`
	NoSuccessor int            `json:"no_successor"`
	Dropped     map[string]int `json:"dropped"`
}

func (c conversion) String() string {
	text := fmt.Sprintf("Wrote %s. Transitions: %d. Episodes: %d.\n", c.Out, c.Transitions, c.Episodes)
	for _, reason := range slices.Sorted(maps.Keys(c.Dropped)) {
		text += fmt.Sprintf("Rows left out (%s): %d.\n", reason, c.Dropped[reason])
	}
	return text
}
