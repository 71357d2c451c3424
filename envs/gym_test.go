package envs

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestMain(m *testing.M) {
	testdata, _ := filepath.Abs("testdata")
	_ = os.Setenv("PYTHONPATH", testdata)
	m.Run()
}

func python(t *testing.T) string {
	t.Helper()
	python := os.Getenv("SACTRAIN_PYTHON")
	if python == "" {
		t.Skip("set SACTRAIN_PYTHON to a Python with gymnasium[mujoco]")
	}
	return python
}

func mustOpen(t *testing.T, name string) Env {
	t.Helper()
	env, err := Open(t.Context(), name, python(t))
	check(t, err)
	t.Cleanup(func() { _ = env.Close() })
	return env
}

// play returns the outcomes of one episode of an environment in testdata/toys.py.
func play(t *testing.T, env Env) (outcomes []Outcome, err error) {
	err = Rollout(t.Context(), env, constant{0.25, 4.75, 2, 7}, 4, func(_, _ []float32, outcome Outcome) {
		outcomes = append(outcomes, outcome)
	})
	return outcomes, err
}

func TestBridgeCarriesPendulumUnchanged(t *testing.T) {
	t.Parallel()
	env := mustOpen(t, "gym:Pendulum-v1")
	followTraces(t, env, "pendulum")
	check(t, env.Close())
	_, err := env.Reset(0)
	wantError(t, err, false, "closed")
}

func TestMuJoCoHopperFallsWithoutControl(t *testing.T) {
	t.Parallel()
	env := mustOpen(t, "gym:Hopper-v5")
	check(t, env.Spec().CheckSizes(11, 3))
	var last Outcome
	check(t, Rollout(t.Context(), env, constant{0, 0, 0}, 0, func(_, _ []float32, outcome Outcome) { last = outcome }))
	if !last.Terminated || last.Truncated {
		t.Errorf("the last step is %+v, want a terminal", last)
	}
}

func TestOwnEnvironmentIsFlattenedAndMayPrint(t *testing.T) {
	t.Parallel()
	env := mustOpen(t, "gym:toys:Prints-v0")
	spec := env.Spec()
	if !slices.Equal(spec.ActionLow, []float32{-1, 0, 2, -8}) || !slices.Equal(spec.ActionHigh, []float32{1, 5, 3, 8}) {
		t.Errorf("got %+v", spec)
	}
	outcomes, err := play(t, env)
	check(t, err)
	if last := outcomes[len(outcomes)-1]; len(outcomes) != 3 || !last.Terminated || last.Reward != 14 ||
		!slices.Equal(last.Observation, []float32{0.25, 4.75, 2, 7}) {
		t.Errorf("got %+v", outcomes)
	}
}

func TestSeedReachesEveryGenerator(t *testing.T) {
	t.Parallel()
	start, err := mustOpen(t, "gym:toys:Plain-v0").Reset(0)
	check(t, err)
	// The first numbers of default_rng(0), numpy.random.seed(0) and random.seed(0).
	if want := []float32{0.6369616873214543, 0.5488135039273248, 0.8444218515250481, 0}; !slices.Equal(start, want) {
		t.Errorf("got %v, want %v", start, want)
	}
}

func TestWholeNumberActionsAreRounded(t *testing.T) {
	t.Parallel()
	outcomes, err := play(t, mustOpen(t, "gym:toys:Whole-v0"))
	check(t, err)
	if got, want := outcomes[2].Observation, []float32{0, 5, 2, 7}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestClippedActionStaysInsideFloat64Bounds(t *testing.T) {
	t.Parallel()
	// The toy asserts that its space contains the action, and float32(0.1) is above 0.1.
	_, err := play(t, mustOpen(t, "gym:toys:Fine-v0"))
	check(t, err)
}

func TestOwnTimeLimitLiftsTheStepLimit(t *testing.T) {
	t.Parallel()
	outcomes, err := play(t, mustOpen(t, "gym:toys:Long-v0"))
	check(t, err)
	if len(outcomes) != 80 || !outcomes[79].Truncated {
		t.Errorf("got %d steps, want a time-out at 80", len(outcomes))
	}
}

func TestFailureToOpenSaysWhy(t *testing.T) {
	for name, want := range map[string][]string{
		"gym:Hoper-v5":      {"gym:Hoper-v5", "`Hopper`"},
		"gym:Hopper-v2":     {"gymnasium-robotics"},
		"gym:CartPole-v1":   {"action space is Discrete(2)", "Box"},
		"gym:tosy:Plain-v0": {"no module tosy", "PYTHONPATH"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, err := Open(t.Context(), name, python(t))
			wantInputError(t, err, want...)
		})
	}
	_, err := Open(t.Context(), "gym:broken_toys:Plain-v0", python(t))
	wantError(t, err, false, `broken_toys.py", line 3`, "a_package_nobody_installed")
}

func TestFailureInAnEpisodeSaysWhereAndWhy(t *testing.T) {
	for toy, want := range map[string][]string{
		"Raises":  {"Traceback", "in overheat", "RuntimeError: the boiler burst", "pressure rising"},
		"Exits":   {"toys.py", "out of licences"},
		"Dies":    {"exit status 7"},
		"Crashes": {"Aborted", "toys.py"},
		"NaN":     {"reward NaN"},
		"Shrinks": {"3 numbers, and its space 4"},
	} {
		t.Run(toy, func(t *testing.T) {
			t.Parallel()
			_, err := play(t, mustOpen(t, "gym:toys:"+toy+"-v0"))
			wantError(t, err, false, append(want, toy+"-v0, seed 4, step 2")...)
		})
	}
}

func TestEndlessEpisodeIsRefused(t *testing.T) {
	t.Parallel()
	_, err := play(t, mustOpen(t, "gym:toys:Endless-v0"))
	wantInputError(t, err, "has not ended", "max_episode_steps")
}

func TestCloseReportsTheEnvironmentsException(t *testing.T) {
	t.Parallel()
	env := mustOpen(t, "gym:toys:ClosesBadly-v0")
	_, err := play(t, env)
	check(t, err)
	wantError(t, env.Close(), false, "closing", "the boiler burst")
}

func TestTimeoutCoversTheStart(t *testing.T) {
	t.Setenv(timeoutVariable, "1ms")
	_, err := Open(t.Context(), "gym:Pendulum-v1", python(t))
	wantError(t, err, false, "no answer for 1ms", timeoutVariable)
}

func TestWorkingFolderOffersModulesButHidesNone(t *testing.T) {
	python(t)
	t.Chdir(t.TempDir())
	check(t, os.WriteFile("signal.py", []byte("raise SystemExit('not this one')"), 0o600))
	check(t, os.WriteFile("mine.py", []byte("import toys"), 0o600))
	check(t, mustOpen(t, "gym:mine:Plain-v0").Spec().CheckSizes(4, 4))
}
