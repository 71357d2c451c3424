package envs

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, input bool, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", parts)
	}
	if _, is := errors.AsType[*InputError](err); is != input {
		t.Errorf("is an InputError: %v, want %v: %v", is, input, err)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("no %q in: %v", part, err)
		}
	}
}

func wantInputError(t *testing.T, err error, parts ...string) {
	t.Helper()
	wantError(t, err, true, parts...)
}

type constant []float32

func (constant) Reset(uint64) {}

func (c constant) Act(_, action []float32) error {
	copy(action, c)
	return nil
}

// seedTorque pushes with a torque that depends on the episode's seed.
type seedTorque struct{ constant }

func (s *seedTorque) Reset(seed uint64) { s.constant = constant{float32(seed%5) - 2} }

// paysSeed is a pendulum whose episodes last two steps, each of which pays the seed.
type paysSeed struct {
	pendulum
	seed uint64
	open *atomic.Int64
}

func (p *paysSeed) Reset(seed uint64) ([]float32, error) {
	p.seed = seed
	return p.pendulum.Reset(seed)
}

func (p *paysSeed) Step(action []float32) (Outcome, error) {
	if p.seed == 13 {
		return Outcome{}, errors.New("unlucky")
	}
	outcome, err := p.pendulum.Step(action)
	outcome.Reward, outcome.Terminated = float64(p.seed), p.steps == 2
	return outcome, err
}

func (p *paysSeed) Close() error {
	p.open.Add(-1)
	return nil
}

func scoreSeeds(ctx context.Context, t *testing.T, episodes int, seed uint64) (Score, error) {
	t.Helper()
	var open atomic.Int64
	score, err := Evaluate(ctx, func() (Env, error) {
		open.Add(1)
		return &paysSeed{open: &open}, nil
	}, func() Actor { return constant{0} }, episodes, seed, 3)
	if open.Load() != 0 {
		t.Errorf("%d environments were left open", open.Load())
	}
	return score, err
}

func TestEpisodeIHasSeedPlusI(t *testing.T) {
	score, err := scoreSeeds(t.Context(), t, 4, 5)
	check(t, err)
	// The squared deviations sum to 20, so the standard error is √(20/3/4).
	if !slices.Equal(score.Returns, []float64{10, 12, 14, 16}) || score.Episodes != 4 || score.Mean != 13 ||
		math.Abs(score.StdError-math.Sqrt(5.0/3)) > 1e-12 {
		t.Errorf("got %+v", score)
	}
}

func TestOneEpisodeScoresAsValidJSON(t *testing.T) {
	score, err := scoreSeeds(t.Context(), t, 1, 2)
	check(t, err)
	got, err := json.Marshal(score)
	check(t, err)
	if want := `{"episodes":1,"mean_return":4,"std_error":0,"returns":[4]}`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestEvaluateStopsAndClosesOnFailure(t *testing.T) {
	_, err := scoreSeeds(t.Context(), t, 20, 0)
	wantError(t, err, false, "pendulum, seed 13, step 1: unlucky")

	_, err = scoreSeeds(t.Context(), t, 0, 0)
	wantInputError(t, err, "0 episodes")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err = scoreSeeds(ctx, t, 5, 0); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after cancelling", err)
	}
}

func TestScoreDoesNotDependOnWorkers(t *testing.T) {
	returns := func(workers int) []float64 {
		score, err := Evaluate(t.Context(), func() (Env, error) { return &pendulum{}, nil },
			func() Actor { return &seedTorque{} }, 30, 7, workers)
		check(t, err)
		return score.Returns
	}
	for _, workers := range []int{0, 2, 7, 100} {
		if got, want := returns(workers), returns(1); !slices.Equal(got, want) {
			t.Errorf("%d workers give %v, and one gives %v", workers, got, want)
		}
	}
}

func TestRolloutShowsTheObservationBeforeTheStepAndTheClippedAction(t *testing.T) {
	want, steps := gymnasiumTraces(t, "pendulum")[0].Start, 0
	check(t, Rollout(t.Context(), &pendulum{}, constant{5}, 0, func(observation, action []float32, outcome Outcome) {
		if steps++; !slices.Equal(observation, want) || action[0] != 2 {
			t.Fatalf("step %d: got %v and %v, want %v and [2]", steps, observation, action, want)
		}
		want = slices.Clone(outcome.Observation)
	}))
	if steps != 200 {
		t.Errorf("got %d steps, want 200", steps)
	}
}

func TestRolloutRefusesANaNAction(t *testing.T) {
	err := Rollout(t.Context(), &pendulum{}, constant{float32(math.NaN())}, 0, nil)
	wantError(t, err, false, "the policy chose the action [NaN]")
}

func TestRescaleMapsBoundsOntoBounds(t *testing.T) {
	spec := Spec{ActionNames: make([]string, 4), ActionLow: []float32{-2, 0, 10, 0}, ActionHigh: []float32{2, 1, 20, 9}}
	low, high, action := []float32{-1, 4, 0, 3}, []float32{1, 8, 1, 3}, make([]float32, 4)
	check(t, Rescale(constant{0.5, 4, 1, 3}, low, high, spec).Act(nil, action))
	if want := []float32{1, 0, 20, 3}; !slices.Equal(action, want) {
		t.Errorf("got %v, want %v", action, want)
	}

	wantInputError(t, Rescale(constant{0}, low[:1], high[:1], spec).Act(nil, action), "action size 4")
	spec.ActionHigh[2] = float32(math.Inf(1))
	wantInputError(t, Rescale(constant{0}, low, high, spec).Act(nil, action), "unbounded")
}

func TestNormalizeUsesD4RLsReferenceReturns(t *testing.T) {
	for name, halfway := range map[string]float64{
		"gym:Hopper-v5": 1607.01, "gym:HalfCheetah-v4": 5927.41, "gym:Walker2d": 2296.96, "gym:Ant-v5": 1777.05,
	} {
		if score, ok := Normalize(name, halfway); !ok || math.Abs(score-50) > 1e-3 {
			t.Errorf("%s: got %v, %v, want 50", name, score, ok)
		}
	}
	for _, name := range []string{"pendulum", "gym:HopperBulletEnv-v0", "gym:mine:Hopper-v5"} {
		if _, ok := Normalize(name, 0); ok {
			t.Errorf("%s has a normalised score", name)
		}
	}
}

func TestOpenRefusesWhatItCannotStart(t *testing.T) {
	_, err := Open(t.Context(), "Hopper-v5", "")
	wantInputError(t, err, `"Hopper-v5"`, "gym:ID")

	_, err = Open(t.Context(), "gym:Hopper-v5", "no-such-python")
	wantInputError(t, err, "no-such-python", "pip install", "--python")

	t.Setenv(timeoutVariable, "soon")
	_, err = Open(t.Context(), "gym:Hopper-v5", "")
	wantInputError(t, err, timeoutVariable, `"soon"`)
}
