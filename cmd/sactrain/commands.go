package main

// commands is the command tree. Each command has a file of its own, with a
// Run() error method and a Help() string method that gives an example.
type commands struct {
	Data dataCommands `cmd:"" help:"Inspect, convert or collect logs."`
}

type dataCommands struct {
}

func newCommands() *commands {
	c := &commands{}
	return c
}
