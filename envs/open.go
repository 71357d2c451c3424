package envs

import (
	"context"
	"fmt"
	"strings"
)

const gymPrefix = "gym:"

// InputError reports an environment that cannot be used as asked, such as an
// unknown name or an unsupported space, rather than one that failed while running.
type InputError struct{ Message string }

func (e *InputError) Error() string { return e.Message }

func inputErrorf(format string, args ...any) error {
	return &InputError{fmt.Sprintf(format, args...)}
}

// Open starts the environment called name: "pendulum", "mountain-car", "linear-quadratic", "gym:ID", or
// "gym:module:ID" to import a module that registers ID. A Gymnasium environment runs in a child
// process of the python interpreter ("" for the one on PATH) until it is closed or ctx ends.
func Open(ctx context.Context, name, python string) (Env, error) {
	switch {
	case name == pendulumName:
		return &pendulum{}, nil
	case name == mountainCarName:
		return &mountainCar{}, nil
	case name == linearQuadraticName:
		return &linearQuadratic{}, nil
	case strings.HasPrefix(name, gymPrefix):
		return openGym(ctx, name, python)
	}
	return nil, inputErrorf("unknown environment %q. Use %s, %s, %s, or gym:ID for one of Gymnasium's, such as gym:Hopper-v5",
		name, pendulumName, mountainCarName, linearQuadraticName)
}

// CheckSizes returns an InputError unless a policy with these sizes can act in the environment.
func (s Spec) CheckSizes(observationSize, actionSize int) error {
	if observationSize == len(s.ObservationNames) && actionSize == len(s.ActionNames) {
		return nil
	}
	return inputErrorf("%s has observation size %d and action size %d, but the data or policy has %d and %d. "+
		"Name the environment that the log came from",
		s.Name, len(s.ObservationNames), len(s.ActionNames), observationSize, actionSize)
}

// CheckBounded returns an InputError if any action lacks a lower or an upper bound.
func (s Spec) CheckBounded() error {
	if allFinite(s.ActionLow) && allFinite(s.ActionHigh) {
		return nil
	}
	return inputErrorf("%s has unbounded actions (%v to %v), so there is no range to draw from or rescale to. "+
		"Give its action space finite bounds", s.Name, s.ActionLow, s.ActionHigh)
}
