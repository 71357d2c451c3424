package ope

import "math"

// Diagnostics describe the fit on the held-out transitions or, if there are none, on those it was fitted to.
type Diagnostics struct {
	HeldOut     bool `json:"held_out"`
	Transitions int  `json:"transitions"`
	// TDError is the root mean square of Q(s, a) − r − γQ(s′, π(s′)).
	TDError float64 `json:"td_error"`
	// ActionDistance is the root mean square of π(s) − a, as a share of the action's range.
	ActionDistance float64 `json:"action_distance"`
	Outside        float64 `json:"outside_support"`
	// MeanQ is that of the logged actions, MeanReturn that of the discounted returns which
	// followed them, bootstrapped at a time-out, and QError the root mean square of their difference.
	MeanQ      float64 `json:"mean_q"`
	MeanReturn float64 `json:"mean_logged_return"`
	QError     float64 `json:"q_return_distance"`
}

func (f *footing) diagnose(fitted *solution, chosen actions, outside []bool) Diagnostics {
	l := f.log
	transitions := l.where(func(i int) bool { return l.held[i] })
	d := Diagnostics{HeldOut: len(transitions) > 0}
	if !d.HeldOut {
		transitions = l.all()
	}
	d.Transitions = len(transitions)
	values := fitted.scan(transitions, fitted.problem.sides)
	returns := f.logger.scan(transitions, f.logger.problem.value)
	share, free := 1/float64(len(transitions)), l.freeActions()
	for k, i := range transitions {
		q, backup := values[2*k], values[2*k+1]
		d.TDError += share * square(q-backup)
		d.QError += share * square(q-returns[k])
		d.MeanQ += share * q
		d.MeanReturn += share * returns[k]
		for j, scale := range l.actionScale {
			d.ActionDistance += share / float64(free) * square(float64((chosen.now[i*free+j]-l.actions[i*free+j])/scale/2))
		}
		if outside[i] {
			d.Outside += share
		}
	}
	d.TDError, d.QError, d.ActionDistance = math.Sqrt(d.TDError), math.Sqrt(d.QError), math.Sqrt(d.ActionDistance)
	return d
}

func square(x float64) float64 { return x * x }
