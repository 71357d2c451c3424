package main

import (
	"context"
	"fmt"
	"strings"
	"text/tabwriter"

	"sactrain/internal/fault"
	"sactrain/internal/settings"
	"sactrain/internal/sweep"
)

type sweepCommands struct {
	Run    sweepRunCommand    `cmd:"" help:"Train every trial of a sweep file that is not yet done."`
	Report sweepReportCommand `cmd:"" help:"Compare a sweep's variants, in tables and a page."`
	Submit sweepSubmitCommand `cmd:"" help:"Run a sweep as a Slurm job array."`
	Task   sweepTaskCommand   `cmd:"" hidden:"" help:"Run one task of a submitted sweep."`
}

// sweepFlags name a sweep file and change it.
type sweepFlags struct {
	File    string   `arg:"" name:"sweep.toml" help:"The sweep file."`
	Data    []string `arg:"" optional:"" help:"One log, as train takes it, to use in place of the file's datasets."`
	Each    bool     `help:"Take each DATA as a dataset of its own."`
	DataDir string   `placeholder:"DIR" help:"Where the file's relative paths start (default: its own folder)."`
	Seeds   count    `placeholder:"N" help:"Use seeds 0 to N-1 in place of the file's."`
	Set     []string `placeholder:"KEY=VALUE" sep:"none" help:"Change a setting of the base and the datasets. May be repeated."`
}

// read expands the file, and checks a shard's paths and environments.
func (f sweepFlags) read(shard sweep.Shard) (*sweep.Plan, []sweep.Task, error) {
	pairs, err := settings.FromPairs(f.Set)
	if err != nil {
		return nil, nil, fault.Input(err)
	}
	request := sweep.Request{File: f.File, DataDir: f.DataDir, Seeds: int(f.Seeds), Settings: pairs}
	if f.Each {
		for _, path := range f.Data {
			request.Data = append(request.Data, []string{path})
		}
	} else if len(f.Data) > 0 {
		request.Data = [][]string{f.Data}
	}
	plan, err := sweep.Read(request)
	if err != nil {
		return nil, nil, err
	}
	tasks, err := plan.Tasks(shard)
	if err != nil {
		return nil, nil, err
	}
	return plan, tasks, sweep.Check(context.Background(), tasks)
}

// listing is what --dry-run prints.
type listing struct {
	Trials []listedTrial `json:"trials"`
}

type listedTrial struct {
	Dataset string       `json:"dataset"`
	Variant string       `json:"variant"`
	Seed    int          `json:"seed"`
	Status  sweep.Status `json:"status"`
	Changes string       `json:"changes"`
}

func list(folder sweep.Folder, tasks []sweep.Task) listing {
	l := listing{Trials: []listedTrial{}}
	for _, task := range tasks {
		cell := *task.Cell
		cell.Trials = []sweep.Trial{task.Trial}
		l.Trials = append(l.Trials, listedTrial{cell.Dataset, cell.Variant, task.Seed, folder.Outcomes(&cell)[0].Status, cell.Changes})
	}
	return l
}

func (l listing) String() string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, "dataset\tvariant\tseed\tstatus\tchanges")
	for _, t := range l.Trials {
		fmt.Fprintf(columns, "%s\t%s\t%d\t%s\t%s\n", t.Dataset, t.Variant, t.Seed, t.Status, t.Changes)
	}
	_ = columns.Flush() // A strings.Builder cannot fail.
	return fmt.Sprintf("%s%d trials.\n", &text, len(l.Trials))
}
