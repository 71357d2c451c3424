package ope

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"sactrain/datasets"
	"sactrain/internal/fault"
	"sactrain/policy"
	"sactrain/replay"
)

// toy is a task with one observation and one action in [−1, 1].
type toy struct {
	start  float32
	step   func(state, action float32) (next, reward float32)
	logger func(random *rand.Rand) float32
}

func uniform(random *rand.Rand) float32 { return 2*random.Float32() - 1 }

// oneState pays 1 whatever is done, and paysAction pays the action.
var (
	oneState   = toy{step: func(_, _ float32) (float32, float32) { return 0, 1 }, logger: uniform}
	paysAction = toy{step: func(_, action float32) (float32, float32) { return 0, action }, logger: uniform}
	// alternating pays the action in state 1, and twice its opposite in state −1.
	alternating = toy{start: 1, logger: uniform, step: func(state, action float32) (float32, float32) {
		return -state, action * (1.5*state - 0.5)
	}}
)

// log makes episodes of the given lengths, which all time out.
func (task toy) log(lengths ...int) *datasets.Dataset {
	random := rand.New(rand.NewPCG(1, 2))
	d := &datasets.Dataset{ObservationNames: []string{"state"}, ActionNames: []string{"push"}, ActionLow: []float32{-1}, ActionHigh: []float32{1}}
	for _, steps := range lengths {
		d.Episodes = append(d.Episodes, datasets.Episode{Start: len(d.Rewards), Steps: steps})
		for state, i := task.start, 0; i < steps; i++ {
			action := task.logger(random)
			next, reward := task.step(state, action)
			d.Observations, d.Actions = append(d.Observations, state), append(d.Actions, action)
			d.Rewards, d.NextObservations, state = append(d.Rewards, reward), append(d.NextObservations, next), next
		}
	}
	return d
}

func times(episodes, steps int) []int { return slices.Repeat([]int{steps}, episodes) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// linear is the one-layer policy tanh(x·weights + bias) on the data's scaled inputs.
func linear(data *datasets.Dataset, history int, weights []float32, bias ...float32) *policy.Policy {
	buffer := must(replay.New(data, replay.Options{Gamma: 0.9, History: history, NStep: 1}))
	return must(policy.New(policy.Description{Spaces: *buffer.Spaces(), Activation: policy.ReLU, Layers: []policy.Layer{{Weights: weights, Bias: bias}}}))
}

func atanh(x float64) float32 { return float32(math.Atanh(x)) }

func constant(data *datasets.Dataset, action float64) *policy.Policy {
	return linear(data, 1, []float32{0}, atanh(action))
}

func evaluate(t *testing.T, data *datasets.Dataset, p *policy.Policy, options Options) Result {
	t.Helper()
	r := must(must(NewJudge(data, options)).Evaluate(t.Context(), p))
	t.Log(r)
	return r
}

func wantNear(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.5g, want %.5g ± %.2g", what, got, want, tolerance)
	}
}

func wantVerdict(t *testing.T, r Result, verdict Verdict, reason string) {
	t.Helper()
	if r.Verdict != verdict || !strings.Contains(strings.Join(r.Reasons, "\n"), reason) {
		t.Errorf("the verdict is %q because %q, want %q because %q", r.Verdict, r.Reasons, verdict, reason)
	}
}

func TestTimeOutsBootstrapOnBothSides(t *testing.T) {
	t.Parallel()
	data := oneState.log(times(30, 5)...)
	r := evaluate(t, data, constant(data, 0.3), Options{Gamma: 0.9})
	wantNear(t, "the value", r.Value, 10, 0.01)
	wantNear(t, "the logger's value", r.Behavior, 10, 0.01)
	wantVerdict(t, r, CannotTell, "within the margin")
}

