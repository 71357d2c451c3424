package report

import (
	"math"
	"strings"
	"testing"

	"sactrain/envs"
	"sactrain/internal/run"
	"sactrain/internal/sweep"
)

var diverged = math.NaN()

// row makes a trial for each return, with seeds from 0.
func row(dataset, variant, env string, returns ...float64) *Row {
	var trials []*Trial
	for seed, value := range returns {
		t := &Trial{Dataset: dataset, Variant: variant, Seed: seed, env: env}
		t.Outcome = sweep.Outcome{Status: sweep.Diverged, Message: "blew up"}
		if !math.IsNaN(value) {
			t.Outcome = sweep.Outcome{Status: sweep.Finished, Best: &sweep.Hindsight{Mean: value + 1000}}
			t.Result.Score = &run.Score{Score: envs.Score{Mean: value}}
		}
		t.score()
		trials = append(trials, t)
	}
	return &Row{Dataset: dataset, Variant: variant, env: env, strata: [][]*Trial{trials}}
}

func TestDifferencesPairBySeedAndDivergenceShows(t *testing.T) {
	s := summarize("", []*Row{row("d", "base", "pendulum", 100, diverged, 300, 400), row("d", "v", "pendulum", diverged, 900, 305, 405)})
	text := strings.Join(strings.Fields(s.String()), " ")
	last, best, _ := strings.Cut(text, "Best in hindsight")
	for part, wanted := range map[string][]string{
		last: {"d v 3 of 4, 1 diverged 536.7 [305.0, 900.0]", "+5.0 [+5.0, +5.0]"},
		best: {"d v 3 of 4, 1 diverged 1536.7", "d base 1 diverged blew up", "d v 0 diverged blew up"},
	} {
		for _, want := range wanted {
			if !strings.Contains(part, want) {
				t.Errorf("no %q in %s", want, part)
			}
		}
	}
}

func TestDatasetsAreCombinedOnlyOnOneScaleAndOnlyIfAllHaveScores(t *testing.T) {
	// These are D4RL's reference returns: the expert's for Hopper, and the random policy's for Walker2d.
	const hopper, walker, hopperExpert, walkerRandom = "gym:Hopper-v5", "gym:Walker2d-v5", 3234.3, 1.629008
	s := summarize("", []*Row{
		row("h", "base", hopper, hopperExpert, hopperExpert, hopperExpert), row("h", "only here", hopper, 1), row("h", "fragile", hopper, 1),
		row("w", "base", walker, walkerRandom), row("w", "fragile", walker, diverged),
	})
	totals := s.Rows[5:]
	if len(totals) != 2 || len(totals[1].Scores) != 0 {
		t.Fatalf("a variant with no score on a dataset has one over all: %v", s)
	}
	if raw, scaled := totals[0].Scores["last"], totals[0].Scores["last_normalized"]; raw != nil || math.Abs(scaled.Mean.Value-50) > 1e-6 {
		t.Errorf("want no raw return over two tasks, and a normalised mean of 50: %v", s)
	}
}

func TestPageSurvivesFlatAndManyVariants(t *testing.T) {
	rows := []*Row{row("d", "base", "pendulum", 0, 0)}
	for i := range 30 {
		rows = append(rows, row("d", strings.Repeat("long ", i+1), "pendulum", 0))
	}
	rows[0].strata[0][0].metrics = []run.Metrics{{"step": 1, "flat": 1e30}}
	page, err := summarize("", rows).page()
	if err != nil || strings.Contains(page, "NaN") || !strings.Contains(page, "The 21 lowest-scoring variants") {
		t.Errorf("got error %v, a NaN, or no note on the omitted curves", err)
	}
}
