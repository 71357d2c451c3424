package audit

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"sactrain/datasets"
)

const episodeSteps = 200

type controller func(state []float64, random *rand.Rand) float64

func curved(s []float64, _ *rand.Rand) float64 { return math.Sin(2*s[0]) * math.Tanh(s[1]) }

func bangBang(s []float64, _ *rand.Rand) float64 { return math.Copysign(1, s[0]*s[1]) }

func noisy(c controller, noise float64) controller {
	return func(s []float64, random *rand.Rand) float64 { return c(s, random) + noise*random.NormFloat64() }
}

func names(prefix string, count int) []string {
	list := make([]string, count)
	for i := range list {
		list[i] = fmt.Sprint(prefix, i)
	}
	return list
}

// plant logs sensors that drift slowly from random starts.
func plant(episodes, sensors int, startSpread float64, act controller) *datasets.Dataset {
	random := rand.New(rand.NewPCG(3, 4))
	d := &datasets.Dataset{
		ObservationNames: names("s", sensors), ActionNames: []string{"valve"},
		ActionLow: []float32{-2}, ActionHigh: []float32{2},
	}
	state := make([]float64, sensors)
	for range episodes {
		d.Episodes = append(d.Episodes, datasets.Episode{Start: len(d.Rewards), Steps: episodeSteps})
		for i := range state {
			state[i] = startSpread * random.NormFloat64()
		}
		for range episodeSteps {
			d.Actions = append(d.Actions, float32(act(state, random)))
			d.Rewards = append(d.Rewards, float32(-state[0]*state[0]))
			for i := range state {
				d.Observations = append(d.Observations, float32(state[i]))
				state[i] += 0.05 * random.NormFloat64()
			}
		}
	}
	return d
}

func healthy() *datasets.Dataset { return plant(20, 3, 1, noisy(curved, 0.2)) }

// expect checks that d has one finding, of that kind and holding that text, or none for kind "".
func expect(t *testing.T, d *datasets.Dataset, kind Kind, text string) {
	t.Helper()
	found := Of(d).Findings
	if kind == "" && len(found) == 0 {
		return
	}
	if len(found) != 1 || found[0].Kind != kind || !strings.Contains(found[0].Message, text) {
		t.Errorf("want %q with %q, got %+v", kind, text, found)
	}
}

func fill(d *datasets.Dataset, column, from, to int, value float32) *datasets.Dataset {
	for row := from; row < to; row++ {
		d.Observation(row)[column] = value
	}
	return d
}

