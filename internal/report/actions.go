package report

import (
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot/plotter"

	"sactrain/datasets"
	"sactrain/internal/logs"
	"sactrain/internal/run"
	"sactrain/policy"
)

const (
	comparedRows = 10_000
	scatterDots  = 500
	bins         = 30
)

// actionView compares the policy with the log in one action column.
type actionView struct {
	Name string
	// Gap is the mean absolute difference, in the column's units.
	Gap    float64
	Charts []*chart
}

func (v *runView) compareActions(paths []string) error {
	p, _, err := run.LoadPolicy(string(v.folder))
	if err != nil {
		return err
	}
	config, err := run.Resolve(v.settings)
	if err != nil {
		return err
	}
	if len(paths) == 0 {
		paths = v.Record.Data
	}
	data, err := logs.Load(paths, config.Reading)
	if err != nil {
		return fmt.Errorf("%w. Say where the run's data is with --data", err)
	}
	defer func() { _ = data.Close() }()
	if fingerprint := data.Fingerprint(); fingerprint != v.Record.Fingerprint {
		return fmt.Errorf("the data has fingerprint %.12s, but the run was trained on %.12s. Give that data with --data", fingerprint, v.Record.Fingerprint)
	}
	logged, chosen, err := sampleActions(p, data)
	if err != nil {
		return err
	}
	for j, name := range data.ActionNames {
		v.Actions = append(v.Actions, actionView{name, floats.Distance(logged[j], chosen[j], 1) / float64(len(logged[j])),
			[]*chart{histograms(name, logged[j], chosen[j], v.color), scatter(name, logged[j], chosen[j], v.color)}})
	}
	v.ActionNote = fmt.Sprintf("The policy's deterministic action at %d logged states, in the log's units. The log is grey.", len(logged[0]))
	if p.Description().PastActions {
		v.ActionNote += " The past actions that the policy sees here are its own."
	}
	return nil
}

// sampleActions gives, by column, the logged and the policy's actions at rows spread over the log.
func sampleActions(p *policy.Policy, data *datasets.Dataset) (logged, chosen [][]float64, err error) {
	logged, chosen = make([][]float64, data.ActionSize()), make([][]float64, data.ActionSize())
	stream, action, history := p.NewStream(), make([]float32, data.ActionSize()), p.Description().History
	// The golden ratio spreads the rows evenly without falling in step with the episodes.
	share, phase := float64(comparedRows)/float64(history)/float64(data.Steps()), -math.Phi
	for _, e := range data.Episodes {
		for row := e.Start; row < e.Start+e.Steps; row++ {
			if _, phase = math.Modf(phase + math.Phi); phase >= share {
				continue
			}
			stream.Reset()
			for past := max(e.Start, row-history+1); past <= row; past++ {
				if err := stream.Act(data.Observation(past), action); err != nil {
					return nil, nil, err
				}
			}
			for j, a := range data.Action(row) {
				logged[j], chosen[j] = append(logged[j], float64(a)), append(chosen[j], float64(action[j]))
			}
		}
	}
	return logged, chosen, nil
}

func span(logged, chosen []float64) (low, high float64) {
	both := slices.Concat(logged, chosen)
	if low, high = slices.Min(both), slices.Max(both); low == high {
		margin := max(1, math.Abs(low)) / 2
		return low - margin, high + margin
	}
	return low, high
}

func histograms(name string, logged, chosen []float64, ink color.NRGBA) *chart {
	c := newChart("", "Share of steps, in percent", name)
	low, high := span(logged, chosen)
	for i, values := range [][]float64{logged, chosen} {
		var shares [bins]float64
		for _, value := range values {
			shares[min(int((value-low)/(high-low)*bins), bins-1)] += 100 / float64(len(values))
		}
		var outline plotter.XYs
		for bin, share := range shares {
			left := low + (high-low)*float64(bin)/bins
			outline = append(outline, plotter.XY{X: left, Y: share}, plotter.XY{X: left + (high-low)/bins, Y: share})
		}
		if i == 0 {
			c.addBand(plotter.XYs{{X: low}, {X: high}}, outline, withAlpha(palette[0], 70))
		} else {
			c.addLine(outline, ink, 1.5)
		}
	}
	return c
}

func scatter(name string, logged, chosen []float64, ink color.NRGBA) *chart {
	c := newChart("", "At the same state", "logged "+name)
	c.plot.Y.Label.Text = "policy"
	low, high := span(logged, chosen)
	c.addLine(plotter.XYs{{X: low, Y: low}, {X: high, Y: high}}, withAlpha(palette[0], 110), 1)
	var dots plotter.XYs
	for i := 0; i < len(logged); i += len(logged)/scatterDots + 1 {
		dots = append(dots, plotter.XY{X: logged[i], Y: chosen[i]})
	}
	c.addDots(dots, withAlpha(ink, 110), 1.4)
	return c
}
