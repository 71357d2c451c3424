package main

import "sactrain/datasets/audit"

type inspectCommand struct {
	Data     []string     `arg:"" help:"Files, folders or globs of the log."`
	Output   outputFlags  `embed:""`
	Settings settingFlags `embed:""`
}

func (*inspectCommand) Help() string {
	return `Prints how the columns were read, the rows used and dropped, returns, ranges, and anything that may mislead training.

Examples:

  sactrain data inspect logs/
  sactrain data inspect plant.csv --observation 'temp_*,level' --action valve --reward yield --json`
}

func (c *inspectCommand) Run() error {
	data, err := c.Settings.load(c.Data)
	if err != nil {
		return err
	}
	defer func() { _ = data.Close() }()
	return c.Output.print(audit.Of(data))
}
