package ope

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"sactrain/datasets"
	"sactrain/envs"
	"sactrain/internal/logs"
)

// linearValue is the task's value in closed form, for u = gain·x + noise of the given variance:
// V(x) = −xᵀPx − c, with P = I + 0.1KᵀK + γ(A+BK)ᵀP(A+BK). It is averaged over the log's starts.
func linearValue(data *datasets.Dataset, gamma float64, gain [2]float64, variance float64) float64 {
	k := mat.NewDense(1, 2, gain[:])
	closed := mat.NewDense(2, 2, []float64{0.9, 0.2, -0.2 + 0.3*gain[0], 0.9 + 0.3*gain[1]})
	var cost mat.Dense
	cost.Mul(k.T(), k)
	cost.Scale(0.1, &cost)
	cost.Add(&cost, mat.NewDiagDense(2, []float64{1, 1}))
	p := mat.NewDense(2, 2, nil)
	for range 3000 {
		var carried mat.Dense
		carried.Product(closed.T(), p, closed)
		p.Scale(gamma, &carried)
		p.Add(p, &cost)
	}
	value := -(0.1*variance + gamma*(0.2*0.2/3*mat.Trace(p)+0.3*0.3*variance*p.At(1, 1))) / (1 - gamma)
	for _, e := range data.Episodes {
		x := mat.NewVecDense(2, widened(data.Observation(e.Start)))
		value -= mat.Inner(x, p, x) / float64(len(data.Episodes))
	}
	return value
}

func TestLinearQuadraticValueIsWithinFivePercent(t *testing.T) {
	t.Parallel()
	const gamma = 0.95
	env, gain := must(envs.Open(t.Context(), "linear-quadratic", "")), [2]float64{-0.1, -0.6}
	data := must(logs.Collect(t.Context(), env, logs.Random(env.Spec()), 1000, 0))
	// Bounds this wide make tanh linear over the actions that the policy takes.
	const radius = 100
	data.ActionLow, data.ActionHigh = []float32{-radius}, []float32{radius}
	spaces := linear(data, 1, []float32{0, 0}, 0).Description().Spaces
	weights, bias := make([]float32, 2), float32(0)
	for j, k := range gain {
		weights[j] = float32(k) / radius / spaces.ObservationScale[j]
		bias += float32(k) / radius * spaces.ObservationMean[j]
	}
	r := evaluate(t, data, linear(data, 1, weights, bias), Options{Gamma: gamma})

	want, logger := linearValue(data, gamma, gain, 0), linearValue(data, gamma, [2]float64{}, 4.0/3)
	wantNear(t, "the value", r.Value, want, 0.05*math.Abs(want))
	wantNear(t, "the logger's value", r.Behavior, logger, 0.05*math.Abs(logger))
	wantVerdict(t, r, Better, "")
}
