package run

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"sactrain/envs"
	"sactrain/internal/fault"
	"sactrain/policy"
)

// Simulator says where a policy is run.
type Simulator struct {
	Env, Python    string
	RescaleActions bool
	// Workers is the number of episodes to run side by side; 0 means one for each core.
	Workers int
}

// Score is a policy's undiscounted return in an environment.
type Score struct {
	envs.Score
	// Normalized is on D4RL's scale, for an environment that has reference returns.
	Normalized *float64 `json:"normalized_score,omitempty"`
}

func (s Score) String() string {
	text := fmt.Sprintf("Mean return %.1f ± %.1f (standard error) over %d episodes", s.Mean, s.StdError, s.Episodes)
	if s.Normalized != nil {
		text += fmt.Sprintf("; D4RL-normalised score %.1f", *s.Normalized)
	}
	return text + ".\n"
}

// Open starts the environment.
func (s Simulator) Open(ctx context.Context) (envs.Env, error) {
	env, err := envs.Open(ctx, s.Env, s.Python)
	return env, Blame(err)
}

// check refuses an environment that does not fit policies on these spaces, and otherwise describes it.
func (s Simulator) check(ctx context.Context, spaces *policy.Spaces) (envs.Spec, error) {
	env, err := s.Open(ctx)
	if err != nil {
		return envs.Spec{}, err
	}
	defer func() { _ = env.Close() }()
	return env.Spec(), s.fits(env.Spec(), spaces)
}

func (s Simulator) fits(spec envs.Spec, spaces *policy.Spaces) error {
	err := spec.CheckSizes(len(spaces.ObservationNames), len(spaces.ActionNames))
	if err == nil && s.RescaleActions {
		err = spec.CheckBounded()
	}
	return Blame(err)
}

// Actor runs a policy's deterministic actions in an environment that fits it.
func (s Simulator) Actor(p *policy.Policy, spec envs.Spec) (envs.Actor, error) {
	spaces := p.Description().Spaces
	var actor envs.Actor = streamActor{p.NewStream()}
	if s.RescaleActions {
		actor = envs.Rescale(actor, spaces.ActionLow, spaces.ActionHigh, spec)
	}
	return actor, s.fits(spec, &spaces)
}

// Score runs episodes with the seeds from seed up.
func (s Simulator) Score(ctx context.Context, p *policy.Policy, episodes int, seed uint64) (Score, error) {
	spaces := p.Description().Spaces
	spec, err := s.check(ctx, &spaces)
	if err != nil {
		return Score{}, err
	}
	return s.score(ctx, p, spec, episodes, seed)
}

func (s Simulator) score(ctx context.Context, p *policy.Policy, spec envs.Spec, episodes int, seed uint64) (Score, error) {
	if s.Workers == 0 {
		s.Workers = runtime.GOMAXPROCS(0)
	}
	newActor := func() envs.Actor {
		actor, _ := s.Actor(p, spec) // check has passed
		return actor
	}
	raw, err := envs.Evaluate(ctx, func() (envs.Env, error) { return s.Open(ctx) }, newActor, episodes, seed, s.Workers)
	score := Score{Score: raw}
	if normalized, ok := envs.Normalize(s.Env, raw.Mean); ok {
		score.Normalized = &normalized
	}
	return score, Blame(err)
}

// Blame marks an environment's error as bad input if it is.
func Blame(err error) error {
	if _, ok := errors.AsType[*envs.InputError](err); ok {
		return fault.Input(err)
	}
	return err
}

type streamActor struct{ *policy.Stream }

func (a streamActor) Reset(uint64) { a.Stream.Reset() }