func TestTerminalsDoNotBootstrap(t *testing.T) {
	t.Parallel()
	data := toy{logger: uniform, step: func(state, _ float32) (float32, float32) { return state + 1, 1 }}.log(times(30, 5)...)
	data.NextObservations = nil
	for i := range data.Episodes {
		data.Episodes[i].Terminal = true
	}
	r := evaluate(t, data, constant(data, 0.3), Options{Gamma: 0.9})
	const want = 1 + 0.9 + 0.81 + 0.729 + 0.6561
	wantNear(t, "the value", r.Value, want, 0.04)
	wantNear(t, "the logger's value", r.Behavior, want, 1e-5)
}

func TestAlternatingStatesWithOppositeBestActions(t *testing.T) {
	t.Parallel()
	data := alternating.log(times(100, 10)...)
	judge := must(NewJudge(data, Options{Gamma: 0.9}))
	for action, verdict := range map[float64]Verdict{0.8: Better, -0.8: Worse} {
		r := must(judge.Evaluate(t.Context(), linear(data, 1, []float32{atanh(action)}, 0)))
		want := (action + 0.9*2*action) / (1 - 0.81)
		wantNear(t, "the value", r.Value, want, 0.01*math.Abs(want))
		wantNear(t, "the logger's value", r.Behavior, 0, r.BehaviorHigh-r.Behavior)
		wantVerdict(t, r, verdict, "")
	}
}

func TestPolicySeesItsHistory(t *testing.T) {
	t.Parallel()
	data := alternating.log(times(100, 10)...)
	// It acts on the state before, which at the start is the first state: right once, then always wrong.
	r := evaluate(t, data, linear(data, 2, []float32{atanh(0.8), 0}, 0), Options{Gamma: 0.9})
	wantNear(t, "the value", r.Value, 2*0.8-(0.8+0.9*1.6)/(1-0.81), 0.15)
}

func TestEveryEpisodeGivesOneStartWhateverItsLength(t *testing.T) {
	t.Parallel()
	data := toy{logger: func(*rand.Rand) float32 { return 0 }, step: oneState.step}.log(3, 17, 2000, 50)
	data.Episodes[3].Midway = true
	for i, e := range data.Episodes {
		for row := e.Start; row < e.Start+e.Steps; row++ {
			state := []float32{3, 2, 1, 2}[i]
			data.Observations[row], data.NextObservations[row], data.Rewards[row] = state, state, state
		}
	}
	r := evaluate(t, data, constant(data, 0), Options{Gamma: 0.5})
	if r.Starts != 3 || r.Diagnostics.HeldOut {
		t.Errorf("there are %d starts, and held out is %t; want 3 and false", r.Starts, r.Diagnostics.HeldOut)
	}
	// An average over rows would be near 2.
	wantNear(t, "the value", r.Value, (6+4+2)/3.0, 0.04)
	wantVerdict(t, r, CannotTell, "too few episodes")
}

func TestLongStretchesAfterGapsServeAsStartsOnlyWhenTrueOnesAreTooFew(t *testing.T) {
	t.Parallel()
	for trueStarts, want := range map[int]int{1: 30, 20: 20} {
		data := oneState.log(append(times(30, 12), times(10, 5)...)...)
		for i := range data.Episodes[trueStarts:] {
			data.Episodes[trueStarts+i].Midway = true
		}
		r := evaluate(t, data, constant(data, 0), Options{Gamma: 0.9})
		if r.Starts != want || r.Restarts != want-trueStarts || !r.Sound {
			t.Errorf("with %d true starts: %d starts, %d after gaps, and doubts %q", trueStarts, r.Starts, r.Restarts, r.Reasons)
		}
		wantNear(t, "the value", r.Value, 10, 0.2)
	}
}

func TestActionsOutsideTheSupportGetNoVerdict(t *testing.T) {
	t.Parallel()
	for name, logger := range map[string]func(*rand.Rand) float32{
		"beyond":  func(r *rand.Rand) float32 { return -0.5 + uniform(r)/10 },
		"between": func(r *rand.Rand) float32 { return []float32{-0.9, -0.9, 0.9}[r.IntN(3)] + uniform(r)/20 },
	} {
		t.Run(name, func(t *testing.T) {
			data := toy{step: paysAction.step, logger: logger}.log(times(40, 20)...)
			r := evaluate(t, data, constant(data, 0.2), Options{Gamma: 0.5})
			wantVerdict(t, r, CannotTell, "outside the data's support at 100%")
			wantNear(t, "the held-out share outside", r.Diagnostics.Outside, 1, 1e-9)
		})
	}
}

