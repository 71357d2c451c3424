// Command sactrain learns a control policy from a log of transitions.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"sactrain/internal/fault"
	"sactrain/internal/kernel"
)

func main() {
	err := execute(os.Args[1:])
	if err != nil {
		fmt.Fprintln(os.Stderr, "sactrain:", err)
	}
	os.Exit(fault.ExitCode(err))
}

func newParser() *kong.Kong {
	return kong.Must(newCommands(),
		kong.Name("sactrain"),
		kong.Description("Learn a control policy from a log of transitions.\n\n"+
			"Example:\n\n  sactrain train builtin:pendulum --env pendulum"),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.Vars{"version": describeBuild()},
		kong.WithHyphenPrefixedParameters(true),
	)
}

func execute(args []string) error {
	if err := kernel.Err(); err != nil {
		return fault.Input(err)
	}
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := newParser().Parse(args)
	if err != nil {
		return fault.Inputf("%w. Add --help to see the usage", err)
	}
	return command.Run()
}

// interruptible returns a context that the first Ctrl-C or SIGTERM cancels, for
// commands that have something to save or stop. A second signal ends the process.
func interruptible() (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
