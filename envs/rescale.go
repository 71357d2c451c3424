package envs

// Rescale maps the actions of an actor, which lie between low and high, linearly onto the
// environment's bounds. A column whose two bounds are equal has no scale and stays as it is.
// If the sizes differ or the environment is unbounded, Act returns an InputError.
func Rescale(actor Actor, low, high []float32, spec Spec) Actor {
	err := spec.CheckSizes(len(spec.ObservationNames), len(low))
	if err == nil {
		err = spec.CheckBounded()
	}
	return &rescaled{Actor: actor, low: low, high: high, spec: spec, unfit: err}
}

type rescaled struct {
	Actor
	low, high []float32
	spec      Spec
	unfit     error
}

func (r *rescaled) Act(observation, action []float32) error {
	if r.unfit != nil {
		return r.unfit
	}
	if err := r.Actor.Act(observation, action); err != nil {
		return err
	}
	for i, a := range action {
		if r.high[i] != r.low[i] {
			share := (a - r.low[i]) / (r.high[i] - r.low[i])
			action[i] = (1-share)*r.spec.ActionLow[i] + share*r.spec.ActionHigh[i]
		}
	}
	return nil
}
