package kernel

import "math"

var portable = instructionSet{
	name:   "portable",
	panels: []panel{{1, 64, []tile{{1, tilePortable}}}},
	exp:    mapOne(math.Exp),
	log:    mapOne(math.Log),
	tanh:   mapOne(math.Tanh),
	logTanhSlope: mapOne(func(x float64) float64 {
		return 2 * (math.Ln2 - math.Abs(x) - math.Log1p(math.Exp(-2*math.Abs(x))))
	}),
	elu: mapOne(func(x float64) float64 { return max(x, 0) + math.Expm1(min(x, 0)) }),
	add: mapTwo(func(x, y float32) float32 { return x + y }),
	sub: mapTwo(func(x, y float32) float32 { return x - y }),
	mul: mapTwo(func(x, y float32) float32 { return x * y }),
	div: mapTwo(func(x, y float32) float32 { return x / y }),
	gate: mapTwo(func(x, y float32) float32 {
		if y > 0 {
			return x
		}
		return 0
	}),
	affine: func(dst, x []float32, scale, shift float32) {
		for i, v := range x {
			dst[i] = scale*v + shift
		}
	},
	clamp: func(dst, x []float32, low, high float32) {
		for i, v := range x {
			dst[i] = min(max(v, low), high)
		}
	},
	blend: func(dst, x []float32, share float32) {
		for i, v := range x {
			dst[i] += share * (v - dst[i])
		}
	},
	adam:              adamPortable,
	dot:               dotPortable,
	normalize:         normalizePortable,
	normalizeGradient: normalizeGradientPortable,
	transpose:         transposePortable,
}

func transposePortable(dst, x []float32, dstStride, xStride, blocks int) {
	copyTransposed(Matrix{dst, 8, 8 * blocks, dstStride, 1}, Matrix{x, 8 * blocks, 8, xStride, 1})
}

func mapOne(f func(float64) float64) unaryFunc {
	return func(dst, x []float32) {
		for i, v := range x {
			dst[i] = float32(f(float64(v)))
		}
	}
}

func mapTwo(f func(x, y float32) float32) binaryFunc {
	return func(dst, x, y []float32) {
		for i, v := range x {
			dst[i] = f(v, y[i])
		}
	}
}

func tilePortable(c, a, b, start, gate []float32, rows []int32,
	cStride, aStride, aStep, bStride, startStride, depth, width int, floor float32) {
	for _, row := range rows {
		i := int(row)
		sums, a := c[i*cStride:][:width], a[i*aStride:]
		copy(sums, start[i*startStride:])
		k := 0
		for ; k+4 <= depth; k += 4 {
			a0, a1, a2, a3 := a[k*aStep], a[(k+1)*aStep], a[(k+2)*aStep], a[(k+3)*aStep]
			b0, b1, b2, b3 := b[k*bStride:][:width], b[(k+1)*bStride:][:width], b[(k+2)*bStride:][:width], b[(k+3)*bStride:][:width]
			for j := range sums {
				sums[j] += a0*b0[j] + a1*b1[j] + a2*b2[j] + a3*b3[j]
			}
		}
		for ; k < depth; k++ {
			for j, v := range b[k*bStride:][:width] {
				sums[j] += a[k*aStep] * v
			}
		}
		for j, sum := range sums {
			if sums[j] = max(sum, floor); len(gate) > 0 && !(gate[i*cStride+j] > 0) {
				sums[j] = 0
			}
		}
	}
}

func dotPortable(dst, x, y []float32, shift float32) {
	for i := range len(x) / len(y) {
		var sum float32
		for k, v := range x[i*len(y):][:len(y)] {
			sum += v * y[k]
		}
		dst[i] = sum + shift
	}
}

const (
	meanDecay   = 0.9
	squareDecay = 0.999
	adamEpsilon = 1e-8
	// A dead unit's moments decay into denormal numbers, which are very slow on
	// some CPUs. These floors stop them short of that, far below adamEpsilon.
	meanFloor   = 1e-20
	squareFloor = 1e-32
)

func adamPortable(weights, mean, square, gradient []float32, scale, step, unbias float32) {
	for i, g := range gradient {
		g *= scale
		mean[i] = float32(meanDecay*mean[i]+(1-meanDecay)*g+meanFloor) - meanFloor
		square[i] = squareDecay*square[i] + (1-squareDecay)*g*g + squareFloor
		weights[i] -= step * mean[i] / (float32(math.Sqrt(float64(square[i])))*unbias + adamEpsilon)
	}
}

// NormalizeEpsilon is added to a row's variance before its root is taken.
const NormalizeEpsilon = 1e-5

// moments returns a row's mean and the reciprocal of its deviation.
func moments(row []float32, perValue float32) (mean, scale float32) {
	var variance float32
	for _, v := range row {
		mean += (v - row[0]) * perValue
	}
	mean += row[0]
	for _, v := range row {
		variance += (v - mean) * (v - mean) * perValue
	}
	return mean, float32(1 / math.Sqrt(float64(variance+NormalizeEpsilon)))
}

func normalizePortable(dst, x []float32, width int, perValue, floor float32) {
	for ; len(x) > 0; dst, x = dst[width:], x[width:] {
		mean, scale := moments(x[:width], perValue)
		for j, v := range x[:width] {
			dst[j] = max((v-mean)*scale, floor)
		}
	}
}

func normalizeGradientPortable(dst, x, gradient []float32, width int, perValue float32) {
	for ; len(x) > 0; dst, x, gradient = dst[width:], x[width:], gradient[width:] {
		mean, scale := moments(x[:width], perValue)
		var level, slope float32
		for j, g := range gradient[:width] {
			level += g * perValue
			slope += g * (x[j] - mean) * perValue
		}
		for j, g := range gradient[:width] {
			dst[j] = scale * (g - level - scale*scale*slope*(x[j]-mean))
		}
	}
}
