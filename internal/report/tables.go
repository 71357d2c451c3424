package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"sactrain/internal/astext"
	"sactrain/internal/stats"
	"sactrain/internal/sweep"
)

const (
	allDatasets  = "(all)"
	intervalNote = "Brackets hold 95% bootstrap intervals over seeds. IQM is the interquartile mean. Differences pair runs by seed."
)

// table is text for the terminal, Markdown or HTML.
type table struct {
	Title, Note string
	Header      []string
	Rows        [][]string
}

func (s *Summary) tables() []table {
	var tables []table
	for i, m := range s.Measures {
		tables = append(tables, s.scoreTable(m, i == 0))
	}
	if len(tables) == 0 {
		tables = append(tables, s.scoreTable(Measure{Label: "No scores", Note: "A trial has a score once it finishes, if env is set."}, true))
	}
	if problems := s.problems(); len(problems.Rows) > 0 {
		tables = append(tables, problems)
	}
	return tables
}

// scoreTable leaves out the datasets that have no such score, unless everyDataset is set.
func (s *Summary) scoreTable(m Measure, everyDataset bool) table {
	t := table{Title: m.Label, Note: m.Note, Header: []string{"dataset", "variant", "runs", "mean", "IQM", "difference from base"}}
	if s.Times {
		t.Header = append(t.Header, "seconds a trial")
	}
	decimals := decimalsFor(m.values(s.Trials))
	scored := map[string]bool{}
	for _, row := range s.Rows {
		scored[row.Dataset] = scored[row.Dataset] || row.Scores[m.Key] != nil
	}
	for _, row := range s.Rows {
		if !scored[row.Dataset] && (!everyDataset || row.Dataset == "") {
			continue
		}
		cells := []string{cmp.Or(row.Dataset, allDatasets), row.Variant, row.runsText(), "-", "-", "-"}
		if score := row.Scores[m.Key]; score != nil {
			cells[3], cells[4] = estimateText(&score.Mean, "%.*f", decimals), estimateText(&score.IQM, "%.*f", decimals)
			cells[5] = estimateText(score.Difference, "%+.*f", decimals)
		}
		if s.Times {
			cells = append(cells, row.secondsText())
		}
		t.Rows = append(t.Rows, cells)
	}
	return t
}

// decimalsFor shows the smallest of the scores to three digits, within reason.
func decimalsFor(values []float64) int {
	decimals := 1
	for _, value := range values {
		if value != 0 {
			decimals = max(decimals, 2-int(math.Floor(math.Log10(math.Abs(value)))))
		}
	}
	if slices.ContainsFunc(values, func(value float64) bool { return math.Abs(value) >= 10 }) {
		return min(decimals, 2)
	}
	return min(decimals, 8)
}

func estimateText(e *stats.Estimate, format string, decimals int) string {
	switch {
	case e == nil:
		return "-"
	case e.Low == nil:
		return fmt.Sprintf(format, decimals, e.Value)
	}
	return fmt.Sprintf(format+" ["+format+", "+format+"]", decimals, e.Value, decimals, *e.Low, decimals, *e.High)
}

var troubles = []sweep.Status{sweep.Diverged, sweep.Failed, sweep.Stale, sweep.Unfinished}

func (r *Row) runsText() string {
	text := strconv.Itoa(r.Runs[sweep.Finished])
	if total := len(r.trials()); total != r.Runs[sweep.Finished] {
		text += fmt.Sprint(" of ", total)
	}
	for _, status := range troubles {
		if r.Runs[status] > 0 {
			text += fmt.Sprintf(", %d %s", r.Runs[status], status)
		}
	}
	return text
}

// secondsText is the mean wall time of the finished trials, or empty if there is none.
func (r *Row) secondsText() string {
	if r.Runs[sweep.Finished] == 0 {
		return ""
	}
	sum := 0.0
	for _, t := range r.trials() {
		sum += t.Seconds
	}
	return fmt.Sprintf("%.1f", sum/float64(r.Runs[sweep.Finished]))
}

func (s *Summary) problems() table {
	t := table{Title: "Runs with no score", Note: "The scores above leave these out, which flatters a variant that diverges.",
		Header: []string{"dataset", "variant", "seed", "status", "cause"}}
	for _, trial := range s.Trials {
		if trial.Message != "" {
			t.Rows = append(t.Rows, []string{trial.Dataset, trial.Variant, strconv.Itoa(trial.Seed), string(trial.Status),
				strings.Join(strings.Fields(trial.Message), " ")})
		}
	}
	return t
}

// String is the summary for a terminal.
func (s *Summary) String() string {
	var text strings.Builder
	for _, t := range s.tables() {
		fmt.Fprintf(&text, "%s\n%s\n\n", t.Title, t.Note)
		columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
		for _, row := range slices.Concat([][]string{t.Header}, t.Rows) {
			fmt.Fprintln(columns, strings.Join(row, "\t"))
		}
		_ = columns.Flush() // A strings.Builder cannot fail.
		text.WriteByte('\n')
	}
	return text.String() + intervalNote + "\n"
}

// Markdown is the summary as Markdown tables.
func (s *Summary) Markdown() string {
	var text strings.Builder
	for _, t := range s.tables() {
		fmt.Fprintf(&text, "### %s\n\n%s\n\n", t.Title, t.Note)
		for _, row := range slices.Concat([][]string{t.Header, slices.Repeat([]string{"---"}, len(t.Header))}, t.Rows) {
			for _, cell := range row {
				fmt.Fprintf(&text, "| %s ", astext.Markdown(cell))
			}
			text.WriteString("|\n")
		}
		text.WriteByte('\n')
	}
	return text.String() + intervalNote + "\n"
}
