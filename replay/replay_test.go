package replay

import (
	"math"
	"slices"
	"testing"

	"sactrain/datasets"
	"sactrain/policy"
)

// logOf has one observation column. Each step's action is its observation plus
// one half, and its reward is the observation.
func logOf(terminal bool, episodes ...[]float32) *datasets.Dataset {
	d := &datasets.Dataset{
		ObservationNames: []string{"x"}, ActionNames: []string{"u"}, ActionLow: []float32{-1000}, ActionHigh: []float32{1000},
	}
	for _, observations := range episodes {
		d.Episodes = append(d.Episodes, datasets.Episode{Start: len(d.Rewards), Steps: len(observations), Terminal: terminal})
		for _, x := range observations {
			d.Observations, d.Actions, d.Rewards = append(d.Observations, x), append(d.Actions, x+0.5), append(d.Rewards, x)
		}
	}
	return d
}

// unscaled serves a log in its own units.
func unscaled(d *datasets.Dataset, o Options) *Buffer {
	spaces := policy.Spaces{
		ObservationNames: d.ObservationNames, ObservationMean: []float32{0}, ObservationScale: []float32{1},
		ActionCenter: []float32{0}, ActionRadius: []float32{1}, History: o.History, PastActions: o.PastActions,
	}
	return Serve(d, o, spaces, RewardScaler{Scale: 1})
}

func newBatch(b *Buffer, rows int) *Batch {
	column := func(width int) []float32 { return make([]float32, rows*width) }
	return &Batch{
		Observation: column(b.inputSize), Action: column(b.freeActions), Reward: column(1), Discount: column(1),
		NextObservation: column(b.inputSize), NextAction: column(b.freeActions), HasNextAction: column(1),
	}
}

func everything(b *Buffer) *Batch {
	batch := newBatch(b, b.Len())
	b.Gather(batch, 0, b.Len(), func(row int) int { return row })
	return batch
}

func expect(t *testing.T, what string, got []float32, want ...float32) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-5 }) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestTransitionsNeverCrossAnEpisodeEnd(t *testing.T) {
	got := everything(unscaled(logOf(false, []float32{0, 1, 2}, []float32{7}, []float32{100, 101}), Options{Gamma: 0.5, History: 1, NStep: 1}))
	expect(t, "observations", got.Observation, 0, 1, 100)
	expect(t, "next observations", got.NextObservation, 1, 2, 101)
	expect(t, "next actions", got.NextAction, 1.5, 2.5, 101.5)
	expect(t, "a time-out's discounts", got.Discount, 0.5, 0.5, 0.5)
}

func TestHistoryAndNStepStayInsideTheEpisode(t *testing.T) {
	options := Options{Gamma: 0.5, History: 2, PastActions: true, NStep: 3}
	got := everything(unscaled(logOf(false, []float32{0, 1, 2}, []float32{100, 101}), options))
	expect(t, "windows", got.Observation, 0, 0, 0, 0 /**/, 0, 0, 1, 0.5 /**/, 100, 0, 100, 0)
	expect(t, "next windows", got.NextObservation, 1, 0.5, 2, 1.5 /**/, 1, 0.5, 2, 1.5 /**/, 100, 0, 101, 100.5)
	expect(t, "rewards", got.Reward, 0+0.5*1, 1, 100)
	expect(t, "discounts", got.Discount, 0.25, 0.5, 0.5)
}

func TestTerminalEndsTheSumAndDoesNotBootstrap(t *testing.T) {
	got := everything(unscaled(logOf(true, []float32{1, 2, 4}, []float32{100}), Options{Gamma: 0.5, History: 1, NStep: 2}))
	expect(t, "rewards", got.Reward, 1+0.5*2, 2+0.5*4, 4, 100)
	expect(t, "discounts", got.Discount, 0.25, 0, 0, 0)
	expect(t, "whether there is a next action", got.HasNextAction, 1, 0, 0, 0)
}

func TestOneRowTerminalEpisodesAreTransitions(t *testing.T) {
	got := everything(unscaled(logOf(true, []float32{1}, []float32{2}, []float32{3}), Options{Gamma: 0.5, History: 1, NStep: 1}))
	expect(t, "rewards", got.Reward, 1, 2, 3)
}

func TestRowsThatDoNotFollowEachOtherAreNotJoined(t *testing.T) {
	shuffled := logOf(false, []float32{0, 1, 50})
	shuffled.NextObservations = []float32{1, 2, 51}
	joined := unscaled(shuffled, Options{Gamma: 0.5, History: 2, NStep: 3})
	got := everything(joined)
	expect(t, "windows", got.Observation, 0, 0, 0, 1, 50, 50)
	expect(t, "next windows", got.NextObservation, 1, 2, 1, 2, 50, 51)
	expect(t, "rewards", got.Reward, 0.5, 1, 50)
	if joined.Breaks() != 1 {
		t.Errorf("%d breaks, want 1", joined.Breaks())
	}
	expect(t, "whether there is a next action", everything(unscaled(shuffled, Options{History: 1, NStep: 1})).HasNextAction, 1, 0, 0)
}

