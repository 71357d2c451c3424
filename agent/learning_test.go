package agent

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"sactrain/datasets"
	"sactrain/nets"
	"sactrain/replay"
)

// bandit is a log of one-step episodes. step draws an action and its reward for a state in [−1, 1].
func bandit(rows int, step func(r *rand.Rand, state float64) (action []float64, reward float64)) *datasets.Dataset {
	random, d := rand.New(rand.NewPCG(1, 2)), &datasets.Dataset{ObservationNames: []string{"state"}}
	for row := range rows {
		state := 2*random.Float64() - 1
		action, reward := step(random, state)
		d.Observations, d.Rewards = append(d.Observations, float32(state)), append(d.Rewards, float32(reward))
		d.Episodes = append(d.Episodes, datasets.Episode{Start: row, Steps: 1, Terminal: true})
		for j, a := range action {
			if d.Actions = append(d.Actions, float32(a)); row == 0 {
				d.ActionNames = append(d.ActionNames, string(rune('a'+j)))
				d.ActionLow, d.ActionHigh = append(d.ActionLow, float32(a)), append(d.ActionHigh, float32(a))
			}
			d.ActionLow[j], d.ActionHigh[j] = min(d.ActionLow[j], float32(a)), max(d.ActionHigh[j], float32(a))
		}
	}
	return d
}

// small is an algorithm's defaults on networks that a test can afford.
func small(algo string) Config {
	config := must(Defaults(algo))
	config.Hidden, config.Batch, config.BehaviorSteps = []int{32, 32}, 64, 2000
	return config
}

func train(t *testing.T, config Config, data *datasets.Dataset, steps int) *Agent {
	t.Helper()
	a := must(New(t.Context(), config, must(replay.New(data, config.Options)), Options{Threads: 1}))
	t.Cleanup(a.Close)
	advance(t, a, steps)
	return a
}

func advance(t *testing.T, a *Agent, toStep int) {
	t.Helper()
	for a.Step() < toStep {
		if err := a.Update(); err != nil {
			t.Fatal(err)
		}
	}
}

func act(a *Agent, observation ...float32) []float32 {
	action := make([]float32, a.buffer.Data().ActionSize())
	if err := must(a.Policy()).NewStream().Act(observation, action); err != nil {
		panic(err)
	}
	return action
}

func metric(a *Agent, wanted string) float64 {
	for name, value := range a.Metrics() {
		if name == wanted {
			return value
		}
	}
	return math.NaN()
}

func TestActorReachesTheBoltzmannPolicy(t *testing.T) {
	t.Parallel()
	// exp(r/α) is normal with mean 0.2 and variance α/2c = 0.01, and all but untouched by the bounds.
	const best, curvature, alpha = 0.2, 5, 0.1
	data := bandit(5000, func(r *rand.Rand, _ float64) ([]float64, float64) {
		a := 2*r.Float64() - 1
		return []float64{a}, -curvature * (a - best) * (a - best)
	})
	data.ActionLow, data.ActionHigh = []float32{-1}, []float32{1}
	config := small("sac")
	config.Temperature, config.TuneTemperature, config.RewardScaling = alpha, false, "none"
	config.Activation, config.CriticRate = "elu", 1e-3
	a := train(t, config, data, 12_000)

	p := nets.NewProgram(20_000, 1, 0)
	defer p.Close()
	p.Phase(1, func(g *nets.Graph) {
		policy := nets.NewTanhGaussian(a.parts.actor.Apply(g.Normal("state", g.Read(p.Input("like", 1)))))
		action := policy.Sample(g.Normal("noise", policy.Mean)).Action
		g.Report("mean", nets.Mean(action))
		g.Report("deviation", nets.Sqrt(nets.Mean(nets.Square(nets.Sub(action, nets.Mean(action))))))
	})
	p.Run()
	mean, deviation := float64(p.Metrics()[0].Value.Data[0]), float64(p.Metrics()[1].Value.Data[0])
	if math.Abs(mean-best) > 0.02 || math.Abs(deviation-0.1) > 0.01 {
		t.Errorf("the policy has mean %.3f and deviation %.3f, want 0.2 and 0.1", mean, deviation)
	}
}

func TestTimeoutStillBootstraps(t *testing.T) {
	t.Parallel()
	data := bandit(500, func(r *rand.Rand, _ float64) ([]float64, float64) { return []float64{r.Float64()}, 1 })
	clear(data.Observations)
	data.NextObservations = data.Observations
	terminals, timeouts := data.Episodes, []datasets.Episode(nil)
	for start := 0; start < 500; start += 5 {
		timeouts = append(timeouts, datasets.Episode{Start: start, Steps: 5})
	}
	for want, episodes := range map[float64][]datasets.Episode{10: timeouts, 1: terminals} {
		config := small("sac")
		config.Gamma, config.Temperature, config.Polyak, config.CriticRate = 0.9, 0, 0.05, 1e-3
		data.Episodes = episodes
		if q := metric(train(t, config, data, 5000), qMetric); math.Abs(q-want) > 0.01*want {
			t.Errorf("Q is %.3f, want %g", q, want)
		}
	}
}

