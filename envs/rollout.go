package envs

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/stat"
)

// Score sums up the undiscounted returns of some episodes.
type Score struct {
	Episodes int     `json:"episodes"`
	Mean     float64 `json:"mean_return"`
	// StdError is the standard error of Mean, and 0 for a single episode.
	StdError float64   `json:"std_error"`
	Returns  []float64 `json:"returns"`
}

// Evaluate runs episodes on up to workers goroutines, each of which calls open and
// newActor once. Episode i has seed seed+i, so the score does not depend on workers.
func Evaluate(ctx context.Context, open func() (Env, error), newActor func() Actor,
	episodes int, seed uint64, workers int,
) (Score, error) {
	if episodes < 1 {
		return Score{}, inputErrorf("cannot score %d episodes. Ask for at least 1", episodes)
	}
	returns := make([]float64, episodes)
	var taken atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range min(max(workers, 1), episodes) {
		group.Go(func() error {
			env, err := open()
			if err != nil {
				return err
			}
			defer env.Close() //nolint:errcheck // The returns stand even if the environment closes badly.
			actor := newActor()
			for i := taken.Add(1) - 1; i < int64(episodes) && err == nil; i = taken.Add(1) - 1 {
				err = Rollout(ctx, env, actor, seed+uint64(i), func(_, _ []float32, outcome Outcome) {
					returns[i] += outcome.Reward
				})
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return Score{}, err
	}
	score := Score{Episodes: episodes, Mean: stat.Mean(returns, nil), Returns: returns}
	if episodes > 1 {
		score.StdError = stat.StdErr(stat.StdDev(returns, nil), float64(episodes))
	}
	return score, nil
}

// Rollout runs one episode and shows each step to visit, which must copy any slice it keeps.
// Actions are clipped to the environment's bounds. A NaN or an infinity from either side is an error.
func Rollout(ctx context.Context, env Env, actor Actor, seed uint64,
	visit func(observation, action []float32, outcome Outcome),
) error {
	spec := env.Spec()
	start, err := env.Reset(seed)
	if err == nil && !allFinite(start) {
		err = fmt.Errorf("the environment gave the observation %v, which is not finite", start)
	}
	if err != nil {
		return fmt.Errorf("%s, reset with seed %d: %w", spec.Name, seed, err)
	}
	actor.Reset(seed)
	observation, action := slices.Clone(start), make([]float32, len(spec.ActionNames))
	for step := 1; ctx.Err() == nil; step++ {
		outcome, err := advance(env, spec, actor, observation, action)
		if err != nil {
			return fmt.Errorf("%s, seed %d, step %d: %w", spec.Name, seed, step, err)
		}
		visit(observation, action, outcome)
		if outcome.Terminated || outcome.Truncated {
			return nil
		}
		copy(observation, outcome.Observation)
	}
	return ctx.Err()
}

func advance(env Env, spec Spec, actor Actor, observation, action []float32) (Outcome, error) {
	if err := actor.Act(observation, action); err != nil {
		return Outcome{}, err
	}
	if !allFinite(action) {
		return Outcome{}, fmt.Errorf("the policy chose the action %v, which is not finite", action)
	}
	for i, a := range action {
		action[i] = min(max(a, spec.ActionLow[i]), spec.ActionHigh[i])
	}
	outcome, err := env.Step(action)
	if err == nil && (!isFinite(outcome.Reward) || !allFinite(outcome.Observation)) {
		err = fmt.Errorf("the environment gave the reward %v and the observation %v, which are not all finite",
			outcome.Reward, outcome.Observation)
	}
	return outcome, err
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

func allFinite(values []float32) bool {
	return !slices.ContainsFunc(values, func(x float32) bool { return !isFinite(float64(x)) })
}
