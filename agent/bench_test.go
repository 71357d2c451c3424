package agent

import (
	"math/rand/v2"
	"testing"

	"sactrain/datasets"
	"sactrain/replay"
)

func randomLog(observations, actions int) *datasets.Dataset {
	const rows = 100_000
	random := rand.New(rand.NewPCG(1, 2))
	column := func(width int) []float32 {
		values := make([]float32, rows*width)
		for i := range values {
			values[i] = 2*random.Float32() - 1
		}
		return values
	}
	d := &datasets.Dataset{
		ObservationNames: make([]string, observations), ActionNames: make([]string, actions),
		Observations: column(observations), Actions: column(actions), Rewards: column(1),
	}
	for range actions {
		d.ActionLow, d.ActionHigh = append(d.ActionLow, -1), append(d.ActionHigh, 1)
	}
	for start := 0; start < rows; start += 1000 {
		d.Episodes = append(d.Episodes, datasets.Episode{Start: start, Steps: 1000})
	}
	return d
}

// BenchmarkUpdate is for profiling; scripts/bench/pair.py makes the comparisons. Set the threads with -cpu.
func BenchmarkUpdate(b *testing.B) {
	for _, c := range []struct {
		name, algo            string
		observations, actions int
		change                func(*Config)
	}{
		{"reference", "sac", 17, 6, func(*Config) {}},
		{"default", DefaultAlgo, 17, 6, func(*Config) {}},
		{"bf16", "sac", 17, 6, func(c *Config) { c.Precision = "bf16" }},
		{"small", "sac", 3, 1, func(c *Config) { c.Hidden = []int{64, 64} }},
		{"uneven", "sac", 17, 6, func(c *Config) { c.Hidden, c.Batch = []int{400, 300}, 100 }},
		{"deep", "sac", 17, 6, func(c *Config) { c.Hidden, c.Batch = []int{256, 256, 256}, 1024 }},
		{"ensemble", "sac", 17, 6, func(c *Config) { c.Critics = 10 }},
		{"humanoid", "sac", 376, 17, func(*Config) {}},
		{"cql", "cql", 17, 6, func(c *Config) { c.Hidden = []int{256, 256} }},
	} {
		b.Run(c.name, func(b *testing.B) {
			config := must(Defaults(c.algo))
			config.BehaviorSteps, config.BehaviorComponents = 1, 1
			c.change(&config)
			a := must(New(b.Context(), config, must(replay.New(randomLog(c.observations, c.actions), config.Options)), Options{}))
			defer a.Close()
			b.ResetTimer()
			for range b.N {
				if err := a.Update(); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "updates/s")
		})
	}
}
