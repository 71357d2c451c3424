package main

import (
	"context"
	"fmt"
	"os"

	"sactrain/datasets"
	"sactrain/internal/fault"
	"sactrain/internal/logs"
	"sactrain/internal/ope"
	"sactrain/internal/run"
)

// judge estimates each entry's value from the log, and stores it in the entry's run.
func (c *evalCommand) judge(ctx context.Context, entries []*entry, reading datasets.Options) error {
	gamma, err := c.gamma(entries)
	if err != nil {
		return err
	}
	data, err := logs.Load(c.Data, reading)
	if folder := c.settingsSource(entries); err != nil && folder != "" {
		err = fmt.Errorf("%w\nThe log was read with the column settings of %s. Flags override them, and a policy file as RUN has none", err, folder)
	}
	if err != nil {
		return fault.Input(err)
	}
	defer func() { _ = data.Close() }()
	for _, e := range entries {
		if err := ope.CheckColumns(e.candidate.Policy, data); err != nil {
			return fmt.Errorf("%s: %w", e.Path, err)
		}
	}
	fingerprint := data.Fingerprint()
	var judge *ope.Judge
	for i, e := range entries {
		folder := e.candidate.Folder
		if i == 0 || folder != entries[i-1].candidate.Folder {
			if judge, err = c.newJudge(folder, data, fingerprint, gamma); err != nil {
				return err
			}
		}
		fmt.Fprintf(os.Stderr, "Fitting the value of %s on %d transitions (%d of %d).\n", e.Path, data.Transitions(), i+1, len(entries))
		result, err := judge.Evaluate(ctx, e.candidate.Policy)
		if err != nil {
			return fmt.Errorf("%s: %w", e.Path, err)
		}
		if e.Result = &result; e.Step == 0 {
			continue
		}
		if err := folder.AddEvaluation(c.Data, fingerprint, run.Judged{Step: e.Step, Result: result}); err != nil {
			fmt.Fprintf(os.Stderr, "Note: reports will not show this result: %v.\n", err)
		}
	}
	return nil
}

func (c *evalCommand) newJudge(folder run.Folder, data *datasets.Dataset, fingerprint string, gamma float64) (*ope.Judge, error) {
	options := ope.Options{Gamma: gamma, Threads: int(c.Threads)}
	if folder != "" {
		var err error
		if options.Held, err = folder.HeldOut(data, fingerprint); err != nil {
			return nil, err
		}
	}
	return ope.NewJudge(data, options)
}

// gamma is the one discount at which the entries are compared.
func (c *evalCommand) gamma(entries []*entry) (float64, error) {
	if c.Gamma != nil {
		return *c.Gamma, nil
	}
	gamma := entries[0].candidate.Policy.Description().Gamma
	for _, e := range entries {
		if other := e.candidate.Policy.Description().Gamma; other != gamma {
			return 0, fault.Inputf("%s was trained at gamma %g and %s at %g, so their values cannot be compared. Choose one with --gamma",
				entries[0].Path, gamma, e.Path, other)
		}
	}
	return gamma, nil
}
