package ope

import (
	"cmp"
	"fmt"
	"strings"
)

// Verdict says how a policy compares with the one that made the log.
type Verdict string

// The verdicts.
const (
	Better     Verdict = "better"
	Worse      Verdict = "worse"
	CannotTell Verdict = "cannot tell"
)

// Result is a policy's evaluation. Values are discounted, in logged reward units, and have 90% intervals.
type Result struct {
	Value        float64 `json:"value"`
	Low          float64 `json:"value_low"`
	High         float64 `json:"value_high"`
	Behavior     float64 `json:"behavior_value"`
	BehaviorLow  float64 `json:"behavior_value_low"`
	BehaviorHigh float64 `json:"behavior_value_high"`

	Verdict Verdict `json:"verdict"`
	// Reasons says why the verdict is CannotTell.
	Reasons []string `json:"reasons"`
	// Sound is false if the estimate and its interval are not to be trusted at all.
	Sound bool `json:"sound"`

	Gamma  float64 `json:"gamma"`
	Starts int     `json:"start_states"`
	// Restarts counts those of the starts that follow a gap in the log.
	Restarts int `json:"starts_after_gaps"`
	Backups  int `json:"backups"`
	// Outside is the share of the logged steps at which the policy's action is outside the data's support.
	Outside     float64     `json:"outside_support"`
	Diagnostics Diagnostics `json:"diagnostics"`
	// Stochastic is nil unless the data has log-probabilities and the policy can sample.
	Stochastic *Stochastic `json:"stochastic,omitempty"`
}

// Compare orders results from the best choice to the worst: sound estimates by their
// value, then the others by how far they keep to the data, since their values are guesses.
func Compare(a, b Result) int {
	switch {
	case a.Sound && !b.Sound:
		return -1
	case b.Sound && !a.Sound:
		return 1
	}
	return cmp.Or(cmp.Compare(max(a.Outside, mostOutside), max(b.Outside, mostOutside)), cmp.Compare(b.Value, a.Value))
}

func (r Result) String() string {
	var text strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	line("Verdict: %s.", map[Verdict]string{
		Better: "better than the logging policy", Worse: "worse than the logging policy", CannotTell: string(CannotTell),
	}[r.Verdict])
	for _, reason := range r.Reasons {
		line("  - %s", reason)
	}
	starts := fmt.Sprint(r.Starts-r.Restarts, " episode starts")
	if r.Restarts > 0 {
		starts += fmt.Sprintf(" and %d restarts after gaps", r.Restarts)
	}
	line("\nValue at gamma %g, over %s, with 90%% intervals:", r.Gamma, starts)
	line("  policy          %.4g (%.4g to %.4g)", r.Value, r.Low, r.High)
	line("  logging policy  %.4g (%.4g to %.4g)", r.Behavior, r.BehaviorLow, r.BehaviorHigh)
	if s := r.Stochastic; s != nil {
		line("\nWith sampled actions, from an effective sample of %.1f episodes:", s.EffectiveEpisodes)
		line("  importance sampling  %.4g\n  doubly robust        %.4g", s.ImportanceSampling, s.DoublyRobust)
	}
	d := r.Diagnostics
	line("\nOn %d transitions that were %s:", d.Transitions, map[bool]string{true: "held out", false: "also fitted, as none could be held out"}[d.HeldOut])
	line("  TD error                      %.3g (root mean square)", d.TDError)
	line("  distance from logged actions  %.1f%% of the range (root mean square)", 100*d.ActionDistance)
	line("  actions outside the support   %.1f%%", 100*d.Outside)
	line("  Q of the logged actions       %.4g, against logged returns of %.4g", d.MeanQ, d.MeanReturn)
	return text.String()
}
