package main

import "github.com/alecthomas/kong"

// commands is the command tree. Each command has a file of its own, with a
// Run() error method and a Help() string method that gives an example.
type commands struct {
	Version kong.VersionFlag `help:"Print the version and the instruction set in use."`

	Train   trainCommand   `cmd:"" help:"Learn a policy from a log."`
	Eval    evalCommand    `cmd:"" help:"Score or rank policies, in a simulator or on a log."`
	Predict predictCommand `cmd:"" help:"Turn observations into a policy's actions."`
	Export  exportCommand  `cmd:"" help:"Write a policy as an ONNX model."`
	Data    dataCommands   `cmd:"" help:"Inspect, convert or collect logs."`
	Sweep   sweepCommands  `cmd:"" help:"Compare settings over datasets and seeds."`
	Report  reportCommand  `cmd:"" help:"Write a page about one or more runs."`
	Tabular tabularCommand `cmd:"" help:"Solve a small finite MDP, showing every iteration."`
}

type dataCommands struct {
	Inspect inspectCommand `cmd:"" help:"Say what a log holds, and what may mislead training."`
	Convert convertCommand `cmd:"" help:"Write a log as one Parquet or Arrow table."`
	Collect collectCommand `cmd:"" help:"Log episodes of an environment."`
}

func newCommands() *commands {
	c := &commands{}
	c.Train.Settings = newTrainFlags()
	c.Eval.Settings = newDataFlags()
	c.Data.Inspect.Settings = newDataFlags()
	c.Data.Convert.Settings = newDataFlags()
	return c
}
