package nets

import "math"

// Mixture is a weighted mixture of tanh-Gaussians.
type Mixture struct {
	Components []TanhGaussian
	// LogWeights has a column for each component. It is nil for a single one.
	LogWeights Node
}

// MixtureOutputs is the width of the output that NewMixture reads.
func MixtureOutputs(components, size int) int {
	if components == 1 {
		return 2 * size
	}
	return components * (2*size + 1)
}

// NewMixture reads a network's output as each component's means and log deviations, followed,
// if there are several, by their logits. No deviation is taken to be under minStd.
func NewMixture(output Node, components int, minStd float64) Mixture {
	if components == 1 {
		return Mixture{Components: []TanhGaussian{readGaussian(output, math.Log(minStd))}}
	}
	width := output.Shape.Cols/components - 1
	logits := Columns(output, components*width, output.Shape.Cols)
	m := Mixture{LogWeights: Sub(logits, LogSumExpAcross(logits))}
	for k := range components {
		m.Components = append(m.Components, readGaussian(Columns(output, k*width, (k+1)*width), math.Log(minStd)))
	}
	return m
}

// LogProb is the log-likelihood of logged actions, as in TanhGaussian.LogProb.
func (m Mixture) LogProb(action Node) Node {
	if m.LogWeights == nil {
		return m.Components[0].LogProb(action)
	}
	each := make([]Node, len(m.Components))
	for k, component := range m.Components {
		each[k] = component.LogProb(action)
	}
	return LogSumExpAcross(Add(Concat(each...), m.LogWeights))
}

// Best is, for each row, the component with the highest score.
func (m Mixture) Best(scores Node) TanhGaussian {
	chosen := Lowest(Scale(scores, -1))
	var best TanhGaussian
	for k, component := range m.Components {
		share := Columns(chosen, k, k+1)
		mean, logStd := Mul(share, component.Mean), Mul(share, component.LogStd)
		if k > 0 {
			mean, logStd = Add(best.Mean, mean), Add(best.LogStd, logStd)
		}
		best = TanhGaussian{mean, logStd}
	}
	return best
}
