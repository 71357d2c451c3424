package policy

import (
	"fmt"

	"sactrain/internal/kernel"
)

// InputLimit caps a standardised observation, so that no finite input overflows the network.
// Training data never reaches it: that would take 10¹² rows.
const InputLimit = 1e6

// Stream acts in one episode at a time, and remembers the history that the policy needs.
// It is for one goroutine; make one for each unit under control.
type Stream struct {
	policy  *Policy
	window  []float32
	buffers [][]float32
	// last is the previous action, scaled.
	last    []float32
	started bool
}

// NewStream returns a stream at the start of an episode.
func (p *Policy) NewStream() *Stream {
	d := &p.description
	s := &Stream{policy: p, window: make([]float32, d.InputSize()), last: make([]float32, d.FreeActions())}
	for _, weights := range p.weights {
		s.buffers = append(s.buffers, kernel.NewMatrix(1, weights.Cols).Data)
	}
	return s
}

// Reset starts a new episode.
func (s *Stream) Reset() {
	s.started = false
	clear(s.last)
}

// Act writes the policy's deterministic action, which is within bounds. It allocates
// nothing. After an error the stream is as it was.
func (s *Stream) Act(observation, action []float32) error {
	d := &s.policy.description
	if len(observation) != len(d.ObservationNames) || len(action) != len(d.ActionNames) {
		return fmt.Errorf("the policy maps %d observations to %d actions, not %d to %d",
			len(d.ObservationNames), len(d.ActionNames), len(observation), len(action))
	}
	if j := firstNonFinite(observation); j >= 0 {
		return fmt.Errorf("observation %q is %g, but must be finite", d.ObservationNames[j], observation[j])
	}
	s.push(observation)
	output := s.policy.forward(kernel.View(s.window, 1, len(s.window)), s.buffers)
	kernel.Tanh(s.last, output.Data)
	d.unscaleAction(action, s.last)
	return nil
}

func (s *Stream) push(observation []float32) {
	d := &s.policy.description
	size := d.FrameSize()
	frame := s.window[copy(s.window, s.window[size:]):]
	d.ScaleObservation(frame, observation)
	for j, v := range frame[:len(observation)] {
		if frame[j] = min(max(v, -InputLimit), InputLimit); d.ObservationScale[j] == 0 {
			frame[j] = 0 // the difference from the mean may have overflowed
		}
	}
	copy(frame[len(observation):], s.last)
	for at := 0; !s.started && at < len(s.window); at += size {
		copy(s.window[at:], frame)
	}
	s.started = true
}
