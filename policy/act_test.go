package policy_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/stat"

	"sactrain/policy"
)

// tank has the observations level (mean 50, deviation 10) and a constant, and the actions valve (0 to 100) and a constant.
func tank(history int, pastActions bool, layers ...policy.Layer) *policy.Policy {
	p, err := policy.New(policy.Description{Activation: policy.ReLU, Layers: layers, Spaces: policy.Spaces{
		ObservationNames: []string{"level", "site"}, ObservationMean: []float32{50, 7}, ObservationScale: []float32{0.1, 0},
		ObservationLow: []float32{20, 7}, ObservationHigh: []float32{80, 7},
		ActionNames: []string{"mode", "valve"}, ActionCenter: []float32{3, 50}, ActionRadius: []float32{0, 50},
		ActionLow: []float32{3, 0}, ActionHigh: []float32{3, 100}, History: history, PastActions: pastActions,
	}})
	if err != nil {
		panic(err)
	}
	return p
}

// proportional opens the valve as the level rises, with a deviation of 0.5 before tanh.
func proportional() *policy.Policy {
	return tank(1, false, policy.Layer{Weights: []float32{1, 0, 9, 0}, Bias: []float32{0, -math.Ln2}})
}

// remembering weighs two frames of level, site and past valve.
func remembering() *policy.Policy {
	return tank(2, true, policy.Layer{Weights: []float32{0.1, 9, 0.2, 0.3, 9, 0.4}, Bias: []float32{0}})
}

func valve(u float64) float32 { return float32(50 + 50*math.Tanh(u)) }

func wantValve(t *testing.T, s *policy.Stream, level, want float32) {
	t.Helper()
	action := make([]float32, 2)
	if err := s.Act([]float32{level, 7}, action); err != nil || action[0] != 3 || math.Abs(float64(action[1]-want)) > 1e-4 {
		t.Errorf("level %g gives %v, %v; want [3 %g]", level, action, err, want)
	}
}

func TestStreamKeepsItsHistoryUntilReset(t *testing.T) {
	s := remembering().NewStream()
	for range 2 {
		first := 0.1*1 + 0.3*1
		second := 0.1*1 + 0.3*2 + 0.4*math.Tanh(first)
		wantValve(t, s, 60, valve(first))
		wantValve(t, s, 70, valve(second))
		wantValve(t, s, 40, valve(0.1*2+0.2*math.Tanh(first)-0.3+0.4*math.Tanh(second)))
		s.Reset()
	}
}

func TestHistoryHoldsTheActionInForce(t *testing.T) {
	s := remembering().NewStream()
	wantValve(t, s, 50, 50)
	if err := s.SetLast([]float32{3, 100}); err != nil {
		t.Fatal(err)
	}
	wantValve(t, s, 50, valve(0.4))
}

