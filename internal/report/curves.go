package report

import (
	"cmp"
	"maps"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/plot/plotter"

	"sactrain/internal/run"
)

const (
	returnMetric = "mean_return"
	// mostPoints keeps the plot of a long run small.
	mostPoints = 100
)

// group is the logs of the runs that one line stands for.
type group struct {
	legendEntry
	logs [][]run.Metrics
}

// curveCharts has a chart for each measure that any log holds, the return first.
func curveCharts(groups []group) []*chart {
	logged := run.Metrics{}
	for _, g := range groups {
		for _, line := range slices.Concat(g.logs...) {
			maps.Copy(logged, line)
		}
	}
	names := slices.Sorted(maps.Keys(logged.Measures()))
	if i := slices.Index(names, returnMetric); i > 0 {
		names = slices.Insert(slices.Delete(names, i, i+1), 0, returnMetric)
	}
	var charts []*chart
	for _, name := range names {
		charts = append(charts, curveChart(name, groups))
	}
	return charts
}

func curveChart(name string, groups []group) *chart {
	c := newChart(name, cmp.Or(map[string]string{returnMetric: "Return during training"}[name], name), "updates")
	means := make([]plotter.XYs, len(groups))
	for i, g := range groups {
		var lowest, highest plotter.XYs
		if means[i], lowest, highest = g.curve(name); len(g.logs) > 1 && len(lowest) > 1 {
			c.addBand(lowest, highest, withAlpha(g.color, 36))
		}
	}
	for i, g := range groups {
		if len(means[i]) == 0 {
			continue
		}
		c.legend = append(c.legend, g.legendEntry)
		if c.addLine(means[i], g.color, 1.3); len(means[i]) <= 20 {
			c.addDots(means[i], g.color, 1.7)
		}
	}
	return c
}

// curve gives the mean, lowest and highest of the runs at each step, averaging neighbouring steps of a long log.
func (g group) curve(name string) (mean, lowest, highest plotter.XYs) {
	atStep := map[float64][]float64{}
	for _, line := range slices.Concat(g.logs...) {
		if value, ok := line[name]; ok {
			atStep[line["step"]] = append(atStep[line["step"]], value)
		}
	}
	for steps := range slices.Chunk(slices.Sorted(maps.Keys(atStep)), max(1, len(atStep)/mostPoints)) {
		var middle, low, high float64
		x, n := stat.Mean(steps, nil), float64(len(steps))
		for _, step := range steps {
			values := atStep[step]
			middle, low, high = middle+stat.Mean(values, nil)/n, low+slices.Min(values)/n, high+slices.Max(values)/n
		}
		mean = append(mean, plotter.XY{X: x, Y: middle})
		lowest, highest = append(lowest, plotter.XY{X: x, Y: low}), append(highest, plotter.XY{X: x, Y: high})
	}
	return mean, lowest, highest
}
