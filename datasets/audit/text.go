package audit

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
)

// mostListed is the longest list of names printed in full.
const mostListed = 8

// String is the report as text for a terminal.
func (r *Report) String() string {
	var text strings.Builder
	for _, section := range []func(io.Writer){r.writeSource, r.writeRanges, r.writeActions} {
		table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
		section(table)
		_ = table.Flush() // A strings.Builder cannot fail.
		text.WriteByte('\n')
	}
	if len(r.Findings) == 0 {
		return text.String() + "No findings.\n"
	}
	text.WriteString("Findings\n")
	for _, finding := range r.Findings {
		fmt.Fprintf(&text, "- %s\n", finding.Message)
	}
	return text.String()
}

func (r *Report) writeSource(w io.Writer) {
	if len(r.Files) > 0 {
		fmt.Fprintf(w, "files\t%s\n", listed(r.Files))
	}
	if r.Format != "" {
		fmt.Fprintf(w, "format\t%s, layout %s\n", r.Format, r.Layout)
	}
	for _, role := range slices.SortedFunc(maps.Keys(r.Columns), byRole) {
		fmt.Fprintf(w, "%s\t<- %s\n", role, listed(r.Columns[role]))
	}
	fmt.Fprintf(w, "rows\t%d read, %d used as transitions\n", r.Rows, r.Transitions)
	for _, reason := range slices.Sorted(maps.Keys(r.Dropped)) {
		fmt.Fprintf(w, "dropped\t%d: %s\n", r.Dropped[reason], reason)
	}
	fmt.Fprintf(w, "steps\t%d, with rewards summing to %.8g\n", r.Steps, r.RewardSum)
	fmt.Fprintf(w, "episodes\t%d: %d terminal, %d cut short\n", r.Episodes, r.Terminals, r.Episodes-r.Terminals)
}

// byRole puts the parts of a transition first.
func byRole(a, b string) int {
	first := []string{"next_observation", "reward", "action", "observation"}
	return cmp.Or(cmp.Compare(slices.Index(first, b), slices.Index(first, a)), cmp.Compare(a, b))
}

func (r *Report) writeRanges(w io.Writer) {
	const heading = "\tmin\tmax\tmean\tstd"
	fmt.Fprintln(w, heading)
	for _, c := range []Column{{"episode return", r.Returns}, {"episode length", r.Lengths}, {"reward", r.Rewards}} {
		fmt.Fprintln(w, c.cells())
	}
	fmt.Fprintf(w, "\nobservation (%d)%s\n", r.ObservationSize, heading)
	for _, c := range r.Observations {
		fmt.Fprintln(w, c.cells())
	}
}

func (r *Report) writeActions(w io.Writer) {
	fmt.Fprintf(w, "action (%d)\tmin\tmax\tmean\tstd\tbounds (%s)\tat low\tat high\tvariation\n",
		r.ActionSize, cmp.Or(r.Bounds, "given"))
	for _, a := range r.Actions {
		variation := "-"
		if a.Variation != nil {
			variation = percent(*a.Variation)
		}
		fmt.Fprintf(w, "%s\t%.6g to %.6g\t%s\t%s\t%s\n", a.cells(), a.Low, a.High, percent(a.AtLow), percent(a.AtHigh), variation)
	}
}

func (c Column) cells() string {
	// Adding 0 turns −0 into 0.
	return fmt.Sprintf("%s\t%.6g\t%.6g\t%.6g\t%.6g", printable(c.Name), c.Min+0, c.Max+0, c.Mean, c.Std)
}

// printable quotes a name that would break a table or steer the terminal.
func printable(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return !strconv.IsGraphic(r) }) {
		return strconv.Quote(name)
	}
	return name
}

func listed(names []string) string {
	if len(names) > mostListed {
		return fmt.Sprintf("%s, ..., %s (%d in all)", listed(names[:2]), printable(names[len(names)-1]), len(names))
	}
	shown := make([]string, len(names))
	for i, name := range names {
		shown[i] = printable(name)
	}
	return strings.Join(shown, ", ")
}

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

func counted(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", count, noun)
}
