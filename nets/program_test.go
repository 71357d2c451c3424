package nets

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"sactrain/internal/kernel"
	"sactrain/policy"
)

// evaluate runs f once on a batch of one, whose inputs are the given rows.
func evaluate(t *testing.T, f func(x ...Node) Node, inputs ...[]float32) float64 {
	p := NewProgram(1, 1, 0)
	t.Cleanup(p.Close)
	p.Phase(1, func(g *Graph) {
		var x []Node
		for _, values := range inputs {
			v := p.Input("x", len(values))
			v.Set(values)
			x = append(x, g.Read(v))
		}
		g.Report("y", Sum(f(x...)))
	})
	p.Run()
	return float64(p.Metrics()[0].Value.Data[0])
}

func TestSaturatedPolicyHasAFiniteCorrectLogProbability(t *testing.T) {
	for _, mean := range []float64{20, -20, 200} {
		got := evaluate(t, func(x ...Node) Node { return NewTanhGaussian(x[0]).Sample(x[1]).LogProb },
			[]float32{float32(mean), -5}, []float32{0.5})
		u := mean + 0.5*math.Exp(-5)
		want := distuv.Normal{Mu: mean, Sigma: math.Exp(-5)}.LogProb(u) + 2*math.Log(math.Cosh(u))
		if math.Abs(got-want) > 1e-6*want {
			t.Errorf("mean %g: the log-probability is %g, want %g", mean, got, want)
		}
	}
}

func TestLoggedActionOnABoundHasTheProbabilityOfTheTail(t *testing.T) {
	normal, edge := distuv.Normal{Mu: 3, Sigma: math.E}, math.Atanh(0.999)
	for action, want := range map[float32]float64{
		1:   math.Log(normal.Survival(edge)),
		-1:  math.Log(normal.CDF(-edge)),
		0.5: normal.LogProb(math.Atanh(0.5)) - math.Log(0.75),
	} {
		got := evaluate(t, func(x ...Node) Node { return NewTanhGaussian(x[0]).LogProb(x[1]) }, []float32{3, 1}, []float32{action})
		if math.Abs(got-want) > 1e-4 {
			t.Errorf("action %g: the log-likelihood is %g, want %g", action, got, want)
		}
	}
	far := evaluate(t, func(x ...Node) Node { return NewTanhGaussian(x[0]).LogProb(x[1]) }, []float32{-3, -5}, []float32{1})
	if z := (edge + 3) / math.Exp(-5); math.Abs(far/(-z*z/2)-1) > 1e-3 {
		t.Errorf("far in the tail, the log-likelihood is %g, want about %g", far, -z*z/2)
	}
}

func TestNoiseIsStandardNormalAndFreshForEachStreamAndStep(t *testing.T) {
	p := NewProgram(4000, 2, 1)
	defer p.Close()
	a, b := p.Input("a", 5), p.Input("b", 5)
	p.Phase(1, func(g *Graph) {
		g.Store(a, g.Normal("a", g.Read(a)))
		g.Store(b, g.Normal("b", g.Read(b)))
	})
	p.Run()
	first, other := widen(a), widen(b)
	p.Run()
	if mean, deviation := stat.MeanStdDev(first, nil); math.Abs(mean) > 0.03 || math.Abs(deviation-1) > 0.03 {
		t.Errorf("the noise has mean %g and deviation %g", mean, deviation)
	}
	for name, values := range map[string][]float64{"stream": other, "step": widen(a), "row": slices.Concat(first[5:], first[:5])} {
		if r := stat.Correlation(first, values, nil); math.Abs(r) > 0.03 {
			t.Errorf("the correlation with the next %s is %g", name, r)
		}
	}
}

// regression learns the product of two inputs, with clipping and a target network.
func regression(t *testing.T, threads int, bfloat bool) *Program {
	p := NewProgram(100, threads, 3)
	t.Cleanup(p.Close)
	p.BFloat16 = bfloat
	f := p.NewMLP("f", Architecture{Sizes: []int{2, 130, 70, 1}, Activation: policy.ReLU, LayerNorm: true})
	target, adam := p.Clone("target", f), p.NewAdam(3e-3, 1, f.Parameters()...)
	p.Phase(1, func(g *Graph) {
		x := g.Uniform("x", g.Read(p.Input("like", 2)))
		loss := Mean(Square(Sub(f.Apply(x), Mul(Columns(x, 0, 1), Columns(x, 1, 2)))))
		g.Report("loss", loss)
		g.Minimize(loss, adam)
		g.Follow(target.Parameters(), f.Parameters(), 0.1)
	})
	return p
}

func TestProgramLearnsTheSameBitsOnAnyNumberOfThreads(t *testing.T) {
	for _, bfloat := range []bool{false, true} {
		var first *Program
		for _, threads := range []int{1, 2, 3, 7} {
			p := regression(t, threads, bfloat)
			for range 200 {
				p.Run()
			}
			first = cmp.Or(first, p)
			for i, v := range p.State() {
				if !slices.Equal(v.Value.Data, first.State()[i].Value.Data) {
					t.Errorf("bfloat16 %v: %s differs on %d threads", bfloat, v.Name, threads)
				}
			}
		}
		if loss := first.Metrics()[0].Value.Data[0]; loss > 0.01 { // predicting 0 would give 1/9
			t.Errorf("bfloat16 %v: the loss is still %g", bfloat, loss)
		}
	}
}

func TestBFloat16GradientsAreCloseToFloat32s(t *testing.T) {
	if !kernel.HasBFloat() {
		t.Skip("this CPU has no AVX-512 BF16")
	}
	exact, rounded := regression(t, 2, false), regression(t, 2, true)
	for range 3 { // the later steps use the bfloat16 copies of updated weights
		exact.Run()
		rounded.Run()
	}
	for i, v := range exact.State() {
		if strings.HasPrefix(v.Name, "adam.mean.") {
			want, got := widen(v), widen(rounded.State()[i])
			if gap := floats.Distance(got, want, 2) / floats.Norm(want, 2); gap == 0 || gap > 0.05 {
				t.Errorf("%s is off by a share of %g", v.Name, gap)
			}
		}
	}
}

func widen(v Variable) (values []float64) {
	for _, x := range v.Value.Data {
		values = append(values, float64(x))
	}
	return values
}

func TestSecondDifferentiationOfAGraphIsRefused(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("Gorgonia would have reused the first derivatives")
		}
	}()
	r := newTrial(t, opCases["mean"])
	r.graph.Gradients(r.nodes[0], r.inputs)
}
