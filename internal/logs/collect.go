package logs

import (
	"context"
	"slices"

	"sactrain/datasets"
	"sactrain/envs"
	"sactrain/internal/fault"
)

// Collect logs whole episodes of actor in env. Episode i has seed seed+i.
func Collect(ctx context.Context, env envs.Env, actor envs.Actor, episodes int, seed uint64) (*datasets.Dataset, error) {
	if episodes < 1 {
		return nil, fault.Inputf("cannot collect %d episodes. Ask for at least 1", episodes)
	}
	spec := env.Spec()
	log := &datasets.Dataset{
		ObservationNames: spec.ObservationNames,
		ActionNames:      spec.ActionNames,
		ActionLow:        spec.ActionLow,
		ActionHigh:       spec.ActionHigh,
		Source:           datasets.Source{Format: "simulator", Layout: spec.Name, Bounds: "metadata"},
	}
	for i := range uint64(episodes) {
		episode := datasets.Episode{Start: len(log.Rewards)}
		err := envs.Rollout(ctx, env, actor, seed+i, func(observation, action []float32, outcome envs.Outcome) {
			log.Observations = append(log.Observations, observation...)
			log.Actions = append(log.Actions, action...)
			log.Rewards = append(log.Rewards, float32(outcome.Reward))
			log.NextObservations = append(log.NextObservations, outcome.Observation...)
			episode.Steps++
			episode.Terminal = outcome.Terminated
		})
		if err != nil {
			return nil, err
		}
		log.Episodes = append(log.Episodes, episode)
	}
	log.Source.Rows = len(log.Rewards)
	if spec.CheckBounded() != nil {
		log.ActionLow, log.ActionHigh = actionRange(log)
		log.Source.Bounds = "data"
	}
	return log, nil
}

func actionRange(log *datasets.Dataset) (low, high []float32) {
	low, high = slices.Clone(log.Action(0)), slices.Clone(log.Action(0))
	for row := range log.Rewards {
		for i, a := range log.Action(row) {
			low[i], high[i] = min(low[i], a), max(high[i], a)
		}
	}
	return low, high
}
