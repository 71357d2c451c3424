package nets

import (
	"math"

	"sactrain/policy"
)

var logRootTwoPi = 0.5 * math.Log(2*math.Pi)

// TanhGaussian is the distribution of tanh u, for u normal with independent columns.
type TanhGaussian struct{ Mean, LogStd Node }

// NewTanhGaussian reads a network's output as the means followed by the log deviations.
func NewTanhGaussian(output Node) TanhGaussian { return readGaussian(output, policy.MinLogStd) }

func readGaussian(output Node, minLogStd float64) TanhGaussian {
	size := output.Shape.Cols / 2
	return TanhGaussian{Columns(output, 0, size), Clamp(Columns(output, size, 2*size), minLogStd, policy.MaxLogStd)}
}

// Repeat is the distribution with each row repeated, for drawing several samples of it.
func (d TanhGaussian) Repeat(times int) TanhGaussian {
	return TanhGaussian{Repeat(d.Mean, times), Repeat(d.LogStd, times)}
}

// Sample is a draw: u, its Action tanh u, and that action's log-density for each row.
type Sample struct{ U, Action, LogProb Node }

// Sample reparameterises a draw as u = μ + σε, given standard normal noise ε. The density
// comes from u and not from the action, so it is exact even where tanh saturates.
func (d TanhGaussian) Sample(noise Node) Sample {
	u := Add(d.Mean, Mul(Exp(d.LogStd), noise))
	return Sample{u, Tanh(u), SumAcross(d.logDensity(u, noise))}
}

// boundary is the size from which a logged action counts as being on its bound.
const boundary = 0.999

// LogProb is the log-likelihood of logged actions in [−1, 1]. One on a bound has the
// probability of the whole tail there: a density would reward an ever narrower spike.
func (d TanhGaussian) LogProb(action Node) Node {
	a := Clamp(action, -boundary, boundary)
	u := Scale(Log(Div(Shift(a, 1), Affine(a, -1, 1))), 0.5)
	z := d.standardize(u)
	side := Sub(Positive(Sub(action, a)), Positive(Sub(a, action)))
	inside := Affine(Square(side), -1, 1)
	return SumAcross(Add(Mul(inside, d.logDensity(u, z)), logTail(z, side)))
}

func (d TanhGaussian) standardize(u Node) Node { return Mul(Sub(u, d.Mean), Exp(Scale(d.LogStd, -1))) }

// logDensity is ln N(u) − ln(1 − tanh²u), where z = (u − μ)/σ.
func (d TanhGaussian) logDensity(u, z Node) Node {
	return Sub(Sub(Affine(Square(z), -0.5, -logRootTwoPi), d.LogStd), logTanhSlope(u))
}

// logTail is the log of the standard normal's mass above z where side is 1, below z where it is −1, and 0 where it is 0.
func logTail(z, side Node) Node {
	onSides := func(f func(z, side float64) float64) func(dst, z, side []float32) {
		return func(dst, z, side []float32) {
			for i := range dst {
				if dst[i] = 0; side[i] != 0 {
					dst[i] = float32(f(float64(z[i]), float64(side[i])))
				}
			}
		}
	}
	value := func(z, side float64) float64 { return logMassAbove(side * z) }
	slope := func(z, side float64) float64 { return -side * math.Exp(-z*z/2-logRootTwoPi-logMassAbove(side*z)) }
	return binary("logTail", z, side, onSides(value), func(_ []Node, _, g Node) []Node {
		return []Node{Mul(g, binary("logTailSlope", z, side, onSides(slope), nil)), Scale(g, 0)}
	})
}

func logMassAbove(z float64) float64 {
	if z > 30 { // Erfc would soon underflow
		return -z*z/2 - logRootTwoPi - math.Log(z+1/z)
	}
	return math.Log(math.Erfc(z/math.Sqrt2) / 2)
}

// KL is KL(d‖other) for each row. tanh is one-to-one, so it is that of the Gaussians:
// Σ [(σ²/σ′² + (μ − μ′)²/σ′² − 1)/2 − ln(σ/σ′)].
func (d TanhGaussian) KL(other TanhGaussian) Node {
	logRatio := Sub(d.LogStd, other.LogStd)
	spread := Add(Exp(Scale(logRatio, 2)), Square(other.standardize(d.Mean)))
	return SumAcross(Sub(Affine(spread, 0.5, -0.5), logRatio))
}
