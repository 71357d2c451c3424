package envs

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"testing"
)

type trace struct {
	Seed  uint64
	Start []float32
	Steps []struct {
		Action []float32
		Outcome
	}
}

// gymnasiumTraces reads what scripts/gymnasium_traces.py recorded.
func gymnasiumTraces(t *testing.T, name string) []trace {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name + ".json")
	check(t, err)
	var file struct{ Traces []trace }
	check(t, json.Unmarshal(data, &file))
	if len(file.Traces) == 0 || len(file.Traces[0].Steps) < 200 {
		t.Fatal("the stored traces hold no whole episode")
	}
	return file.Traces
}

func followTraces(t *testing.T, env Env, name string) {
	t.Helper()
	// One unit in the last place of a float32 below 8.
	near := func(a, b float32) bool { return math.Abs(float64(a-b)) <= 5e-7 }
	for _, trace := range gymnasiumTraces(t, name) {
		start, err := env.Reset(trace.Seed)
		check(t, err)
		if !slices.Equal(start, trace.Start) {
			t.Fatalf("seed %d starts at %v, want %v", trace.Seed, start, trace.Start)
		}
		for i, want := range trace.Steps {
			got, err := env.Step(want.Action)
			check(t, err)
			if !slices.EqualFunc(got.Observation, want.Observation, near) || math.Abs(got.Reward-want.Reward) > 1e-8 ||
				got.Terminated != want.Terminated || got.Truncated != want.Truncated {
				t.Fatalf("seed %d, step %d: got %+v, want %+v", trace.Seed, i+1, got, want.Outcome)
			}
		}
	}
}

func TestPendulumMatchesGymnasiumStepForStep(t *testing.T) {
	env, err := Open(t.Context(), "pendulum", "")
	check(t, err)
	followTraces(t, env, "pendulum")
}

func TestMountainCarMatchesGymnasiumStepForStep(t *testing.T) {
	env, err := Open(t.Context(), "mountain-car", "")
	check(t, err)
	followTraces(t, env, "mountain-car")
}

func TestPendulumRefusesAnActionOfAnotherSize(t *testing.T) {
	_, err := (&pendulum{}).Step([]float32{0, 0})
	wantInputError(t, err, "action size 1", "3 and 2")
}