func TestWindowsAreThoseThatAPolicySees(t *testing.T) {
	// The policy returns tanh of a weighted sum of its window, and the log holds its own actions.
	weights := []float32{0.1, -0.2, 0.3, 0.4, -0.5, 0.6}
	d := logOf(true, []float32{1, 3, -2, 0.5})
	b := unscaled(d, Options{History: 3, PastActions: true, NStep: 1})
	spaces := *b.Spaces()
	spaces.ObservationLow, spaces.ObservationHigh = []float32{-2}, []float32{3}
	spaces.ActionNames, spaces.ActionLow, spaces.ActionHigh = d.ActionNames, []float32{-1}, []float32{1}
	p, err := policy.New(policy.Description{Spaces: spaces, Activation: policy.ReLU, Layers: []policy.Layer{{Weights: weights, Bias: []float32{0}}}})
	if err != nil {
		t.Fatal(err)
	}
	stream := p.NewStream()
	for row := range 4 {
		if err := stream.Act(d.Observation(row), d.Action(row)); err != nil {
			t.Fatal(err)
		}
	}
	for row, window := range slices.Collect(slices.Chunk(everything(b).Observation, len(weights))) {
		sum := 0.0
		for j, w := range weights {
			sum += float64(w * window[j])
		}
		expect(t, "action", d.Action(row), float32(math.Tanh(sum)))
	}
}

func TestSamplingIsUniformAndIndependentOfTheSplit(t *testing.T) {
	b := unscaled(logOf(true, []float32{0}, []float32{1, 2, 3, 4, 5, 6}, []float32{7, 8, 9}), Options{History: 1, NStep: 1})
	const rows = 20_000
	whole, halves, sampler := newBatch(b, rows), newBatch(b, rows), b.Sampler(1, "batch")
	sampler.Fill(whole, 3, 0, rows)
	sampler.Fill(halves, 3, 777, rows)
	sampler.Fill(halves, 3, 0, 777)
	if !slices.Equal(whole.Observation, halves.Observation) {
		t.Error("a batch depends on how it is split")
	}
	var counts [10]int
	for _, x := range whole.Observation {
		counts[int(x)]++
	}
	if slices.Min(counts[:]) < 1830 || slices.Max(counts[:]) > 2170 { // four deviations
		t.Errorf("the rows were drawn %v times", counts)
	}
}

func TestScalersAreFittedOnTheEpisodesServed(t *testing.T) {
	d := logOf(true, []float32{1e6 - 2, 1e6 + 2}, []float32{0, 0})
	d.Episodes = d.Episodes[:1]
	b, err := New(d, Options{History: 1, NStep: 1, RewardScaling: "magnitude"})
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "observations", everything(b).Observation, -1, 1)
	expect(t, "rewards", everything(b).Reward, 1-2e-6, 1+2e-6)
	b, _ = New(d, Options{History: 1, NStep: 1, RawObservations: true, RewardScaling: "none"})
	expect(t, "raw observations", everything(b).Observation, 1e6-2, 1e6+2)
	expect(t, "raw rewards", everything(b).Reward, 1e6-2, 1e6+2)
}

func TestCenteringShiftsEveryValueByOneConstant(t *testing.T) {
	b, err := New(logOf(true, []float32{1, 2, 4}), Options{Gamma: 0.5, History: 1, NStep: 1, RewardScaling: "centered"})
	if err != nil {
		t.Fatal(err)
	}
	batch, scaled := everything(b), float32(0)
	for row, want := range slices.Backward([]float32{1 + 0.5*2 + 0.25*4, 2 + 0.5*4, 4}) {
		scaled = batch.Reward[row] + batch.Discount[row]*scaled
		expect(t, "value", []float32{scaled/float32(b.Rewards().Scale) + float32(b.Rewards().Offset)}, want)
	}
	expect(t, "sum of centred rewards", []float32{batch.Reward[0] + batch.Reward[1] + batch.Reward[2]}, 0)
}

func TestLogWithoutATransitionIsRefused(t *testing.T) {
	if _, err := New(logOf(false, []float32{1}, []float32{2}), Options{History: 1, NStep: 1}); err == nil {
		t.Error("it was accepted")
	}
}

func TestOpeningMarksTwentyStepsAfterATrueStart(t *testing.T) {
	zeros := make([]float32, 60)
	b, err := New(&datasets.Dataset{
		ObservationNames: []string{"x"}, ActionNames: []string{"u"}, ActionLow: []float32{-1}, ActionHigh: []float32{1},
		Observations: zeros, Actions: zeros, Rewards: zeros, NextObservations: zeros,
		Episodes: []datasets.Episode{{Steps: 25}, {Start: 25, Steps: 30, Midway: true}, {Start: 55, Steps: 5}},
	}, Options{History: 1, NStep: 1, RewardScaling: "none"})
	if err != nil {
		t.Fatal(err)
	}
	batch := newBatch(b, 60)
	batch.Opening = make([]float32, 60)
	b.Gather(batch, 0, 60, func(row int) int { return row })
	if ones := slices.Repeat([]float32{1}, 20); !slices.Equal(batch.Opening, slices.Concat(ones, zeros[:35], ones[:5])) {
		t.Errorf("got %v", batch.Opening)
	}
}
