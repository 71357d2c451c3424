package replay

import (
	"math"
	"slices"

	"sactrain/datasets"
	"sactrain/policy"
)

// summary describes each column of some rows.
type summary struct{ mean, deviation, low, high []float32 }

func summarize(data *datasets.Dataset, rowAt func(int) []float32) summary {
	first := rowAt(data.Episodes[0].Start)
	width := len(first)
	s := summary{make([]float32, width), make([]float32, width), slices.Clone(first), slices.Clone(first)}
	// Sums of differences from the first row keep a large offset from swamping the variance.
	sums, squares := make([]float64, width), make([]float64, width)
	for _, e := range data.Episodes {
		for row := e.Start; row < e.Start+e.Steps; row++ {
			for j, v := range rowAt(row)[:width] {
				d := float64(v) - float64(first[j])
				sums[j] += d
				squares[j] += d * d
				if v < s.low[j] {
					s.low[j] = v
				} else if v > s.high[j] {
					s.high[j] = v
				}
			}
		}
	}
	n := float64(data.Steps())
	for j, sum := range sums {
		s.mean[j] = float32(float64(first[j]) + sum/n)
		s.deviation[j] = float32(math.Sqrt(max(squares[j]/n-sum/n*sum/n, 0)))
	}
	return s
}

func fitSpaces(data *datasets.Dataset, options Options) policy.Spaces {
	observations, actions := summarize(data, data.Observation), summarize(data, data.Action)
	s := policy.Spaces{
		ObservationNames: data.ObservationNames, ObservationMean: observations.mean,
		ObservationLow: observations.low, ObservationHigh: observations.high,
		ActionNames: data.ActionNames, ActionLow: data.ActionLow, ActionHigh: data.ActionHigh,
		History: options.History, PastActions: options.PastActions,
	}
	if options.RawObservations {
		clear(s.ObservationMean)
		observations.deviation = slices.Repeat([]float32{1}, data.ObservationSize())
	}
	for _, deviation := range observations.deviation {
		var scale float32
		if deviation > 1/math.MaxFloat32*2 {
			scale = 1 / deviation
		}
		s.ObservationScale = append(s.ObservationScale, scale)
	}
	for j, low := range s.ActionLow {
		center, radius := low/2+s.ActionHigh[j]/2, s.ActionHigh[j]/2-low/2
		if actions.low[j] == actions.high[j] {
			center, radius = actions.low[j], 0
		}
		s.ActionCenter, s.ActionRadius = append(s.ActionCenter, center), append(s.ActionRadius, radius)
	}
	return s
}

// RewardScaler maps logged values Q to the Scale·(Q − Offset) that critics learn. The
// offset is taken off values and not off rewards, so it changes no policy even where episodes end.
type RewardScaler struct {
	Scale  float64 `json:"scale"`
	Offset float64 `json:"offset"`
	// Lowest and Highest bound any discounted return, in logged units.
	Lowest  float64 `json:"lowest"`
	Highest float64 `json:"highest"`
}

// apply gives the reward r′ for which Q = r + d·Q₊ becomes Q′ = r′ + d·Q′₊.
func (s RewardScaler) apply(reward, discount float64) float32 {
	return float32(s.Scale * (reward - (1-discount)*s.Offset))
}

func fitRewards(data *datasets.Dataset, options Options) RewardScaler {
	s := RewardScaler{Scale: 1}
	// mean averages f over the transitions, given each one's reward and 1 − discount.
	mean := func(f func(reward, leak float64) float64) float64 {
		sum := 0.0
		for _, e := range data.Episodes {
			for i, reward := range data.Rewards[e.Start : e.Start+data.Usable(e)] {
				leak := 1 - options.Gamma
				if e.Terminal && i == e.Steps-1 {
					leak = 1
				}
				sum += f(float64(reward), leak)
			}
		}
		return sum / float64(data.Transitions())
	}
	magnitude := mean(func(reward, _ float64) float64 {
		s.Lowest, s.Highest = min(s.Lowest, reward/(1-options.Gamma)), max(s.Highest, reward/(1-options.Gamma))
		return math.Abs(reward)
	})
	size := magnitude
	switch options.RewardScaling {
	case "centered":
		// The one constant value whose Bellman errors average zero.
		s.Offset = mean(func(reward, _ float64) float64 { return reward }) / mean(func(_, leak float64) float64 { return leak })
		size = mean(func(reward, leak float64) float64 { return math.Abs(reward - leak*s.Offset) })
	case "return-range":
		returns := data.Returns()
		size = (slices.Max(returns) - slices.Min(returns)) / 1000
	case "none":
		size, magnitude = 1, 1
	}
	if size > 1e-7*magnitude {
		s.Scale = 1 / size
	} else if magnitude > 0 {
		s.Scale = 1 / magnitude
	}
	return s
}
