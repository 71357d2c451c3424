package agent

import (
	"testing"

	"sactrain/replay"
)

func TestRecalledBehaviorGivesTheSameBitsAsItsNetwork(t *testing.T) {
	t.Parallel()
	for _, change := range []func(*Config){
		func(*Config) {},
		func(c *Config) { c.Precision, c.History, c.NStep = "bf16", 2, 1 },
		func(c *Config) { c.KL, c.MMDWeight = "off", 1 },
	} {
		config, data := small(DefaultAlgo), randomLog(3, 2)
		config.BehaviorSteps, config.BehaviorComponents = 50, 1
		change(&config)
		buffer := must(replay.New(data, config.Options))
		var agents []*Agent
		// The tables take 3.2 MB.
		for _, spare := range []int{3, 4} {
			a := must(New(t.Context(), config, buffer, Options{Threads: 2, SpareMegabytes: spare}))
			defer a.Close()
			advance(t, a, 10)
			agents = append(agents, a)
		}
		if agents[0].parts.recall != nil || agents[1].parts.recall == nil || !sameState(agents[0], agents[1]) {
			t.Errorf("%+v: recall is not used as asked, or changes the weights", config)
		}
	}
}
