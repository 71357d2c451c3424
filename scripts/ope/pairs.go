package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"sactrain/agent"
	"sactrain/datasets"
	"sactrain/envs"
	"sactrain/internal/logs"
	"sactrain/replay"
)

const (
	gamma       = 0.99
	logEpisodes = 200
)

// logger is the scripted controller of an environment, with noise on its actions and a share of them random.
type logger struct {
	name, env     string
	noise, random float64
}

var loggers = []logger{
	{"pendulum-random", "pendulum", 0, 1},
	{"pendulum-mixed", "pendulum", 0, 0.6},
	{"pendulum-narrow", "pendulum", 0.2, 0},
	{"linear-quadratic-random", "linear-quadratic", 0, 1},
	{"linear-quadratic-mixed", "linear-quadratic", 0, 0.3},
	{"linear-quadratic-narrow", "linear-quadratic", 0.1, 0},
	{"mountain-car-mixed", "mountain-car", 0, 0.6},
}

func (l logger) actor(spec envs.Spec) envs.Actor {
	return logs.Explore(logs.Scripted(spec, l.noise), spec, l.random)
}

// learner is a training run, and the steps at which its policy is kept.
type learner struct {
	algo  string
	steps []int
}

var learners = []learner{{"bc", []int{2000}}, {"td3-bc", []int{6000}}, {"sac", []int{30, 1000, 4000, 12000}}}

func policyName(algo string, step int) string { return fmt.Sprint(algo, "-", step) }

func policyNames() []string {
	var names []string
	for _, l := range learners {
		for _, step := range l.steps {
			names = append(names, policyName(l.algo, step))
		}
	}
	return names
}

func policyPath(folder, name string) string { return filepath.Join(folder, name+".safetensors") }

// prepare makes the log, and leaves it in folder with the policies that are learned from it.
func (l logger) prepare(ctx context.Context, env envs.Env, folder string, seed int) (*datasets.Dataset, error) {
	data, err := logs.Collect(ctx, env, l.actor(env.Spec()), logEpisodes, uint64(seed+1)<<32)
	if err != nil {
		return nil, err
	}
	file := filepath.Join(folder, "log.parquet")
	if _, err := os.Stat(file); err == nil { // it is written last
		return data, nil
	}
	err = os.MkdirAll(folder, 0o777)
	for _, learner := range learners {
		err = errors.Join(err, learner.train(ctx, data, folder, seed))
	}
	if err != nil {
		return nil, err
	}
	return data, datasets.Write(file, data)
}

func (l learner) train(ctx context.Context, data *datasets.Dataset, folder string, seed int) error {
	config, err := agent.Defaults(l.algo)
	if err != nil {
		return err
	}
	config.Seed, config.Gamma, config.Hidden, config.CriticLayerNorm = seed, gamma, []int{64, 64}, true
	config.ActorRate, config.CriticRate = 1e-3, 1e-3
	buffer, err := replay.New(data, config.Options)
	if err != nil {
		return err
	}
	a, err := agent.New(ctx, config, buffer, agent.Options{Threads: 1})
	if err != nil {
		return err
	}
	defer a.Close()
	for _, step := range l.steps {
		for a.Step() < step && err == nil {
			err = a.Update()
		}
		if err = errors.Join(err, a.Save(policyPath(folder, policyName(l.algo, step)))); err != nil {
			return err
		}
	}
	return nil
}

// trueValue is the mean discounted return of roll-outs that go on past the time limit, until γᵗ is under 0.0001.
func trueValue(env envs.Env, actor envs.Actor) float64 {
	const episodes = 2000
	total := 0.0
	for seed := range uint64(episodes) {
		weight := 1.0
		err := envs.Rollout(context.Background(), &untimed{Env: env}, actor, seed, func(_, _ []float32, outcome envs.Outcome) {
			total, weight = total+weight*outcome.Reward, weight*gamma
		})
		if err != nil {
			log.Fatal(err)
		}
	}
	return total / episodes
}

// untimed moves the time limit of one episode of a built-in environment.
type untimed struct {
	envs.Env
	steps int
}

func (u *untimed) Step(action []float32) (envs.Outcome, error) {
	outcome, err := u.Env.Step(action)
	u.steps++
	outcome.Truncated = u.steps >= 920
	return outcome, err
}