// valve is a log of settings from 0 to 100, of which 70 is best, with a second action that never varies.
func valve(unit float64) *datasets.Dataset {
	data := bandit(4000, func(r *rand.Rand, _ float64) ([]float64, float64) {
		setting := float64(r.IntN(101))
		return []float64{setting, 12.5}, unit * (500 - (setting-70)*(setting-70)/10)
	})
	for i, state := range data.Observations {
		data.Observations[i] = float32(unit * (40 + 5*float64(state)))
	}
	return data
}

func TestDefaultFindsTheBestSettingInAnyUnits(t *testing.T) {
	t.Parallel()
	kilowatts, watts := act(train(t, small(DefaultAlgo), valve(1), 6000), 41), act(train(t, small(DefaultAlgo), valve(1000), 6000), 41_000)
	if math.Abs(float64(kilowatts[0]-70)) > 3 || math.Abs(float64(watts[0]-kilowatts[0])) > 0.5 {
		t.Errorf("the valve is set to %g from kW and %g from W, want about 70", kilowatts[0], watts[0])
	}
	if kilowatts[1] != 12.5 {
		t.Errorf("the constant action is %g, want 12.5", kilowatts[1])
	}
}

func TestDosesPiledOnZeroLeaveEveryLossFinite(t *testing.T) {
	t.Parallel()
	data := bandit(2000, func(r *rand.Rand, state float64) ([]float64, float64) {
		dose := float64(r.IntN(2) * (20 + 10*r.IntN(3)))
		return []float64{dose}, state * dose
	})
	for _, algo := range Algorithms() {
		config := small(algo)
		config.Critics = 2
		if dose := act(train(t, config, data, 200), 0.5)[0]; !(dose >= 0 && dose <= 40) { // Update checks every loss
			t.Errorf("%s gives a dose of %g", algo, dose)
		}
	}
}

func TestDefaultTakesTheBetterModeEvenWhenItIsRarer(t *testing.T) {
	t.Parallel()
	for _, share := range []float64{0.1, 0.5} {
		// The mode near +0.8 pays more where the state is positive, and that near −0.8 elsewhere.
		data := bandit(5000, func(r *rand.Rand, state float64) ([]float64, float64) {
			side := math.Copysign(1, share-r.Float64())
			return []float64{0.8*side + 0.03*r.NormFloat64()}, 1 + 0.25*side*math.Copysign(1, state) + 0.05*r.NormFloat64()
		})
		data.ActionLow, data.ActionHigh = []float32{-1}, []float32{1}
		a := train(t, small(DefaultAlgo), data, 6000)
		for _, state := range []float32{-0.9, -0.4, 0.4, 0.9} {
			if got, want := act(a, state)[0], math.Copysign(0.8, float64(state)); math.Abs(float64(got)-want) > 0.1 {
				t.Errorf("with %g of the actions near +0.8, state %g gives %.3f, want about %g", share, state, got, want)
			}
		}
	}
}

func TestBehaviorModelChoosesItsSizeAndKeepsAFloor(t *testing.T) {
	t.Parallel()
	for modes, centres := range map[int][]float64{1: {0.1}, 2: {-0.6, 0.5}, 4: {-0.75, -0.25, 0.25, 0.75}} {
		data := bandit(5000, func(r *rand.Rand, state float64) ([]float64, float64) {
			return []float64{math.Tanh(centres[r.IntN(modes)] + 0.1*state + 0.03*r.NormFloat64())}, 0
		})
		data.ActionLow, data.ActionHigh = []float32{-1}, []float32{1}
		config := small(DefaultAlgo)
		config.BehaviorSteps = 5000
		if got := must(FitBehavior(t.Context(), config, must(replay.New(data, config.Options)), Options{Threads: 1})); got.Components != modes {
			t.Errorf("%d modes give a %v", modes, got)
		}
	}

	exact := bandit(2000, func(_ *rand.Rand, state float64) ([]float64, float64) { return []float64{0.01 * state}, 0 })
	exact.ActionLow, exact.ActionHigh = []float32{-1}, []float32{1}
	config := small(DefaultAlgo)
	got := must(FitBehavior(t.Context(), config, must(replay.New(exact, config.Options)), Options{Threads: 1}))
	if peak := -math.Log(config.BehaviorMinStd * math.Sqrt(2*math.Pi)); got.Components != 1 || math.Abs(got.LogLikelihood-peak) > 0.05 {
		t.Errorf("a deterministic controller gives a %v, want the floor's %.2f", got, peak)
	}
}

func TestUpdateAllocatesNothing(t *testing.T) {
	data := valve(1)
	for _, algo := range Algorithms() {
		config := small(algo)
		config.BehaviorSteps, config.GradientClip = 10, 1
		a := must(New(t.Context(), config, must(replay.New(data, config.Options)), Options{Threads: 2}))
		if allocations := testing.AllocsPerRun(20, func() { _ = a.Update() }); allocations > 0 {
			t.Errorf("%s allocates %g times an update", algo, allocations)
		}
		a.Close()
	}
}

func sameState(a, b *Agent) bool {
	return slices.EqualFunc(a.parts.program.State(), b.parts.program.State(), func(x, y nets.Variable) bool {
		return slices.Equal(x.Value.Data, y.Value.Data)
	})
}
