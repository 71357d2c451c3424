// Package stats summarises the scores of a few runs on each of several datasets, as
// Agarwal et al. advise in "Deep Reinforcement Learning at the Edge of the Statistical Precipice".
package stats

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
)

const (
	resamples = 10_000
	tail      = 0.025
)

// Strata holds the scores of each dataset's runs. None may be empty.
type Strata [][]float64

// Mean gives each stratum the same weight, however many runs it has.
func Mean(strata Strata) float64 {
	sum := 0.0
	for _, scores := range strata {
		sum += stat.Mean(scores, nil)
	}
	return sum / float64(len(strata))
}

// InterquartileMean is the mean of all runs but the lowest and highest quarter, rounded down.
func InterquartileMean(strata Strata) float64 {
	all := slices.Concat(strata...)
	slices.Sort(all)
	cut := len(all) / 4
	return stat.Mean(all[cut:len(all)-cut], nil)
}

// Estimate is a statistic with its 95% interval. The ends are nil
// when a stratum has a single run, which says nothing about the spread.
type Estimate struct {
	Value float64  `json:"value"`
	Low   *float64 `json:"low"`
	High  *float64 `json:"high"`
}

// Bootstrap redraws the runs within each stratum, and takes the percentile interval.
// The same scores always give the same interval.
func Bootstrap(strata Strata, statistic func(Strata) float64) Estimate {
	estimate := Estimate{Value: statistic(strata)}
	drawn := make(Strata, len(strata))
	for i, scores := range strata {
		if len(scores) < 2 {
			return estimate
		}
		drawn[i] = make([]float64, len(scores))
	}
	random, values := rand.NewPCG(1, 2), make([]float64, resamples)
	for r := range values {
		for i, scores := range strata {
			for j := range scores {
				drawn[i][j] = scores[random.Uint64()%uint64(len(scores))]
			}
		}
		values[r] = statistic(drawn)
	}
	slices.Sort(values)
	estimate.Low = new(stat.Quantile(tail, stat.Empirical, values, nil))
	estimate.High = new(stat.Quantile(1-tail, stat.Empirical, values, nil))
	return estimate
}