func TestValueBeyondTheLoggedStatesGetsNoVerdict(t *testing.T) {
	t.Parallel()
	data := toy{logger: uniform, step: func(clock, action float32) (float32, float32) { return clock + 1, action }}.log(times(30, 3)...)
	wantVerdict(t, evaluate(t, data, constant(data, 0.8), Options{Gamma: 0.8}), CannotTell, `cut off where "state" is outside`)
}

func TestColumnThatTheNetworksIgnoreGetsNoVerdict(t *testing.T) {
	t.Parallel()
	p := constant(oneState.log(5), 0.8)
	wantVerdict(t, evaluate(t, alternating.log(times(30, 4)...), p, Options{Gamma: 0.5}), CannotTell, `"state" never varied`)
}

func TestMovingOrImpossibleValueHasNotConverged(t *testing.T) {
	t.Parallel()
	p := &problem{horizon: 100, unit: 10, lowest: 0, highest: 100}
	steady := []float64{50, 50.01, 49.99}
	for name, c := range map[string]struct {
		solution
		want bool
	}{
		"steady":       {solution{problem: p, means: steady, drift: 0.05}, true},
		"moving":       {solution{problem: p, means: steady, drift: -1}, false},
		"impossible":   {solution{problem: p, means: []float64{102, 102}}, false},
		"not a number": {solution{problem: p, means: steady, drift: math.NaN()}, false},
		"long horizon": {solution{problem: &problem{horizon: 1e5, unit: 10, highest: 100}, means: steady}, false},
	} {
		if c.converged() != c.want {
			t.Errorf("%s: converged is %t", name, !c.want)
		}
	}
}

func TestHeldOutEpisodesAreDiagnosedButNotFitted(t *testing.T) {
	t.Parallel()
	data := paysAction.log(times(40, 20)...)
	held := *data
	held.Episodes = data.Episodes[30:]
	for row := held.Episodes[0].Start; row < len(data.Rewards); row++ {
		data.Rewards[row] += 3
	}
	r := evaluate(t, data, constant(data, 0.5), Options{Gamma: 0.5, Held: &held})
	wantNear(t, "the value", r.Value, 1, 0.03)
	wantNear(t, "the held-out transitions", float64(r.Diagnostics.Transitions), 200, 0)
	wantNear(t, "the TD error", r.Diagnostics.TDError, 3, 0.03)
	wantNear(t, "the distance", r.Diagnostics.ActionDistance, math.Sqrt(1.0/3+0.25)/2, 0.04)
	wantNear(t, "Q", r.Diagnostics.MeanQ, 0.5, 0.1)
	wantNear(t, "the logged return", r.Diagnostics.MeanReturn, 5.8, 0.25)
}

func TestLoggedReturnsDoNotCrossRowsThatDoNotFollow(t *testing.T) {
	t.Parallel()
	data := toy{logger: uniform, step: func(_, _ float32) (float32, float32) { return 0, 1 }}.log(times(30, 4)...)
	for row := range data.Rewards {
		if row%2 == 1 { // a step of another unit, which stays in its own state and earns nothing
			data.Observations[row], data.NextObservations[row], data.Rewards[row] = 1, 1, 0
		}
	}
	wantNear(t, "the logger's value", evaluate(t, data, constant(data, 0), Options{Gamma: 0.5}).Behavior, 2, 0.02)
}

