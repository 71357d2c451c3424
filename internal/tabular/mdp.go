// Package tabular solves small finite MDPs, showing every iteration.
package tabular

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"sactrain/internal/settings"
)

// sumTolerance lets thirds be written to six decimals.
const sumTolerance = 1e-5

// MDP is a finite Markov decision process and a point to start solving it from.
type MDP struct {
	gamma float64
	// rewards has a row for each state and a column for each action.
	rewards *mat.Dense
	// transitions and features have a row for each pair, at state*actions + action. features may be nil.
	transitions, features *mat.Dense
	firstPolicy           []int
	firstQ                float64
}

// Example is an MDP of three states and two actions.
func Example() *MDP {
	return &MDP{
		gamma:   0.7,
		rewards: mat.NewDense(3, 2, []float64{5, 3, 2, 2.5, 3, 2}),
		transitions: byPair([]*mat.Dense{
			mat.NewDense(3, 3, []float64{.8, .1, .1, .05, .05, .9, .2, .2, .6}),
			mat.NewDense(3, 3, []float64{.5, .25, .25, .1, .8, .1, .8, .1, .1}),
		}),
		firstPolicy: []int{1, 1, 0},
		firstQ:      1,
	}
}

// Read loads an MDP from a TOML file.
func Read(path string) (*MDP, error) {
	table, err := settings.ReadTOML(path)
	if err != nil {
		return nil, err
	}
	m, err := fromTable(table)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

type key struct {
	name string
	// example is empty for a key that may be left out.
	example string
	read    func(m *MDP, value any) error
}

// keys are read in this order, since rewards sets the shape of the rest.
var keys = []key{
	{"gamma", "0.9", (*MDP).readGamma},
	{"rewards", "[[1, 0], [0, 2]], with a row for each state and a column for each action", (*MDP).readRewards},
	{"transitions", "[[[1, 0], [0, 1]], [[0, 1], [1, 0]]], with a matrix for each action", (*MDP).readTransitions},
	{"first_policy", "", (*MDP).readFirstPolicy},
	{"first_q", "", (*MDP).readFirstQ},
	{"features", "", (*MDP).readFeatures},
}

func fromTable(table map[string]any) (*MDP, error) {
	var names []string
	for _, k := range keys {
		names = append(names, k.name)
	}
	for _, name := range slices.Sorted(maps.Keys(table)) {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("unknown key %q.%s The keys are %q", name, settings.Suggest(name, names), names)
		}
	}
	m := &MDP{}
	for _, k := range keys {
		if value, given := table[k.name]; given {
			if err := k.read(m, value); err != nil {
				return nil, fmt.Errorf("%s: %w", k.name, err)
			}
		} else if k.example != "" {
			return nil, fmt.Errorf("%s is missing. Add a line such as %s = %s", k.name, k.name, k.example)
		}
	}
	return m, nil
}

func (m *MDP) readGamma(value any) (err error) {
	if m.gamma, err = number(value); err == nil && (m.gamma < 0 || m.gamma >= 1) {
		return fmt.Errorf("%g is not a discount. Give at least 0 and less than 1", m.gamma)
	}
	return err
}

func (m *MDP) readRewards(value any) (err error) {
	if m.rewards, err = matrix(value, axis{"state", 0}, axis{"action", 0}); err == nil {
		states, _ := m.rewards.Dims()
		m.firstPolicy = make([]int, states)
	}
	return err
}

func (m *MDP) readTransitions(value any) error {
	states, actions := m.rewards.Dims()
	matrices, err := list(value, axis{"action", actions}, func(value any) (*mat.Dense, error) {
		probabilities, err := matrix(value, axis{"state", states}, axis{"next state", states})
		if err != nil {
			return nil, err
		}
		return probabilities, normalise(probabilities)
	})
	if err == nil {
		m.transitions = byPair(matrices)
	}
	return err
}

func normalise(probabilities *mat.Dense) error {
	states, _ := probabilities.Dims()
	for state := range states {
		row := probabilities.RawRowView(state)
		if floats.Min(row) < 0 {
			return fmt.Errorf("state %d: %g is not a probability. Give 0 to 1", state+1, floats.Min(row))
		}
		sum := floats.Sum(row)
		if math.Abs(sum-1) > sumTolerance {
			return fmt.Errorf("state %d: the probabilities sum to %.7g. Make each row sum to 1", state+1, sum)
		}
		floats.Scale(1/sum, row)
	}
	return nil
}

func (m *MDP) readFirstPolicy(value any) (err error) {
	states, actions := m.rewards.Dims()
	m.firstPolicy, err = list(value, axis{"state", states}, func(value any) (int, error) {
		action, whole := value.(int64)
		if !whole || action < 1 || action > int64(actions) {
			return 0, fmt.Errorf("%#v is not an action. Give a whole number from 1 to %d", value, actions)
		}
		return int(action) - 1, nil
	})
	return err
}

func (m *MDP) readFirstQ(value any) (err error) {
	m.firstQ, err = number(value)
	return err
}

func (m *MDP) readFeatures(value any) error {
	states, actions := m.rewards.Dims()
	width := 0
	matrices, err := list(value, axis{"action", actions}, func(value any) (*mat.Dense, error) {
		features, err := matrix(value, axis{"state", states}, axis{"feature", width})
		if err == nil {
			_, width = features.Dims()
		}
		return features, err
	})
	if err != nil {
		return err
	}
	m.features = byPair(matrices)
	if width > states*actions || !(mat.Cond(m.features, 2) < 1e12) {
		return errors.New("one feature is a combination of the others, so no fit is the best. Remove it")
	}
	return nil
}

// byPair interleaves one matrix for each action into a row for each state and action.
func byPair(matrices []*mat.Dense) *mat.Dense {
	states, width := matrices[0].Dims()
	pairs := mat.NewDense(states*len(matrices), width, nil)
	for action, m := range matrices {
		for state := range states {
			pairs.SetRow(state*len(matrices)+action, m.RawRowView(state))
		}
	}
	return pairs
}
