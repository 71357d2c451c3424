// Package audit says what a dataset holds, and what in it may mislead training.
//
//	report := audit.Of(data)
//	for _, finding := range report.Findings {
//		fmt.Println(finding.Message)
//	}
//
// An audit makes one pass over the rows. The costlier checks use a sample of
// bounded size, which is the same every time.
package audit

import (
	"math"

	"sactrain/datasets"
)

// Report describes a dataset. Its numbers are all finite, so it always encodes as JSON.
type Report struct {
	// Version is that of the JSON form.
	Version int `json:"version"`

	Steps           int     `json:"steps"`
	Transitions     int     `json:"transitions"`
	Episodes        int     `json:"episodes"`
	ObservationSize int     `json:"observation_size"`
	ActionSize      int     `json:"action_size"`
	RewardSum       float64 `json:"reward_sum"`

	// These repeat datasets.Source.
	Files     []string            `json:"files"`
	Format    string              `json:"format"`
	Layout    string              `json:"layout"`
	Columns   map[string][]string `json:"columns"`
	Bounds    string              `json:"bounds"`
	Rows      int                 `json:"rows"`
	Dropped   map[string]int      `json:"dropped"`
	Ambiguous bool                `json:"ambiguous"`

	// Terminals counts the episodes that ended the task; the others were cut short.
	Terminals    int            `json:"terminals"`
	Returns      Summary        `json:"returns"`
	Lengths      Summary        `json:"lengths"`
	Rewards      Summary        `json:"rewards"`
	Observations []Column       `json:"observations"`
	Actions      []ActionColumn `json:"actions"`

	// Findings lists the gravest kinds first.
	Findings []Finding `json:"findings"`
}

// Summary describes a set of numbers. Std is that of the population.
type Summary struct {
	Min  float64 `json:"min"`
	Max  float64 `json:"max"`
	Mean float64 `json:"mean"`
	Std  float64 `json:"std"`
}

// Column describes one column.
type Column struct {
	Name string `json:"name"`
	Summary
}

// ActionColumn describes one action column and its bounds.
type ActionColumn struct {
	Column
	Low  float32 `json:"low"`
	High float32 `json:"high"`
	// AtLow and AtHigh are the shares of steps on each bound.
	AtLow  float64 `json:"at_low"`
	AtHigh float64 `json:"at_high"`
	// Variation is the spread that the state does not explain, as a share of Std.
	// It is nil for a constant column, and for a log too short to tell.
	Variation *float64 `json:"variation"`
}

// Finding is one thing to look at before training.
type Finding struct {
	Kind Kind `json:"kind"`
	// Column is empty for a finding about the whole log.
	Column  string `json:"column,omitempty"`
	Message string `json:"message"`
}

// Kind sorts findings.
type Kind string

// The kinds of finding, gravest first.
const (
	AmbiguousEnds        Kind = "ambiguous_ends"
	DeterministicActions Kind = "deterministic_actions"
	TimeGaps             Kind = "time_gaps"
	MisplacedEnds        Kind = "misplaced_ends"
	StuckSensor          Kind = "stuck_sensor"
	Outliers             Kind = "outliers"
	ActionsAtBound       Kind = "actions_at_bound"
)

// Of audits d.
func Of(d *datasets.Dataset) *Report {
	r := &Report{
		Version: 1, Steps: d.Steps(), Transitions: d.Transitions(), Episodes: len(d.Episodes),
		ObservationSize: d.ObservationSize(), ActionSize: d.ActionSize(),
		Files: d.Source.Files, Format: d.Source.Format, Layout: d.Source.Layout, Columns: d.Source.Columns,
		Bounds: d.Source.Bounds, Rows: d.Source.Rows, Dropped: d.Source.Dropped,
		Ambiguous: d.Source.Ambiguous != nil, Findings: []Finding{},
	}
	if r.Ambiguous {
		r.add(AmbiguousEnds, "", d.Source.Ambiguous.Error())
	}
	if r.Steps == 0 {
		return r
	}
	s := newScan(d)
	s.run()
	s.describe(r)
	reportVariation(r, d, s.sensors)
	s.gaps.report(r)
	s.jumps.report(r)
	for i := range s.sensors {
		s.sensors[i].reportStuck(r)
	}
	s.reportOutliers(r)
	reportPiles(r)
	return r
}

func (r *Report) add(kind Kind, column, message string) {
	r.Findings = append(r.Findings, Finding{kind, column, message})
}

// moments accumulates a Summary. Sums are taken about the first value, so that a large offset costs no precision.
type moments struct{ count, first, sum, squares, least, most float64 }

func (m *moments) add(value float64) {
	if m.count == 0 {
		m.first, m.least, m.most = value, value, value
	}
	if value < m.least {
		m.least = value
	} else if value > m.most {
		m.most = value
	}
	offset := value - m.first
	m.count++
	m.sum += offset
	m.squares += offset * offset
}

func (m *moments) summary() Summary {
	if m.count == 0 {
		return Summary{}
	}
	mean := m.sum / m.count
	return Summary{m.least, m.most, m.first + mean, math.Sqrt(max(0, m.squares/m.count-mean*mean))}
}