func TestImportanceSamplingEstimatesTheSampledPolicy(t *testing.T) {
	t.Parallel()
	const mean, deviation, radius = 0.4, 0.7, 5
	data := paysAction.log(times(1500, 3)...)
	data.ActionLow, data.ActionHigh = []float32{-radius}, []float32{radius}
	for row := range data.Actions {
		data.Actions[row] *= radius
		data.LogProbs = append(data.LogProbs, float32(-math.Log(2*radius)))
	}
	// By quadrature over u: the mean reward, and the mean squared weight ∫π²/b of one step.
	var reward, squared float64
	for z, dz := -8.0, 0.001; z < 8; z += dz {
		a, density := math.Tanh(mean+deviation*z), math.Exp(-z*z/2)/math.Sqrt(2*math.Pi)
		reward, squared = reward+a*density*dz, squared+2*density/deviation/(1-a*a)*density*dz
	}
	r := evaluate(t, data, linear(data, 1, []float32{0, 0}, mean, float32(math.Log(deviation))), Options{Gamma: 0.5})
	wantNear(t, "the deterministic value", r.Value, 2*math.Tanh(mean), 0.02)
	wantNear(t, "importance sampling", r.Stochastic.ImportanceSampling, 2*reward, 0.05)
	wantNear(t, "doubly robust", r.Stochastic.DoublyRobust, 2*reward, 0.05)
	want := 1500 * (1/squared + 0.5/square(squared) + 0.25/(squared*square(squared))) / 1.75
	wantNear(t, "the effective sample", r.Stochastic.EffectiveEpisodes, want, 0.05*want)
}

func TestEndedEpisodesKeepTheirWeight(t *testing.T) {
	t.Parallel()
	l := &log{starts: []run{{first: 0, end: 1}, {first: 1, end: 3}}}
	var got []float64
	l.eachStep([]float64{math.Log(3), 0, math.Log(2)}, func(_ int, live []run, weights []float64, effective float64) {
		got = append(append(got, weights[:len(live)]...), effective)
	})
	for i, want := range []float64{0.25, 0.75, 16.0 / 10, 0.4, 25.0 / 13} {
		wantNear(t, "a weight or sample size", got[i], want, 1e-12)
	}
}

func TestResultIsTheSameOnAnyNumberOfThreads(t *testing.T) {
	t.Parallel()
	data := paysAction.log(times(20, 5)...)
	one, three := evaluate(t, data, constant(data, 0.5), Options{Gamma: 0.5, Threads: 1}), evaluate(t, data, constant(data, 0.5), Options{Gamma: 0.5, Threads: 3})
	if !reflect.DeepEqual(one, three) {
		t.Errorf("one thread gives %+v, and three %+v", one, three)
	}
}

func TestUnusableInputIsRefused(t *testing.T) {
	t.Parallel()
	for want, spoil := range map[string]func(*datasets.Dataset, *Options){
		"gamma is 1":     func(_ *datasets.Dataset, o *Options) { o.Gamma = 1 },
		"true start":     func(d *datasets.Dataset, _ *Options) { d.Episodes[0].Midway = true },
		"--time-limit":   func(d *datasets.Dataset, _ *Options) { d.Source.Ambiguous = errors.New("pass --time-limit") },
		"data's is flow": func(d *datasets.Dataset, _ *Options) { d.ActionNames = []string{"flow"} },
	} {
		data, options := oneState.log(5), Options{}
		p := constant(data, 0)
		spoil(data, &options)
		judge, err := NewJudge(data, options)
		if err == nil {
			_, err = judge.Evaluate(t.Context(), p)
		}
		if fault.ExitCode(err) != 2 || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want bad input with %q", err, want)
		}
	}
}

func TestCancellingStopsTheFit(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	data := oneState.log(5)
	if _, err := must(NewJudge(data, Options{})).Evaluate(ctx, constant(data, 0)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestUntrustedEstimatesRankLast(t *testing.T) {
	t.Parallel()
	want := []Result{{Sound: true, Value: 2, Outside: 0.05}, {Sound: true, Value: 1}, {Value: 5, Outside: 0.2}, {Value: 9, Outside: 0.9}}
	got := []Result{want[3], want[1], want[2], want[0]}
	if slices.SortFunc(got, Compare); !reflect.DeepEqual(got, want) {
		t.Errorf("the order is %v", got)
	}
}
