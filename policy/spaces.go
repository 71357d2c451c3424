package policy

import (
	"errors"

	"sactrain/internal/kernel"
)

// Spaces maps between physical units and a network's inputs and outputs.
//
// The input is a window of History frames, oldest first. A frame is a standardised
// observation followed, with PastActions, by the scaled action that led to it. Frames from
// before an episode's start repeat its first observation, with an action of zeros.
type Spaces struct {
	ObservationNames []string `json:"observation_names"`
	// An observation is standardised as (x − ObservationMean)·ObservationScale.
	// A column that never varied has a scale of 0, so that it cannot sway the policy.
	ObservationMean  []float32 `json:"observation_mean"`
	ObservationScale []float32 `json:"observation_scale"`
	// ObservationLow and ObservationHigh are the range seen in training.
	ObservationLow  []float32 `json:"observation_low"`
	ObservationHigh []float32 `json:"observation_high"`

	ActionNames []string `json:"action_names"`
	// An action is ActionCenter + ActionRadius·a, for a in [−1, 1]. A column that never
	// varied has a radius of 0 and no part in the network; the others are the free actions.
	ActionCenter []float32 `json:"action_center"`
	ActionRadius []float32 `json:"action_radius"`
	ActionLow    []float32 `json:"action_low"`
	ActionHigh   []float32 `json:"action_high"`

	History     int  `json:"history"`
	PastActions bool `json:"past_actions"`
}

// MaxHistory is the longest window.
const MaxHistory = 1000

// FreeActions is the number of actions that the network chooses. When no column
// is free the network still has one output, which is ignored.
func (s *Spaces) FreeActions() int {
	free := 0
	for _, radius := range s.ActionRadius {
		if radius != 0 {
			free++
		}
	}
	return max(free, 1)
}

// FrameSize is the width of one step of the window.
func (s *Spaces) FrameSize() int {
	if s.PastActions {
		return len(s.ObservationNames) + s.FreeActions()
	}
	return len(s.ObservationNames)
}

// InputSize is the width of the network's input.
func (s *Spaces) InputSize() int { return s.History * s.FrameSize() }

// ScaleObservation standardises an observation into the start of dst.
func (s *Spaces) ScaleObservation(dst, observation []float32) {
	dst = dst[:len(observation)]
	kernel.Sub(dst, observation, s.ObservationMean)
	kernel.Mul(dst, dst, s.ObservationScale)
}

// ScaleAction maps an action's free columns to [−1, 1], into the start of dst.
func (s *Spaces) ScaleAction(dst, action []float32) {
	dst[0] = 0
	for j, radius := range s.ActionRadius {
		if radius != 0 {
			dst[0], dst = (action[j]-s.ActionCenter[j])/radius, dst[1:]
		}
	}
}

// unscaleAction is the inverse of ScaleAction. Rounding never takes it out of bounds.
func (s *Spaces) unscaleAction(action, scaled []float32) {
	for j, radius := range s.ActionRadius {
		if action[j] = s.ActionCenter[j]; radius != 0 {
			action[j], scaled = min(max(action[j]+radius*scaled[0], s.ActionLow[j]), s.ActionHigh[j]), scaled[1:]
		}
	}
}

func (s *Spaces) check() error {
	fits := func(names []string, columns ...[]float32) bool {
		for _, values := range columns {
			if len(values) != len(names) || firstNonFinite(values) >= 0 {
				return false
			}
		}
		return len(names) > 0
	}
	if !fits(s.ObservationNames, s.ObservationMean, s.ObservationScale, s.ObservationLow, s.ObservationHigh) ||
		!fits(s.ActionNames, s.ActionCenter, s.ActionRadius, s.ActionLow, s.ActionHigh) {
		return errors.New("the scalers do not fit the column names")
	}
	for j, center := range s.ActionCenter {
		if s.ActionRadius[j] < 0 || center < s.ActionLow[j] || center > s.ActionHigh[j] {
			return errors.New("an action's scaler does not fit its bounds")
		}
	}
	if s.History < 1 || s.History > MaxHistory {
		return errors.New("the history is out of range")
	}
	return nil
}
