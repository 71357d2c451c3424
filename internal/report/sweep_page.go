package report

import (
	"cmp"
	"embed"
	"html/template"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot/plotter"

	"sactrain/internal/sweep"
)

//go:embed pages.html
var pageFiles embed.FS

func render(name string, data any) (string, error) {
	var page strings.Builder
	pages, err := template.ParseFS(pageFiles, "pages.html")
	if err == nil {
		err = pages.ExecuteTemplate(&page, name, data)
	}
	return page.String(), err
}

// section is the plots of one dataset.
type section struct {
	Name, Fingerprint string
	Legend            []legendEntry
	// Omitted counts the variants that have no curve, for want of colours.
	Omitted int
	// Charts are the scores and returns; More are the other logged measures.
	Charts, More []*chart
}

func (s *Summary) page() (string, error) {
	timed := *s
	timed.Times = true
	variants, counts := table{Header: []string{"variant", "changes to the base"}}, map[sweep.Status]int{}
	seen := map[string]bool{sweep.Base: true}
	for _, row := range s.Rows {
		if !seen[row.Variant] {
			variants.Rows, seen[row.Variant] = append(variants.Rows, []string{row.Variant, row.Changes}), true
		}
	}
	for _, t := range s.Trials {
		counts[t.Status]++
	}
	return render("sweep", map[string]any{
		"Title": "Sweep: " + s.Name, "Counts": counts, "Tables": timed.tables(), "Note": intervalNote,
		"Sections": s.sections(), "Variants": variants, "Choices": choiceTable(s.Trials), "Trials": s.trialTable(strings.Clone, "%.5g"),
	})
}

func (s *Summary) sections() []section {
	var names []string
	rows, order := map[string][]*Row{}, map[string]int{}
	for _, row := range s.Rows {
		if rows[row.Dataset] == nil {
			names = append(names, row.Dataset)
		}
		if _, ok := order[row.Variant]; !ok {
			order[row.Variant] = len(order)
		}
		rows[row.Dataset] = append(rows[row.Dataset], row)
	}
	var sections []section
	for _, name := range names {
		if section := s.section(rows[name], order); len(section.Charts)+len(section.More) > 0 {
			sections = append(sections, section)
		}
	}
	return sections
}

// section plots the rows of a dataset. A variant keeps its colour across datasets when there are colours enough.
func (s *Summary) section(rows []*Row, order map[string]int) section {
	shown := s.leading(rows)
	result := section{Name: cmp.Or(rows[0].Dataset, "all datasets"), Fingerprint: rows[0].Fingerprint}
	var groups []group
	colors := map[*Row]legendEntry{}
	for i, row := range shown {
		if len(order) <= len(palette) {
			i = order[row.Variant]
		}
		colors[row] = legendEntry{row.Variant, palette[i]}
		g := group{legendEntry: colors[row]}
		for _, t := range row.trials() {
			g.logs = append(g.logs, t.metrics)
		}
		groups = append(groups, g)
	}
	for _, m := range s.Measures {
		if c := scoreChart(m, rows, colors); c != nil {
			result.Charts = append(result.Charts, c)
		}
	}
	if rows[0].Dataset == "" {
		return result // Curves of different data are never averaged.
	}
	result.Omitted, result.Legend, result.More = len(rows)-len(shown), legendOf(groups), curveCharts(groups)
	if len(result.More) > 0 && result.More[0].key == returnMetric {
		result.Charts, result.More = append(result.Charts, result.More[0]), result.More[1:]
	}
	return result
}

func legendOf(groups []group) []legendEntry {
	var legend []legendEntry
	for _, g := range groups {
		legend = append(legend, g.legendEntry)
	}
	return legend
}

// leading is the base and as many of the best variants as there are colours.
func (s *Summary) leading(rows []*Row) []*Row {
	if len(rows) <= len(palette) {
		return rows
	}
	mean := func(r *Row) float64 {
		for _, m := range s.Measures {
			if score := r.Scores[m.Key]; score != nil {
				return score.Mean.Value
			}
		}
		return math.Inf(-1)
	}
	ranked := slices.Clone(rows)
	slices.SortStableFunc(ranked[1:], func(a, b *Row) int { return cmp.Compare(mean(b), mean(a)) })
	return ranked[:len(palette)]
}

// scoreChart shows each row's runs, mean and interval. It is nil if no row has this score.
func scoreChart(m Measure, rows []*Row, colors map[*Row]legendEntry) *chart {
	c, names := newChart(m.Key, m.Label, "mean, 95% interval and each run"), make([]string, len(rows))
	for i, row := range rows {
		y, score := -float64(i), row.Scores[m.Key]
		names[i] = row.Variant
		if row.Runs[sweep.Finished] < len(row.trials()) {
			names[i] += " (" + row.runsText() + ")"
		}
		if names[i] = shortened(names[i]); score == nil {
			continue
		}
		ink := cmp.Or(colors[row].color, withAlpha(palette[0], 150))
		var runs plotter.XYs
		for _, value := range m.values(row.trials()) {
			runs = append(runs, plotter.XY{X: value, Y: y - 0.2})
		}
		if c.addDots(runs, withAlpha(ink, 120), 1.7); score.Mean.Low != nil {
			c.addLine(plotter.XYs{{X: *score.Mean.Low, Y: y}, {X: *score.Mean.High, Y: y}}, ink, 2)
		}
		c.addDots(plotter.XYs{{X: score.Mean.Value, Y: y}}, ink, 3.5)
	}
	if c.plot.X.Min > c.plot.X.Max {
		return nil
	}
	c.nameRows(names)
	return c
}

// shortened fits a long name to a plot, keeping both ends since grid points differ at either.
func shortened(name string) string {
	const most = 56
	if letters := []rune(name); len(letters) > most {
		return string(letters[:most/2]) + "…" + string(letters[len(letters)-most/2+1:])
	}
	return name
}
