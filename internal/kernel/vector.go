package kernel

import "math"

// The routines here fill all of dst, which may be one of the inputs.

// Exp is eˣ. Vector units saturate outside [−87, 88].
func Exp(dst, x []float32) { active.exp(dst, x[:len(dst)]) }

// Log is ln x, for positive x.
func Log(dst, x []float32) { active.log(dst, x[:len(dst)]) }

// Tanh is tanh x.
func Tanh(dst, x []float32) { active.tanh(dst, x[:len(dst)]) }

// LogTanhSlope is ln(1 − tanh²x), accurate even where tanh x rounds to ±1.
func LogTanhSlope(dst, x []float32) { active.logTanhSlope(dst, x[:len(dst)]) }

// ELU is x above zero and eˣ − 1 below.
func ELU(dst, x []float32) { active.elu(dst, x[:len(dst)]) }

// Add is x + y.
func Add(dst, x, y []float32) { active.add(dst, x[:len(dst)], y[:len(dst)]) }

// Sub is x − y.
func Sub(dst, x, y []float32) { active.sub(dst, x[:len(dst)], y[:len(dst)]) }

// Mul is x·y.
func Mul(dst, x, y []float32) { active.mul(dst, x[:len(dst)], y[:len(dst)]) }

// Div is x/y.
func Div(dst, x, y []float32) { active.div(dst, x[:len(dst)], y[:len(dst)]) }

// Gate is x where y is positive, and zero elsewhere.
func Gate(dst, x, y []float32) { active.gate(dst, x[:len(dst)], y[:len(dst)]) }

// Affine is scale·x + shift.
func Affine(dst, x []float32, scale, shift float32) { active.affine(dst, x[:len(dst)], scale, shift) }

// Clamp limits x to [low, high].
func Clamp(dst, x []float32, low, high float32) { active.clamp(dst, x[:len(dst)], low, high) }

// Blend moves dst the given share of the way to x.
func Blend(dst, x []float32, share float32) { active.blend(dst, x[:len(dst)], share) }

// Normalize gives each row of x mean 0 and variance 1, then raises negative values to zero if relu is set.
func Normalize(dst, x []float32, width int, relu bool) {
	mustHoldRows(dst, width)
	active.normalize(dst, x[:len(dst)], width, 1/float32(width), floorFor(relu))
}

// NormalizeGradient carries a gradient back through Normalize (without its ReLU) to x.
func NormalizeGradient(dst, x, gradient []float32, width int) {
	mustHoldRows(dst, width)
	active.normalizeGradient(dst, x[:len(dst)], gradient[:len(dst)], width, 1/float32(width))
}

func mustHoldRows(values []float32, width int) {
	if len(values) == 0 || len(values)%width != 0 {
		panic("kernel: not a whole number of rows")
	}
}

// AdamFactors returns the step and unbias arguments of Adam for update number count, from 1.
func AdamFactors(rate float64, count int) (step, unbias float32) {
	return float32(rate / (1 - math.Pow(meanDecay, float64(count)))),
		float32(1 / math.Sqrt(1-math.Pow(squareDecay, float64(count))))
}

// Adam takes one step down scale·gradient, and updates the running mean and square.
func Adam(weights, mean, square, gradient []float32, scale, step, unbias float32) {
	n := len(weights)
	active.adam(weights, mean[:n], square[:n], gradient[:n], scale, step, unbias)
}
