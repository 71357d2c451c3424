package main

import (
	"fmt"
	"os"

	"sactrain/internal/fault"
	"sactrain/internal/report"
	"sactrain/internal/sweep"
)

type sweepReportCommand struct {
	Dir    string      `arg:"" help:"The sweep's folder."`
	Format string      `enum:"table,csv,markdown" default:"table" help:"What to print: table, csv or markdown."`
	Times  bool        `help:"Add each row's mean wall time for a trial."`
	Plots  string      `placeholder:"DIR" help:"Also write each plot to this folder, as an SVG file."`
	Output outputFlags `embed:""`
}

func (*sweepReportCommand) Help() string {
	return `Prints the tables, and writes report.html, report.csv, report.md, report.json and trials.csv into the folder. The sweep may still be running.

Example:

  sactrain sweep report runs/polyak --plots figures`
}

func (c *sweepReportCommand) Run() error {
	folder := sweep.Folder(c.Dir)
	summary, err := report.Summarize(folder)
	if err != nil {
		return err
	}
	summary.Times = c.Times
	// Printing comes first, so that a folder that cannot be written still gives its table.
	if err := c.print(summary); err != nil {
		return err
	}
	if c.Plots != "" {
		if err := summary.WritePlots(c.Plots); err != nil {
			return fault.Inputf("%w. Choose another --plots", err)
		}
	}
	if err := summary.Write(c.Dir); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "The page with the curves is %s.\n", folder.Path(report.PageFile))
	return nil
}

func (c *sweepReportCommand) print(summary *report.Summary) (err error) {
	formats := map[string]func() string{"csv": summary.CSV, "markdown": summary.Markdown}
	if format := formats[c.Format]; format != nil && !c.Output.JSON {
		_, err = fmt.Print(format())
		return err
	}
	return c.Output.print(summary)
}
