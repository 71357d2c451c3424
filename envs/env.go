// Package envs holds the tasks a policy can be run in, and runs episodes in them.
package envs

// Env is one episodic task with continuous observations and actions.
// The slices it returns are valid until its next call.
type Env interface {
	Spec() Spec
	Reset(seed uint64) (observation []float32, err error)
	Step(action []float32) (Outcome, error)
	Close() error
}

// Spec describes an environment's spaces.
type Spec struct {
	Name                  string
	ObservationNames      []string
	ActionNames           []string
	ActionLow, ActionHigh []float32
}

// Outcome is the result of one step.
type Outcome struct {
	Observation           []float32
	Reward                float64
	Terminated, Truncated bool
}

// Actor chooses the actions of one episode at a time.
type Actor interface {
	// Reset starts an episode. An actor that draws random numbers derives them from seed.
	Reset(seed uint64)
	// Act writes its choice for observation into action.
	Act(observation, action []float32) error
}