func TestFiguresLeaveOutRowsOutsideEpisodes(t *testing.T) {
	r := Of(&datasets.Dataset{
		ObservationNames: []string{"level"}, ActionNames: []string{"valve"},
		ActionLow: []float32{0}, ActionHigh: []float32{10},
		Observations: []float32{1e7 + 1, 1e7 + 1, 1e7 + 3, -5, 1e7 + 3},
		Actions:      []float32{0, 0, 10, -5, 2},
		Rewards:      []float32{1, 2, 3, 1000, -2},
		Episodes:     []datasets.Episode{{Steps: 3}, {Start: 4, Steps: 1, Terminal: true}},
	})
	got := []any{r.Steps, r.Transitions, r.Episodes, r.Terminals, r.RewardSum, r.Returns, r.Lengths,
		r.Observations[0].Summary, r.Actions[0].AtLow, r.Actions[0].AtHigh, r.Actions[0].Variation == nil}
	want := []any{4, 3, 2, 1, 4.0, Summary{-2, 6, 2, 4}, Summary{1, 3, 2, 1},
		Summary{1e7 + 1, 1e7 + 3, 1e7 + 2, 1}, 0.5, 0.25, true}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestHealthyLogHasNoFindings(t *testing.T) { expect(t, healthy(), "", "") }

func TestDeterministicControllersAreFlagged(t *testing.T) {
	for name, c := range map[string]controller{"curved": curved, "bang-bang": bangBang} {
		for _, sensors := range []int{2, 12} {
			t.Run(fmt.Sprint(name, sensors), func(t *testing.T) {
				expect(t, plant(80, sensors, 1, c), DeterministicActions, `"valve" hardly varies`)
				expect(t, plant(80, sensors, 1, noisy(c, 0.1)), "", "")
			})
		}
	}
}

func TestIntricateControllerIsFlaggedByItsStarts(t *testing.T) {
	intricate := func(s []float64, _ *rand.Rand) float64 {
		sum := 0.0
		for _, value := range s {
			sum += math.Tanh(2*value) / 10
		}
		return sum
	}
	expect(t, plant(80, 12, 0.01, intricate), DeterministicActions, "hardly varies")
	explored := plant(80, 12, 0.01, noisy(intricate, 0.03))
	expect(t, explored, "", "")
	for _, e := range explored.Episodes {
		explored.Actions[e.Start] = 0
	}
	expect(t, explored, "", "")
}

func TestVariationIsTheShareOfNoise(t *testing.T) {
	action := Of(plant(80, 2, 1, noisy(curved, 0.2))).Actions[0]
	if got, want := *action.Variation, 0.2/action.Std; got < 0.8*want || got > 1.4*want {
		t.Errorf("got %g, want about %g", got, want)
	}
}

func TestHeldRandomActionsAreNotDeterministic(t *testing.T) {
	step, held := 0, 0.0
	expect(t, plant(20, 6, 1, func(_ []float64, random *rand.Rand) float64 {
		if step++; step%100 == 1 {
			held = random.Float64()
		}
		return held
	}), "", "")
}

func TestConstantActionIsFlaggedOnce(t *testing.T) {
	d := plant(2, 2, 1, func([]float64, *rand.Rand) float64 { return 2 })
	expect(t, d, DeterministicActions, `"valve" is 2 throughout`)
}

func TestStuckSensors(t *testing.T) {
	expect(t, fill(healthy(), 1, 420, 500, 0.25), StuckSensor, `"s1" usually changes at every step, but stays at 0.25 for 80 steps from episode 2, step 20`)
	expect(t, fill(healthy(), 1, 3900, 4000, 0.25), StuckSensor, "for 100 steps")
	expect(t, fill(healthy(), 1, 400, 600, 0.25), StuckSensor, "for 200 steps")
	expect(t, fill(healthy(), 1, 0, 4000, 7), StuckSensor, `"s1" is 7 throughout`)
}

func TestSignalsThatRestAreNotStuck(t *testing.T) {
	for name, signal := range map[string]func(row int, value float32) float32{
		"set point": func(row int, _ float32) float32 { return float32(row / 70 % 30) },
		"clipped":   func(_ int, value float32) float32 { return max(value, 0) },
		"settling":  func(row int, _ float32) float32 { return float32(1 + math.Pow(0.8, float64(row%episodeSteps))) },
		"untouched": func(row int, value float32) float32 { return value * float32(min(1, row%episodeSteps/80)) },
	} {
		t.Run(name, func(t *testing.T) {
			d := healthy()
			for row := range d.Rewards {
				d.Observation(row)[2] = signal(row, d.Observation(row)[2])
			}
			expect(t, d, "", "")
		})
	}
}

func TestOutliers(t *testing.T) {
	expect(t, fill(healthy(), 2, 613, 614, 500), Outliers, "1 value far outside")
	coded := healthy()
	for row := 207; row < 4000; row += 40 {
		coded.Observation(row)[1] = -9999
	}
	expect(t, coded, Outliers, "the first is -9999, at episode 1, step 7")

	prize := healthy()
	prize.Rewards[episodeSteps-1] = 1e4
	expect(t, prize, Outliers, `"reward"`)
	prize.Episodes[0].Terminal = true
	expect(t, prize, "", "")
}

func TestActionsPiledOnABound(t *testing.T) {
	d := healthy()
	for row := 0; row < len(d.Actions); row += 2 {
		d.Actions[row] = -2
	}
	expect(t, d, ActionsAtBound, "lower bound (-2) in 50.0%")
}

func TestMissingEndFlag(t *testing.T) {
	d := healthy()
	d.Episodes = []datasets.Episode{{Steps: len(d.Rewards)}}
	expect(t, d, MisplacedEnds, "the first is into episode 0, step 200")
}

func TestEndFlagsOneRowOff(t *testing.T) {
	for shift, want := range map[int]string{1: "one row late", -1: "one row early"} {
		d := healthy()
		d.Episodes = d.Episodes[1:19]
		for i := range d.Episodes {
			d.Episodes[i].Start += shift
		}
		expect(t, d, MisplacedEnds, want)
	}
}

func TestNextObservationsMustChain(t *testing.T) {
	d := healthy()
	d.NextObservations = slices.Concat(d.Observations[3:], []float32{0, 0, 0})
	expect(t, d, "", "")
	copy(d.NextObservations[3*250:], []float32{0.1, 0.2, 0.3})
	expect(t, d, MisplacedEnds, "In 1 row inside episodes, the observation is not the next observation of the row before; the first is episode 1, step 51")
}

func TestAmbiguousEndsAreReported(t *testing.T) {
	d := healthy()
	d.Source.Ambiguous = errors.New("pass --time-limit")
	expect(t, d, AmbiguousEnds, "pass --time-limit")
}

func TestNamesCannotSteerTheTerminal(t *testing.T) {
	d := fill(healthy(), 0, 0, 4000, 1)
	d.ObservationNames[0] = "a\x1b[2J"
	d.Source.Columns = map[string][]string{"observation": d.ObservationNames}
	if text := Of(d).String(); strings.Contains(text, "\x1b") || !strings.Contains(text, `a\x1b[2J`) {
		t.Errorf("got %q", text)
	}
}

func TestAnyDatasetEncodesAsJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sensors := rapid.SampledFrom([]int{1, 2, 3, 50}).Draw(t, "sensors")
		values := rapid.SliceOfN(rapid.Float32Range(-math.MaxFloat32, math.MaxFloat32), 1, 40).Draw(t, "values")
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		d := plant(1, sensors, 1, func([]float64, *rand.Rand) float64 { return 0 })
		for _, column := range [][]float32{d.Observations, d.Actions, d.Rewards} {
			for i := range column {
				column[i] = values[random.IntN(len(values))]
			}
		}
		d.Episodes = nil
		start := 0
		for _, steps := range rapid.SliceOfN(rapid.IntRange(1, 8), 0, 25).Draw(t, "lengths") {
			d.Episodes = append(d.Episodes, datasets.Episode{Start: start, Steps: steps})
			start += steps
		}
		if _, err := json.Marshal(Of(d)); err != nil {
			t.Fatal(err)
		}
	})
}

func TestPausesInTheClockAreReported(t *testing.T) {
	d := healthy()
	for row := range d.Rewards {
		d.Times = append(d.Times, float64(60*row+1e6*(row/episodeSteps)))
	}
	expect(t, d, "", "")
	for row := 250; row < len(d.Times); row++ {
		d.Times[row] += 3600
	}
	expect(t, d, TimeGaps, "1 pause inside episodes of over 10 times its usual step of 60; the first is before episode 1, step 50")
}
