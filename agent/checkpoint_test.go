package agent

import (
	"errors"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"sactrain/internal/fault"
	"sactrain/internal/tensorfile"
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

// The checksum only shows that a file is as it was written, so this writes bad headers with good checksums.
func FuzzResume(f *testing.F) {
	config, path := small(DefaultAlgo), filepath.Join(f.TempDir(), "checkpoint")
	config.Hidden, config.BehaviorSteps = []int{4}, 1
	buffer := must(replay.New(valve(1), config.Options))
	saved := must(New(f.Context(), config, buffer, Options{Threads: 1}))
	defer saved.Close()
	if err := saved.Save(path); err != nil {
		f.Fatal(err)
	}
	file := must(tensorfile.Read(path))
	for _, change := range []string{`"step":0`, `"step":-1`, `"behavior_components":1000000`, `"behavior_components":2`, `"settings":{"hidden":[9,[]]}`} {
		f.Add(strings.TrimSuffix(file.Metadata[metadataKey], "}") + "," + change + "}")
	}
	f.Fuzz(func(t *testing.T, header string) {
		file.Metadata[metadataKey] = header
		if err := file.Write(path); err != nil {
			t.Fatal(err)
		}
		a, err := Resume(path, config, buffer, Options{Threads: 1})
		if err != nil {
			return
		}
		defer a.Close()
		if err := errors.Join(a.Update(), a.Update()); err != nil || a.Step() < 2 {
			t.Errorf("an accepted checkpoint reached step %d: %v", a.Step(), err)
		}
	})
}
