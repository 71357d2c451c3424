package logs

import (
	"math"
	"slices"
	"strings"
	"testing"

	"sactrain/datasets"
	"sactrain/envs"
	"sactrain/internal/fault"
)

func mustLoad(t *testing.T, name string) *datasets.Dataset {
	t.Helper()
	log, err := Load([]string{name}, datasets.Options{Python: "unused", MemoryLimit: 1, Action: []string{}})
	if err != nil {
		t.Fatal(err)
	}
	return log
}

func TestBuiltinsHaveTheirQualityAndRepeat(t *testing.T) {
	for name, want := range map[string]struct{ low, high float64 }{
		"builtin:pendulum":        {-1400, -900},
		"builtin:pendulum-medium": {-750, -450},
		"builtin:pendulum-expert": {-180, -120},
	} {
		log, mean := mustLoad(t, name), 0.0
		for _, reward := range log.Rewards {
			mean += float64(reward) / 200
		}
		t.Logf("%s: mean return %.0f", name, mean)
		if mean < want.low || mean > want.high || len(log.Episodes) != 200 || log.Transitions() != 40_000 {
			t.Errorf("%s: mean return %v over %d transitions, want %v over 40000", name, mean, log.Transitions(), want)
		}
		if low, high := slices.Min(log.Actions), slices.Max(log.Actions); low < -2 || low > -1.99 || high < 1.99 || high > 2 {
			t.Errorf("%s: torques run from %v to %v, want -2 to 2", name, low, high)
		}
		if !slices.Equal(log.Actions, mustLoad(t, name).Actions) {
			t.Errorf("%s differs between two loads", name)
		}
	}
}

func TestBuiltinRowsObeyThePendulumsEquation(t *testing.T) {
	log := mustLoad(t, "builtin:pendulum-medium")
	for row, torque := range log.Actions {
		sin, speed := log.Observation(row)[1], log.Observation(row)[2]
		want := min(max(speed+0.05*(15*sin+3*torque), -8), 8)
		if got := log.NextObservations[3*row+2]; math.Abs(float64(got-want)) > 1e-5 {
			t.Fatalf("row %d: the next speed is %v, want %v", row, got, want)
		}
	}
}

func TestMisusedBuiltinIsBadInput(t *testing.T) {
	for want, use := range map[string]struct {
		paths   []string
		options datasets.Options
	}{
		"builtin:pendulum-expert, builtin:pendulum-medium": {paths: []string{"builtin:hopper"}},
		"cannot be mixed":             {paths: []string{"log.csv", "builtin:pendulum"}},
		"--reward does not apply":     {[]string{"builtin:pendulum"}, datasets.Options{Reward: "r"}},
		"--action-low does not apply": {[]string{"builtin:pendulum"}, datasets.Options{ActionLow: []float64{0}}},
	} {
		if _, err := Load(use.paths, use.options); fault.ExitCode(err) != 2 || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want bad input with %q", err, want)
		}
	}
}

// countdown starts at its seed and falls by 1 a step. It terminates at 0, and times out after 3 steps.
type countdown struct {
	left, steps float32
	bound       float32
}

func (c *countdown) Spec() envs.Spec {
	return envs.Spec{
		ObservationNames: []string{"left"}, ActionNames: []string{"a"},
		ActionLow: []float32{-c.bound}, ActionHigh: []float32{c.bound},
	}
}

func (c *countdown) Reset(seed uint64) ([]float32, error) {
	c.left, c.steps = float32(seed), 0
	return []float32{c.left}, nil
}

func (c *countdown) Step(action []float32) (envs.Outcome, error) {
	c.left--
	c.steps++
	return envs.Outcome{
		Observation: []float32{c.left}, Reward: float64(10 * action[0]), Terminated: c.left == 0, Truncated: c.steps == 3,
	}, nil
}

func (*countdown) Close() error { return nil }

type echo struct{ noise }

func (echo) Act(observation, action []float32) error {
	copy(action, observation)
	return nil
}

func TestCollectTellsTerminalsFromTimeOuts(t *testing.T) {
	log, err := Collect(t.Context(), &countdown{bound: 3}, &echo{}, 3, 2)
	if err != nil {
		t.Fatal(err)
	}
	episodes := []datasets.Episode{{Steps: 2, Terminal: true}, {Start: 2, Steps: 3, Terminal: true}, {Start: 5, Steps: 3}}
	if !slices.Equal(log.Episodes, episodes) || log.ActionLow[0] != -3 ||
		!slices.Equal(log.Observations, []float32{2, 1, 3, 2, 1, 4, 3, 2}) ||
		!slices.Equal(log.Actions, []float32{2, 1, 3, 2, 1, 3, 3, 2}) ||
		!slices.Equal(log.Rewards, []float32{20, 10, 30, 20, 10, 30, 30, 20}) ||
		!slices.Equal(log.NextObservations, []float32{1, 0, 2, 1, 0, 3, 2, 1}) {
		t.Errorf("got %+v", log)
	}
}

func TestUnboundedActionsTakeTheirRangeFromTheLogAndCannotBeRandom(t *testing.T) {
	env := &countdown{bound: float32(math.Inf(1))}
	log, err := Collect(t.Context(), env, &echo{}, 1, 7)
	if err != nil || log.ActionLow[0] != 5 || log.ActionHigh[0] != 7 {
		t.Errorf("got %+v, %v, want bounds 5 and 7", log, err)
	}
	if _, err = Collect(t.Context(), env, Random(env.Spec()), 1, 7); err == nil || !strings.Contains(err.Error(), "unbounded") {
		t.Errorf("got %v, want a refusal", err)
	}
}
