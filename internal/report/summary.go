// Package report turns runs and sweeps into tables, plots and self-contained HTML pages.
package report

import (
	"fmt"
	"slices"

	"sactrain/internal/run"
	"sactrain/internal/settings"
	"sactrain/internal/stats"
	"sactrain/internal/sweep"
)

// Summary is what a sweep has found so far.
type Summary struct {
	Version int    `json:"version"`
	Name    string `json:"name"`
	// Measures lists the kinds of score that at least one trial has.
	Measures []Measure `json:"measures"`
	Rows     []*Row    `json:"rows"`
	Trials   []*Trial  `json:"trials"`
	// Times adds wall time to the tables, which are otherwise the same wherever the sweep ran.
	Times bool `json:"-"`
}

// Row is a variant on one dataset, or on all of them.
type Row struct {
	// Dataset is empty in a row over all datasets.
	Dataset     string               `json:"dataset"`
	Variant     string               `json:"variant"`
	Changes     string               `json:"changes"`
	Fingerprint string               `json:"data_fingerprint,omitempty"`
	Runs        map[sweep.Status]int `json:"runs"`
	Scores      map[string]*Score    `json:"scores"`
	// strata holds the trials of each dataset. Those of one stratum have one data fingerprint.
	strata [][]*Trial
	env    string
}

// Score summarises one measure over a row's finished trials.
type Score struct {
	Mean stats.Estimate `json:"mean"`
	IQM  stats.Estimate `json:"iqm"`
	// Difference is the mean of this variant's score less the base's, over the Pairs that share a dataset and a seed.
	Difference *stats.Estimate `json:"difference,omitempty"`
	Pairs      int             `json:"pairs"`
}

// Trial is one seed of a row.
type Trial struct {
	Dataset string `json:"dataset"`
	Variant string `json:"variant"`
	Seed    int    `json:"seed"`
	sweep.Outcome
	Scores map[string]float64 `json:"scores"`
	// Seconds is wall time, over every process that worked on the trial.
	Seconds          float64 `json:"seconds"`
	UpdatesPerSecond float64 `json:"updates_per_second"`
	metrics          []run.Metrics
	env              string
}

// Summarize reads a sweep's folder.
func Summarize(folder sweep.Folder) (*Summary, error) {
	plan, err := folder.Plan()
	if err != nil {
		return nil, err
	}
	rows := make([]*Row, len(plan.Cells))
	for i := range rows {
		if rows[i], err = readRow(folder, &plan.Cells[i]); err != nil {
			return nil, err
		}
	}
	return summarize(plan.Name, rows), nil
}

func summarize(name string, rows []*Row) *Summary {
	s := &Summary{Version: 1, Name: name, Rows: rows}
	for _, row := range rows {
		s.Trials = append(s.Trials, row.trials()...)
	}
	s.Measures = slices.DeleteFunc(slices.Clone(measures), func(m Measure) bool { return len(m.values(s.Trials)) == 0 })
	s.Rows = append(s.Rows, overall(s.Rows)...)
	bases := map[string]*Row{}
	for _, row := range s.Rows {
		if row.Variant == sweep.Base {
			bases[row.Dataset] = row
		}
		row.summarize(s.Measures, bases[row.Dataset])
	}
	return s
}

func readRow(folder sweep.Folder, cell *sweep.Cell) (*Row, error) {
	row := &Row{Dataset: cell.Dataset, Variant: cell.Variant, Changes: cell.Changes, env: settings.Text(cell.Settings["env"])}
	var trials []*Trial
	for i, outcome := range folder.Outcomes(cell) {
		t := &Trial{Dataset: cell.Dataset, Variant: cell.Variant, Seed: cell.Trials[i].Seed, Outcome: outcome, env: row.env}
		if err := t.read(); err != nil {
			return nil, fmt.Errorf("%s: %w", t.Run, err)
		}
		t.score()
		trials, row.Fingerprint = append(trials, t), outcome.Fingerprint
	}
	row.strata = [][]*Trial{trials}
	return row, nil
}

func (t *Trial) read() (err error) {
	if t.Status != sweep.Finished {
		return nil
	}
	t.metrics, err = t.Run.Metrics()
	// The result's time is the last process's alone, and the log's stops before the final scoring.
	t.Seconds, t.UpdatesPerSecond = t.Result.Seconds, t.Result.UpdatesPerSecond
	for _, line := range t.metrics {
		t.Seconds = max(t.Seconds, line["seconds"])
	}
	return err
}

func (t *Trial) score() {
	if t.Scores = map[string]float64{}; t.Status != sweep.Finished {
		return
	}
	for _, m := range measures {
		if value, ok := m.of(t); ok {
			t.Scores[m.Key] = value
		}
	}
}

// overall has a row for each variant that runs on every one of several datasets.
func overall(rows []*Row) []*Row {
	var all []*Row
	byVariant := map[string]*Row{}
	for _, row := range rows {
		total := byVariant[row.Variant]
		if total == nil {
			total = &Row{Variant: row.Variant, Changes: row.Changes, env: row.env}
			byVariant[row.Variant], all = total, append(all, total)
		}
		if total.strata = append(total.strata, row.strata...); total.env != row.env {
			total.env = ""
		}
	}
	datasets := len(all[0].strata)
	return slices.DeleteFunc(all, func(total *Row) bool { return datasets < 2 || len(total.strata) < datasets })
}

func (r *Row) trials() []*Trial { return slices.Concat(r.strata...) }

func (r *Row) summarize(measures []Measure, base *Row) {
	r.Runs, r.Scores = map[sweep.Status]int{}, map[string]*Score{}
	for _, t := range r.trials() {
		r.Runs[t.Status]++
	}
	for _, m := range measures {
		if r.Dataset == "" && !m.comparable(r) {
			continue
		}
		var values, differences stats.Strata
		for i, trials := range r.strata {
			values = append(values, m.values(trials))
			differences = append(differences, m.differences(trials, base.strata[i]))
		}
		if !complete(values) {
			continue
		}
		score := &Score{Mean: stats.Bootstrap(values, stats.Mean), IQM: stats.Bootstrap(values, stats.InterquartileMean)}
		if r != base && complete(differences) {
			score.Difference, score.Pairs = new(stats.Bootstrap(differences, stats.Mean)), len(slices.Concat(differences...))
		}
		r.Scores[m.Key] = score
	}
}

// complete is false when a dataset has no score, since a summary of the others would pass for one of all.
func complete(strata stats.Strata) bool {
	return !slices.ContainsFunc(strata, func(scores []float64) bool { return len(scores) == 0 })
}