func TestBadInputIsRefusedAndChangesNothing(t *testing.T) {
	nan, action := float32(math.NaN()), []float32{-1, -1}
	s, b := remembering().NewStream(), proportional().NewBatch()
	for want, err := range map[string]error{
		`"site" is NaN`:        s.Act([]float32{80, nan}, action),
		`"level" is +Inf`:      s.Act([]float32{float32(math.Inf(1)), 7}, action),
		"not 1 to 2":           s.Act([]float32{80}, action),
		"not 2 to 1":           s.Act([]float32{80, 7}, action[:1]),
		`"valve" is NaN`:       s.SetLast([]float32{3, nan}),
		"has 1 values":         s.SetLast([]float32{3}),
		"3 limits":             s.LimitChange(1, 1, 1),
		`"valve" is -1`:        s.LimitChange(0, -1),
		"not 3 values to 2":    b.Act([]float32{1, 2, 3}, action),
		"not 4 values to 2":    b.Act([]float32{1, 2, 3, 4}, action),
		"value 1 of row 0, co": b.Act([]float32{1, nan}, action),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if action[0] != -1 || action[1] != -1 {
		t.Errorf("the action became %v", action)
	}
	wantValve(t, s, 60, valve(0.4))
}

func TestExtremeInputStaysInBounds(t *testing.T) {
	s, action := remembering().NewStream(), make([]float32, 2)
	for _, v := range []float32{math.MaxFloat32, -math.MaxFloat32, -math.MaxFloat32, 1e-45, 1e20} {
		if err := s.Act([]float32{v, -v}, action); err != nil || action[0] != 3 || !(action[1] >= 0 && action[1] <= 100) {
			t.Errorf("%g gives %v, %v", v, action, err)
		}
	}
}

func TestChangeIsLimitedWithinAnEpisode(t *testing.T) {
	s := proportional().NewStream()
	if err := s.LimitChange(10); err != nil {
		t.Fatal(err)
	}
	wantValve(t, s, 50, 50)
	wantValve(t, s, 80, 60)
	wantValve(t, s, 80, 70)
	wantValve(t, s, 55, valve(0.5))
	wantValve(t, s, 20, valve(0.5)-10)
	s.Reset()
	wantValve(t, s, 20, valve(-3))
	if err := s.SetLast([]float32{3, 500}); err != nil {
		t.Fatal(err)
	}
	wantValve(t, s, 20, 100)
}

func TestOutsideNamesTheFirstColumnBeyondItsRange(t *testing.T) {
	s := proportional().NewStream()
	for observation, want := range map[[2]float32]int{{20, 7}: -1, {80, 7}: -1, {19, 8}: 0, {81, 7}: 0, {50, 8}: 1} {
		if err := s.Act(observation[:], make([]float32, 2)); err != nil || s.Outside() != want {
			t.Errorf("%v gives %d, %v; want %d", observation, s.Outside(), err, want)
		}
	}
}

func TestBatchOfWindowsFollowsTheFormula(t *testing.T) {
	const rows = 101
	var windows, want []float32
	for i := range rows {
		x := float32(i)
		windows = append(windows, x, 7, 3, 100-x, 50, 7, 3, x)
		want = append(want, 3, valve(float64(0.1*(x-50)/10+0.2*(50-x)/50+0.4*(x-50)/50)))
	}
	got := make([]float32, 2*rows)
	err := remembering().NewBatch().Act(windows, got)
	if err != nil || !slices.EqualFunc(got, want, func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-4 }) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestSamplesAreTanhGaussian(t *testing.T) {
	const rows = 20_000
	random, actions := rand.New(rand.NewPCG(1, 1)), make([]float32, 2*rows)
	if err := proportional().NewBatch().Sample(random, slices.Repeat([]float32{53, 7}, rows), actions); err != nil {
		t.Fatal(err)
	}
	var u []float64
	for action := range slices.Chunk(actions, 2) {
		u = append(u, math.Atanh(float64(action[1])/50-1))
	}
	if mean, deviation := stat.MeanStdDev(u, nil); math.Abs(mean-0.3) > 0.015 || math.Abs(deviation-0.5) > 0.01 {
		t.Errorf("before tanh the mean is %g and the deviation %g, want 0.3 and 0.5", mean, deviation)
	}
}

func TestPolicyWithOnlyMeansIsDeterministic(t *testing.T) {
	action := make([]float32, 2)
	err := remembering().NewStream().Sample(rand.New(rand.NewPCG(1, 1)), []float32{50, 7}, action)
	if err != nil || action[1] != 50 || remembering().Stochastic() || !proportional().Stochastic() {
		t.Errorf("got %v, %v, or Stochastic is wrong", action, err)
	}
}

func TestActingAllocatesNothing(t *testing.T) {
	p, random := proportional(), rand.New(rand.NewPCG(1, 1))
	s, b, rows, actions := p.NewStream(), p.NewBatch(), make([]float32, 200), make([]float32, 200)
	err := s.LimitChange(1)
	allocations := testing.AllocsPerRun(10, func() {
		s.Reset()
		err = cmp.Or(err, s.SetLast(actions[:2]), s.Act(rows[:2], actions[:2]), s.Sample(random, rows[:2], actions[:2]),
			b.Act(rows, actions), b.Sample(random, rows, actions))
	})
	if allocations != 0 || err != nil {
		t.Errorf("%g allocations, %v", allocations, err)
	}
}

func TestStreamsShareAPolicy(t *testing.T) {
	p := proportional()
	var group sync.WaitGroup
	for i := range 4 {
		group.Go(func() {
			s := p.NewStream()
			for range 1000 {
				wantValve(t, s, float32(50+10*i), valve(float64(i)))
			}
		})
	}
	group.Wait()
}

// BenchmarkAct times one action of the policy in $SACTRAIN_POLICY, for scripts/bench/act_latency.py.
func BenchmarkAct(b *testing.B) {
	path := os.Getenv("SACTRAIN_POLICY")
	if path == "" {
		b.Skip("SACTRAIN_POLICY names no policy file")
	}
	p, err := policy.Load(path)
	if err != nil {
		b.Fatal(err)
	}
	d := p.Description()
	s, action := p.NewStream(), make([]float32, len(d.ActionNames))
	// The time depends on which units are active, so the observations vary.
	observations := make([][]float32, 1024)
	for i := range observations {
		for j, low := range d.ObservationLow {
			observations[i] = append(observations[i], low+rand.Float32()*(d.ObservationHigh[j]-low))
		}
	}
	for i := 0; b.Loop(); i++ {
		if err := s.Act(observations[i%len(observations)], action); err != nil {
			b.Fatal(err)
		}
	}
}
