package agent

import (
	"fmt"
	"math"
	"strings"

	"sactrain/internal/fault"
)

// qMetric is the critics' mean value of the logged actions, in logged reward units.
const qMetric = "q"

// plausibleQ is the range outside which a mean Q has run away. Penalties and the minimum
// over critics lower Q by design, so there is far more room below than above.
func (p *parts) plausibleQ() (low, high float64) {
	// An entropy is within a few nats per dimension, and untrained critics are within about one scaled unit.
	const nats, untrained = 5, 10
	bonus := (p.Temperature*nats*float64(p.actions)/(1-p.Gamma) + untrained) / p.rewards.Scale
	span := p.rewards.Highest - p.rewards.Lowest
	return p.rewards.Lowest - 100*(span+bonus), p.rewards.Highest + 3*span + bonus
}

func (a *Agent) checkMetrics() error {
	p := a.parts
	low, high := p.plausibleQ()
	for name, value := range a.Metrics() {
		if !finite(value) {
			return a.diverged(fmt.Sprintf("%s is %g", name, value))
		}
		if name == qMetric && (value < low || value > high) {
			return a.diverged(fmt.Sprintf("the mean Q is %.4g, while the rewards allow only %.4g to %.4g",
				value, p.rewards.Lowest, p.rewards.Highest))
		}
	}
	return nil
}

// checkState catches a last update that went wrong after its losses were taken.
func (a *Agent) checkState() error {
	for _, v := range a.parts.program.State() {
		for _, value := range v.Value.Data {
			if !finite(float64(value)) {
				return a.diverged(fmt.Sprintf("%s holds %g", v.Name, value))
			}
		}
	}
	return nil
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

func (a *Agent) diverged(symptom string) error {
	var remedies []string
	if a.parts.Algo != DefaultAlgo {
		remedies = append(remedies, "--algo "+DefaultAlgo)
	}
	if !a.parts.CriticLayerNorm {
		remedies = append(remedies, "--critic-layer-norm")
	}
	remedies = append(remedies, "a lower --critic-rate and --actor-rate", "or a lower --gamma")
	return fault.Divergedf("training diverged at step %d: %s. Try %s", a.Step(), symptom, strings.Join(remedies, ", "))
}
