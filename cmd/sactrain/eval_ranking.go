package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"sactrain/internal/ope"
	"sactrain/internal/run"
)

// entry is a policy with its score in a simulator, its estimate from a log, or both.
type entry struct {
	candidate run.Candidate
	Path      string `json:"policy"`
	Step      int    `json:"step,omitempty"`
	*run.Score
	*ope.Result
}

func (e *entry) String() string {
	var parts []string
	if e.Score != nil {
		parts = append(parts, e.Score.String())
	}
	if e.Result != nil {
		parts = append(parts, e.Result.String())
	}
	return strings.Join(parts, "\n")
}

// ranking has the keys of its best entry, so that a script reads it as it reads a single result.
type ranking struct {
	*entry
	Entries []*entry `json:"ranking"`
}

// rank goes by the simulator where there is one.
func rank(entries []*entry) ranking {
	slices.Reverse(entries) // a tie goes to the later checkpoint
	slices.SortStableFunc(entries, func(a, b *entry) int {
		if a.Score != nil {
			return cmp.Compare(b.Mean, a.Mean)
		}
		return ope.Compare(*a.Result, *b.Result)
	})
	return ranking{entries[0], entries}
}

func (r ranking) String() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "rank\tpolicy")
	if r.Score != nil {
		fmt.Fprint(table, "\tmean return\tstandard error")
	}
	if r.Result != nil {
		fmt.Fprint(table, "\tvalue\t90% interval\toutside support\tverdict")
	}
	for i, e := range r.Entries {
		fmt.Fprintf(table, "\n%d\t%s", i+1, e.Path)
		if e.Score != nil {
			fmt.Fprintf(table, "\t%.1f\t%.1f", e.Mean, e.StdError)
		}
		if e.Result != nil {
			fmt.Fprintf(table, "\t%.4g\t%.4g to %.4g\t%.0f%%\t%s", e.Value, e.Low, e.High, 100*e.Outside, e.Verdict)
			if !e.Sound {
				fmt.Fprint(table, " (estimate not trusted)")
			}
		}
	}
	fmt.Fprintln(table)
	_ = table.Flush() // a Builder never fails
	return fmt.Sprintf("%s\nFirst is %s.\n%v", &text, r.Path, r.entry)
}
