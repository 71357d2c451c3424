package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/klauspost/cpuid/v2"
	"gonum.org/v1/gonum/mat"
)

func randomMatrix(random *rand.Rand, rows, cols int) Matrix {
	m := NewMatrix(rows, cols)
	copy(m.Data, normals(random, rows*cols, 1))
	return m
}

func toGonum(m Matrix) *mat.Dense {
	dense := mat.NewDense(m.Rows, m.Cols, nil)
	dense.Apply(func(i, j int, _ float64) float64 { return float64(m.Data[i*m.Stride+j*m.Step]) }, dense)
	return dense
}

// randomProduct draws a product of odd sizes, with some mix of the options.
func randomProduct(random *rand.Rand) Product {
	pick := func(extra ...int) int {
		sizes := slices.Concat(extra, oddSizes)
		return sizes[random.IntN(len(sizes))]
	}
	return productOfSize(random, pick(rowBlock+5), pick(depthBlock+3), pick(1, 1, 1))
}

func productOfSize(random *rand.Rand, rows, depth, cols int) Product {
	p := Product{C: randomMatrix(random, rows, cols), A: randomMatrix(random, rows, depth), B: randomMatrix(random, depth, cols)}
	switch random.IntN(4) {
	case 0:
		p.A = randomMatrix(random, depth, rows).T()
	case 1:
		p.Bias, p.ReLU = normals(random, cols, 1), random.IntN(2) == 0
	case 2:
		p.B = randomMatrix(random, depth, cols+5).Columns(2, cols+2)
	case 3:
		p.Gate, p.Work, p.EmptyRows = normals(random, rows*cols, 1), NewWorkspace(), true
		for i := range rows {
			clear(p.A.Row(i)[:depth-random.IntN(2)]) // all of it, or all but the last value
		}
	}
	return p
}

func TestProductMatchesGonumOnOddShapes(t *testing.T) {
	onEverySet(t, func(t *testing.T, random *rand.Rand) {
		for range 600 {
			p := randomProduct(random)
			p.Run()
			var want mat.Dense
			want.Mul(toGonum(p.A), toGonum(p.B))
			for n, got := range p.C.Data {
				i, j := n/p.C.Cols, n%p.C.Cols
				value := want.At(i, j)
				if p.Bias != nil {
					value += float64(p.Bias[j])
				}
				if p.ReLU && value < 0 || p.Gate != nil && p.Gate[n] <= 0 {
					value = 0
				}
				if !near(got, value, 1e-4) {
					t.Fatalf("%dx%dx%d: C[%d,%d] = %g, want %g", p.A.Rows, p.A.Cols, p.C.Cols, i, j, got, value)
				}
			}
		}
	})
}

func TestProductBitsDoNotDependOnHowRowsAreSplit(t *testing.T) {
	onEverySet(t, func(t *testing.T, random *rand.Rand) {
		for range 300 {
			p := randomProduct(random)
			p.Run()
			whole := slices.Clone(p.C.Data)
			clear(p.C.Data)
			for hi := p.C.Rows; hi > 0; {
				lo, part := random.IntN(hi), p
				part.C, part.A = p.C.Slice(lo, hi), p.A.Slice(lo, hi)
				if p.Gate != nil {
					part.Gate = p.Gate[lo*p.C.Cols:]
				}
				part.Run()
				hi = lo
			}
			if !slices.Equal(whole, p.C.Data) {
				t.Fatalf("%dx%dx%d differs when split", p.A.Rows, p.A.Cols, p.C.Cols)
			}
		}
	})
}

// zeroSome zeroes about the given share of a matrix, as ReLU does.
func zeroSome(random *rand.Rand, m Matrix, share float64) {
	for i := range m.Data {
		if random.Float64() < share {
			m.Data[i] = 0
		}
	}
}

