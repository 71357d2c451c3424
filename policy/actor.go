package policy

import (
	"fmt"
	"math"
	"math/rand/v2"

	"sactrain/internal/kernel"
)

// InputLimit caps each scaled input, so that no finite observation overflows the network.
// Training data never reaches it: that would take 10¹² rows.
const InputLimit = 1e6

// actor is the working memory in which a policy acts on some rows.
type actor struct {
	policy  *Policy
	spaces  *Spaces
	free    int
	inputs  []float32
	buffers [][]float32
	work    kernel.Workspace
}

func (p *Policy) newActor(rows int) actor {
	spaces := &p.description.Spaces
	a := actor{policy: p, spaces: spaces, free: spaces.FreeActions(), inputs: make([]float32, rows*spaces.InputSize())}
	for _, weights := range p.weights {
		a.buffers = append(a.buffers, kernel.NewMatrix(rows, weights.Cols).Data)
	}
	return a
}

// scaleFrame fills frame from an observation and, if the policy sees it, the action that led to it.
func (a *actor) scaleFrame(frame, observation, past []float32) {
	a.spaces.ScaleObservation(frame, observation)
	for j, scale := range a.spaces.ObservationScale {
		if scale == 0 {
			frame[j] = 0 // the difference from the mean may have overflowed
		}
	}
	if a.spaces.PastActions {
		a.spaces.ScaleAction(frame[len(observation):], past)
	}
	for j, v := range frame {
		frame[j] = min(max(v, -InputLimit), InputLimit)
	}
}

// choose writes an action for each row of scaled inputs: tanh μ or, given random, tanh(μ + σε).
func (a *actor) choose(random *rand.Rand, inputs kernel.Matrix, actions []float32) {
	outputs, size := a.policy.forward(inputs, a.buffers, &a.work), len(a.spaces.ActionNames)
	for i := range outputs.Rows {
		u, logStds := outputs.Row(i)[:a.free], outputs.Row(i)[a.free:]
		if random != nil {
			for j, logStd := range logStds {
				u[j] += float32(math.Exp(float64(min(max(logStd, MinLogStd), MaxLogStd))) * random.NormFloat64())
			}
		}
		kernel.Tanh(u, u)
		a.spaces.unscaleAction(actions[i*size:], u)
	}
}

func checkValues(role string, names []string, values []float32) error {
	if len(values) != len(names) {
		return fmt.Errorf("the %s has %d values, but the policy's has %d", role, len(values), len(names))
	}
	if j := firstNonFinite(values); j >= 0 {
		return fmt.Errorf("%s %q is %g, but must be finite", role, names[j], values[j])
	}
	return nil
}
