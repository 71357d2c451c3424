package agent

import (
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"sactrain/internal/fault"
	"sactrain/replay"
)

func TestEveryAlgorithmResumesToTheSameBitsOnOtherThreads(t *testing.T) {
	t.Parallel()
	twoModes := bandit(1000, func(r *rand.Rand, state float64) ([]float64, float64) {
		return []float64{float64(r.IntN(2)) + 0.02*r.NormFloat64()}, state
	})
	for _, algo := range Algorithms() {
		config, path := small(algo), filepath.Join(t.TempDir(), "checkpoint")
		config.BehaviorSteps = 750
		straight := train(t, config, twoModes, 7)
		if err := straight.Save(path); err != nil {
			t.Fatal(err)
		}
		resumed := must(Resume(path, config, straight.buffer, Options{Threads: 2}))
		advance(t, straight, 30)
		if sameState(straight, resumed) {
			t.Errorf("%s: training changes nothing", algo)
		}
		if advance(t, resumed, 30); !sameState(straight, resumed) {
			t.Errorf("%s: the resumed agent differs", algo)
		}
		resumed.Close()
	}
}

func TestResumeRefusesOtherSettingsOrData(t *testing.T) {
	config, path := small("sac"), filepath.Join(t.TempDir(), "checkpoint")
	a := train(t, config, valve(1), 1)
	if err := a.Save(path); err != nil {
		t.Fatal(err)
	}
	if _, err := Resume(path, config, must(replay.New(valve(2), config.Options)), Options{}); err == nil || !strings.Contains(err.Error(), "other data") {
		t.Errorf("other data gives %v", err)
	}
	config.Polyak = 0.5
	if _, err := Resume(path, config, a.buffer, Options{}); err == nil || !strings.Contains(err.Error(), `polyak was "0.005" and is now "0.5"`) {
		t.Errorf("another setting gives %v", err)
	}
}

func TestRunawayQAndNonFiniteWeightsAreDivergence(t *testing.T) {
	for bias, want := range map[float32]string{1e4: "the rewards allow only", -1e7: "the rewards allow only", 3e38: "critic_loss is +Inf"} {
		a := train(t, small("sac"), valve(1), 1)
		byName(a.parts.program.State())["critic0.2.bias"][0] = bias
		if err := a.Update(); !fault.IsDiverged(err) || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "Try --algo") {
			t.Errorf("Q near %g gives %v", bias, err)
		}
		if err := a.Save(filepath.Join(t.TempDir(), "checkpoint")); bias > 1e38 && !fault.IsDiverged(err) {
			t.Errorf("saving non-finite weights gives %v", err)
		}
	}
}