func TestSkippingZerosGivesTheDenseBits(t *testing.T) {
	defer func(was bool) { cacheHoldsBlock = was }(cacheHoldsBlock)
	cacheHoldsBlock = cpuid.CPU.Supports(cpuid.BMI1, cpuid.BMI2)
	onEverySet(t, func(t *testing.T, random *rand.Rand) {
		if active.sparse == nil || !cacheHoldsBlock {
			t.Skip("this instruction set has only dense tiles")
		}
		for range 300 {
			rows, depth, cols := 50+random.IntN(250), 64+random.IntN(100), []int{128, 256, 128 + random.IntN(420)}[random.IntN(3)]
			p := productOfSize(random, rows, depth, cols)
			zeroSome(random, p.A, 0.45+0.6*random.Float64())
			p.Work, p.EmptyRows = nil, false
			p.Run()
			dense := slices.Clone(p.C.Data)
			for _, p.Work = range []*Workspace{new(Workspace), NewWorkspace()} {
				copy(p.C.Data, normals(random, len(dense), 1))
				p.EmptyRows = p.Gate != nil
				if p.Run(); !slices.Equal(p.C.Data, dense) {
					t.Fatalf("%dx%dx%d differs when zeros are skipped", rows, depth, cols)
				}
			}
			if rows <= rowBlock && p.runSparse(everyRow[:rows]) == 0 {
				t.Fatalf("%dx%dx%d skipped nothing", rows, depth, cols)
			}
		}
	})
}

func TestPairedProductMatchesGonumOnRoundedValues(t *testing.T) {
	if !HasBFloat() {
		t.Skip("this CPU has no AVX-512 BF16")
	}
	random := rand.New(rand.NewPCG(1, 2))
	rounded := func(m Matrix) *mat.Dense {
		dense := toGonum(m)
		dense.Apply(func(_, _ int, x float64) float64 { // bfloat16 has eight significant bits
			fraction, exponent := math.Frexp(x)
			return math.Ldexp(math.Round(256*fraction)/256, exponent)
		}, dense)
		return dense
	}
	for range 200 {
		rows, pairs, cols := 1+random.IntN(40), 1+random.IntN(70), 1+random.IntN(140)
		a, b := randomMatrix(random, rows, 2*pairs), randomMatrix(random, 2*pairs, cols)
		p := Product{C: NewMatrix(rows, cols), A: NewMatrix(rows, pairs), B: NewMatrix(pairs, cols), Paired: true}
		PairAcross(p.A.Data, a.Data)
		PairDown(p.B.Data, b.Data, cols)
		p.Run()
		var want mat.Dense
		if want.Mul(rounded(a), rounded(b)); !mat.EqualApprox(toGonum(p.C), &want, 1e-4) {
			t.Fatalf("wrong product of %dx%dx%d", rows, 2*pairs, cols)
		}
	}
}

func TestTransposeMatchesGonum(t *testing.T) {
	onEverySet(t, func(t *testing.T, random *rand.Rand) {
		for _, rows := range oddSizes {
			for _, cols := range oddSizes {
				x, dst := randomMatrix(random, rows, cols), NewMatrix(cols, rows+3).Columns(1, rows+1)
				if Transpose(dst, x); !mat.Equal(toGonum(dst), toGonum(x).T()) {
					t.Fatalf("wrong transpose of %dx%d", rows, cols)
				}
			}
		}
	})
}

// BenchmarkProduct gives the limit that the matrix kernel sets on one core. Skipped terms count as work done.
func BenchmarkProduct(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, s := range [][3]int{{126, 256, 256}, {48, 256, 256}, {128, 23, 256}, {128, 128, 128}, {128, 512, 512}, {50, 400, 300}, {50, 300, 400}} {
		for _, layout := range []string{"plain", "transposed"} {
			for _, zeros := range []float64{0, 0.4, 0.5} {
				p := Product{C: NewMatrix(s[0], s[2]), B: randomMatrix(random, s[1], s[2]), Work: NewWorkspace()}
				// One left side, used again and again, would teach the branch predictor where its zeros are.
				var lefts [16]Matrix
				for i := range lefts {
					if lefts[i] = randomMatrix(random, s[0], s[1]); layout == "transposed" {
						lefts[i] = randomMatrix(random, s[1], 256).T().Slice(0, s[0])
					}
					zeroSome(random, lefts[i], zeros)
				}
				b.Run(fmt.Sprintf("%dx%dx%d/%s/zeros=%g", s[0], s[1], s[2], layout, zeros), func(b *testing.B) {
					for i := 0; b.Loop(); i++ {
						p.A = lefts[i%len(lefts)]
						p.Run()
					}
					b.ReportMetric(2*float64(s[0]*s[1]*s[2]*b.N)/b.Elapsed().Seconds()/1e9, "GFLOP/s")
				})
			}
		}
	}
}
