package logs

import "sactrain/envs"

// Explore replaces a share of an actor's actions with uniformly random ones.
func Explore(actor envs.Actor, spec envs.Spec, share float64) envs.Actor {
	return &explorer{actor: actor, uniform: Random(spec), share: share}
}

type explorer struct {
	noise
	actor, uniform envs.Actor
	share          float64
}

func (e *explorer) Reset(seed uint64) {
	e.noise.Reset(^seed)
	e.actor.Reset(seed)
	e.uniform.Reset(seed)
}

func (e *explorer) Act(observation, action []float32) error {
	// The actor sees every observation, to keep its history whole.
	if err := e.actor.Act(observation, action); err != nil || e.random.Float64() >= e.share {
		return err
	}
	return e.uniform.Act(observation, action)
}
