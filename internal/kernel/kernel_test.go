package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// onEverySet runs a test on each instruction set that this CPU has.
func onEverySet(t *testing.T, test func(t *testing.T, random *rand.Rand)) {
	defer func(set *instructionSet) { active = set }(active)
	for _, name := range Supported() {
		if err := Use(name); err != nil {
			t.Fatal(err)
		}
		t.Run(name, func(t *testing.T) { test(t, rand.New(rand.NewPCG(1, 2))) })
	}
}

func normals(random *rand.Rand, n int, deviation float64) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(deviation * random.NormFloat64())
	}
	return values
}

func widen(values []float32) []float64 {
	wide := make([]float64, len(values))
	for i, v := range values {
		wide[i] = float64(v)
	}
	return wide
}

func near(got float32, want, tolerance float64) bool {
	return math.Abs(float64(got)-want) <= tolerance*(1+math.Abs(want))
}

var oddSizes = []int{1, 2, 3, 7, 8, 9, 15, 16, 17, 31, 33, 47, 49, 63, 64, 65, 100, 131}

func TestElementwiseRoutinesMatchFloat64AndStayInBounds(t *testing.T) {
	one := func(f unaryFunc) binaryFunc { return func(dst, x, _ []float32) { f(dst, x) } }
	cases := map[string]struct {
		run  binaryFunc
		want func(x, y float64) float64
	}{
		"exp":          {one(Exp), func(x, _ float64) float64 { return math.Exp(x) }},
		"tanh":         {one(Tanh), func(x, _ float64) float64 { return math.Tanh(x) }},
		"logTanhSlope": {one(LogTanhSlope), func(x, _ float64) float64 { return -2 * math.Log(math.Cosh(x)) }},
		"log": {func(dst, x, _ []float32) { Mul(dst, x, x); Log(dst, dst) },
			func(x, _ float64) float64 { return math.Log(x * x) }},
		"elu":    {one(ELU), func(x, _ float64) float64 { return map[bool]float64{true: x, false: math.Exp(x) - 1}[x > 0] }},
		"add":    {Add, func(x, y float64) float64 { return x + y }},
		"sub":    {Sub, func(x, y float64) float64 { return x - y }},
		"mul":    {Mul, func(x, y float64) float64 { return x * y }},
		"div":    {Div, func(x, y float64) float64 { return x / y }},
		"gate":   {Gate, func(x, y float64) float64 { return map[bool]float64{true: x}[y > 0] }},
		"affine": {func(dst, x, _ []float32) { Affine(dst, x, 2, -3) }, func(x, _ float64) float64 { return 2*x - 3 }},
		"clamp":  {func(dst, x, _ []float32) { Clamp(dst, x, -1, 2) }, func(x, _ float64) float64 { return min(max(x, -1), 2) }},
		"blend": {func(dst, x, y []float32) { copy(dst, x); Blend(dst, y, 0.0625) },
			func(x, y float64) float64 { return 0.9375*x + 0.0625*y }},
	}
	onEverySet(t, func(t *testing.T, random *rand.Rand) {
		for name, c := range cases {
			for _, n := range oddSizes {
				for _, deviation := range []float64{1e-3, 1, 15} {
					x, y, dst := normals(random, n, deviation), normals(random, n, 1), slices.Repeat([]float32{7}, n+16)
					c.run(dst[:n], x, y)
					for i := range n {
						if want := c.want(float64(x[i]), float64(y[i])); !near(dst[i], want, 4e-7) {
							t.Fatalf("%s(%g, %g) = %g, want %g", name, x[i], y[i], dst[i], want)
						}
					}
					if slices.Min(dst[n:]) != 7 || slices.Max(dst[n:]) != 7 {
						t.Fatalf("%s of %d values wrote past them", name, n)
					}
				}
			}
			dst := []float32{0}
			if c.run(dst, []float32{float32(math.NaN())}, []float32{1}); dst[0] == dst[0] {
				t.Errorf("%s turns NaN into %g, which would hide a divergence", name, dst[0])
			}
		}
	})
}

func standardize(row []float64) []float64 {
	mean, variance := stat.PopMeanVariance(row, nil)
	out := slices.Clone(row)
	floats.AddConst(-mean, out)
	floats.Scale(1/math.Sqrt(variance+1e-5), out)
	return out
}

func TestNormalizeAndItsGradientMatchGonum(t *testing.T) {
	onEverySet(t, func(t *testing.T, random *rand.Rand) {
		for _, width := range oddSizes[2:] {
			const rows = 3
			x, upstream := normals(random, rows*width, 1), normals(random, rows*width, 1)
			Affine(x[:width], x[:width], 1, 30) // a large mean must not cost precision
			y, rectified, dx := make([]float32, len(x)), make([]float32, len(x)), make([]float32, len(x))
			Normalize(y, x, width, false)
			Normalize(rectified, x, width, true)
			NormalizeGradient(dx, x, upstream, width)
			for lo := 0; lo < len(x); lo += width {
				row, weights := widen(x[lo:lo+width]), widen(upstream[lo:lo+width])
				slope := fd.Gradient(nil, func(x []float64) float64 { return floats.Dot(standardize(x), weights) },
					row, &fd.Settings{Formula: fd.Central})
				for j, want := range standardize(row) {
					if !near(y[lo+j], want, 1e-5) || !near(rectified[lo+j], max(want, 0), 1e-5) || !near(dx[lo+j], slope[j], 1e-4) {
						t.Fatalf("width %d, value %d: got %g, %g and gradient %g, want %g and %g",
							width, lo+j, y[lo+j], rectified[lo+j], dx[lo+j], want, slope[j])
					}
				}
			}
		}
	})
}

func TestAdamFollowsThePaper(t *testing.T) {
	onEverySet(t, func(t *testing.T, random *rand.Rand) {
		const n, rate = 37, 0.01
		weights, mean, square := normals(random, n, 1), make([]float32, n), make([]float32, n)
		w, m, v := widen(weights), make([]float64, n), make([]float64, n)
		for count := 1; count <= 20; count++ {
			gradient := normals(random, n, 1)
			step, unbias := AdamFactors(rate, count)
			Adam(weights, mean, square, gradient, 0.5, step, unbias)
			for i, g := range widen(gradient) {
				m[i] = 0.9*m[i] + 0.1*g/2
				v[i] = 0.999*v[i] + 0.001*g*g/4
				w[i] -= rate * m[i] / (1 - math.Pow(0.9, float64(count))) / (math.Sqrt(v[i]/(1-math.Pow(0.999, float64(count)))) + 1e-8)
				if !near(weights[i], w[i], 1e-6) {
					t.Fatalf("step %d: weight %d is %g, want %g", count, i, weights[i], w[i])
				}
			}
		}
	})
}

func TestAdamMomentsNeverBecomeDenormal(t *testing.T) {
	onEverySet(t, func(t *testing.T, _ *rand.Rand) {
		weights, mean, square := []float32{1}, []float32{-1}, []float32{1}
		for range 200_000 {
			Adam(weights, mean, square, []float32{0}, 1, 1e-3, 1)
			for _, moment := range []float32{mean[0], square[0]} {
				if size := math.Abs(float64(moment)); size != 0 && size < 0x1p-126 {
					t.Fatalf("a moment reached %g", moment)
				}
			}
		}
	})
}

func TestUnknownInstructionSetIsRefused(t *testing.T) {
	if err := Use("mmx"); err == nil {
		t.Error("mmx was accepted")
	}
}
