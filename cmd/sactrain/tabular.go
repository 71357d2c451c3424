package main

import (
	"sactrain/internal/fault"
	"sactrain/internal/tabular"
)

type tabularCommand struct {
	MDP        string      `arg:"" optional:"" name:"MDP.toml" help:"File with gamma, rewards and transitions (default: an example of three states)."`
	Method     string      `enum:"policy,fitted-q" default:"policy" help:"Policy iteration (policy) or fitted Q-iteration (fitted-q)."`
	Alpha      float64     `placeholder:"A" help:"Temperature. Above 0, the method is soft, with a Boltzmann policy."`
	Sweeps     int         `default:"30" help:"Backups that evaluate each policy."`
	Exact      bool        `help:"Evaluate each policy by a linear solve in place of the sweeps."`
	Iterations int         `default:"10000" help:"Stop after this many iterations if Q has not converged."`
	Output     outputFlags `embed:""`
}

func (*tabularCommand) Help() string {
	return `Prints each iteration's policy and Q table. States and actions count from 1.

Examples:

  sactrain tabular
  sactrain tabular machine.toml --alpha 0.5 --exact`
}

func (c *tabularCommand) Run() error {
	mdp := tabular.Example()
	if c.MDP != "" {
		var err error
		if mdp, err = tabular.Read(c.MDP); err != nil {
			return fault.Input(err)
		}
	}
	result, err := tabular.Solve(mdp, tabular.Options{
		Fitted: c.Method == "fitted-q", Alpha: c.Alpha, Exact: c.Exact, Sweeps: c.Sweeps, Iterations: c.Iterations,
	})
	if err != nil {
		return err
	}
	return c.Output.print(result)
}
