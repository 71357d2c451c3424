package ope

import (
	"math/rand/v2"
	"slices"

	"sactrain/internal/keyed"
)

// resample draws each episode's share for a Bayesian bootstrap. Unlike counts, shares are
// never 0, so that every refit has data however few the episodes.
func (l *log) resample(refit int) []float64 {
	random := rand.New(&keyed.Source{Key: keyed.New(uint64(refit), "resample")})
	shares := make([]float64, len(l.data.Episodes))
	for i := range shares {
		shares[i] = random.ExpFloat64()
	}
	return shares
}

func (l *log) evenShares() []float64 { return slices.Repeat([]float64{1}, len(l.data.Episodes)) }

// sampler draws the transitions that are not held out, each in proportion to its episode's share times its weight.
func (l *log) sampler(seed uint64, shares []float64, weights []float32) func(row int) int {
	each := func(visit func(transition int, weight float64)) {
		for _, r := range l.runs {
			for i := r.first; i < r.end; i++ {
				switch {
				case l.held[i]:
				case weights == nil:
					visit(i, shares[r.episode])
				default:
					visit(i, shares[r.episode]*float64(weights[i]))
				}
			}
		}
	}
	total, size := 0.0, max(2*l.len(), 1<<18)
	each(func(_ int, weight float64) { total += weight })
	draws, reached := make([]int32, 0, size+1), 0.0
	each(func(transition int, weight float64) {
		for reached += weight / total * float64(size); float64(len(draws))+0.5 < reached; {
			draws = append(draws, int32(transition))
		}
	})
	key := keyed.New(seed, "batch")
	return func(row int) int { return int(draws[key.At(row).Below(len(draws))]) }
}
