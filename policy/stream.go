package policy

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"sactrain/internal/kernel"
)

// Stream acts in one episode at a time, and remembers the history that the policy needs and its last action.
// It is for one goroutine; make one for each unit under control. Acting allocates nothing.
type Stream struct {
	actor
	maxChange []float32
	// last is the previous action, in physical units, if hasLast is set.
	last             []float32
	hasLast, started bool
	outside          int
}

// NewStream returns a stream at the start of an episode.
func (p *Policy) NewStream() *Stream {
	return &Stream{actor: p.newActor(1), last: make([]float32, len(p.description.ActionNames)), outside: -1}
}

// Reset starts a new episode, with no history and no last action. A limit on the change stays.
func (s *Stream) Reset() { s.started, s.hasLast, s.outside = false, false, -1 }

// LimitChange keeps each action column within maxChange, in physical units, of its last value. Give one
// limit for all columns, one for each, or none to lift it. An episode's first action is free unless SetLast came first.
func (s *Stream) LimitChange(maxChange ...float32) error {
	if len(maxChange) == 1 {
		maxChange = slices.Repeat(maxChange, len(s.last))
	}
	if len(maxChange) != 0 && len(maxChange) != len(s.last) {
		return fmt.Errorf("there are %d limits for %d actions. Give one, or one for each", len(maxChange), len(s.last))
	}
	if j := slices.IndexFunc(maxChange, func(limit float32) bool { return !(limit >= 0) }); j >= 0 {
		return fmt.Errorf("the limit on the change of %q is %g, but must be 0 or more", s.spaces.ActionNames[j], maxChange[j])
	}
	s.maxChange = slices.Clone(maxChange)
	return nil
}

// SetLast tells the stream which action is really in force: the actuators' position
// before the first step, or an override of the action that the stream last gave.
func (s *Stream) SetLast(action []float32) error {
	if err := checkValues("action", s.spaces.ActionNames, action); err != nil {
		return err
	}
	copy(s.last, action)
	s.hasLast = true
	return nil
}

// Act writes the policy's deterministic action, which is within bounds. After an error the stream is as it was.
func (s *Stream) Act(observation, action []float32) error { return s.Sample(nil, observation, action) }

// Sample is Act with the action drawn from the policy's distribution.
// A nil random, or a policy that is not Stochastic, gives the deterministic action.
func (s *Stream) Sample(random *rand.Rand, observation, action []float32) error {
	d := s.spaces
	if len(observation) != len(d.ObservationNames) || len(action) != len(d.ActionNames) {
		return fmt.Errorf("the policy maps %d observations to %d actions, not %d to %d",
			len(d.ObservationNames), len(d.ActionNames), len(observation), len(action))
	}
	if err := checkValues("observation", d.ObservationNames, observation); err != nil {
		return err
	}
	s.push(observation)
	s.choose(random, kernel.View(s.inputs, 1, len(s.inputs)), action)
	if s.hasLast {
		for j, limit := range s.maxChange {
			// The bounds win, should SetLast have named an action beyond them.
			action[j] = min(max(min(max(action[j], s.last[j]-limit), s.last[j]+limit), d.ActionLow[j]), d.ActionHigh[j])
		}
	}
	copy(s.last, action)
	s.hasLast, s.outside = true, s.policy.Outside(observation)
	return nil
}

// Outside is Policy.Outside for the observation that the stream last acted on.
func (s *Stream) Outside() int { return s.outside }

func (s *Stream) push(observation []float32) {
	size := s.spaces.FrameSize()
	frame := s.inputs[copy(s.inputs, s.inputs[size:]):]
	if s.started {
		s.scaleFrame(frame, observation, s.last)
		return
	}
	s.scaleFrame(frame, observation, s.spaces.ActionCenter)
	for at := 0; at < len(s.inputs); at += size {
		copy(s.inputs[at:], frame)
	}
	s.started = true
}
