package nets

import (
	"math"

	"sactrain/policy"
)

// loggedActionLimit keeps atanh finite for logged actions that sit on a bound.
const loggedActionLimit = 0.999

// TanhGaussian is the distribution of tanh u, for u normal with independent columns.
type TanhGaussian struct{ Mean, LogStd Node }

// NewTanhGaussian reads a network's output as the means followed by the log deviations.
func NewTanhGaussian(output Node) TanhGaussian {
	size := output.Shape.Cols / 2
	return TanhGaussian{
		Mean:   Columns(output, 0, size),
		LogStd: Clamp(Columns(output, size, 2*size), policy.MinLogStd, policy.MaxLogStd),
	}
}

// Sample is a draw from a distribution, with a log-density for each row.
type Sample struct{ Action, LogProb Node }

// Sample reparameterises a draw as u = μ + σε, given standard normal noise ε. The density
// comes from u and not from the action, so it is exact even where tanh saturates.
func (d TanhGaussian) Sample(noise Node) Sample {
	u := Add(d.Mean, Mul(Exp(d.LogStd), noise))
	return Sample{Tanh(u), d.logDensity(u, noise)}
}

// LogProb is the log-density of logged actions in [−1, 1].
func (d TanhGaussian) LogProb(action Node) Node {
	a := Clamp(action, -loggedActionLimit, loggedActionLimit)
	u := Scale(Log(Div(Shift(a, 1), Affine(a, -1, 1))), 0.5)
	return d.logDensity(u, d.standardize(u))
}

func (d TanhGaussian) standardize(u Node) Node { return Mul(Sub(u, d.Mean), Exp(Scale(d.LogStd, -1))) }

// logDensity is Σ [ln N(u) − ln(1 − tanh²u)], where z = (u − μ)/σ.
func (d TanhGaussian) logDensity(u, z Node) Node {
	normal := Sub(Affine(Square(z), -0.5, -0.5*math.Log(2*math.Pi)), d.LogStd)
	return SumAcross(Sub(normal, logTanhSlope(u)))
}

// KL is KL(d‖other) for each row. tanh is one-to-one, so it is that of the Gaussians:
// Σ [(σ²/σ′² + (μ − μ′)²/σ′² − 1)/2 − ln(σ/σ′)].
func (d TanhGaussian) KL(other TanhGaussian) Node {
	logRatio := Sub(d.LogStd, other.LogStd)
	spread := Add(Exp(Scale(logRatio, 2)), Square(other.standardize(d.Mean)))
	return SumAcross(Sub(Affine(spread, 0.5, -0.5), logRatio))
}
