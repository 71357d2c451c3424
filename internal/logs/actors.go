package logs

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"

	"sactrain/envs"
)

// noise gives an actor its random numbers, anew for each episode.
type noise struct{ random *rand.Rand }

// Reset keys ChaCha8, whose streams are unrelated even for consecutive seeds.
func (n *noise) Reset(seed uint64) {
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], seed)
	n.random = rand.New(rand.NewChaCha8(key))
}

// Random returns an actor that draws actions uniformly between the environment's bounds.
// If there are none, Act returns an envs.InputError.
func Random(spec envs.Spec) envs.Actor {
	size := len(spec.ActionNames)
	return envs.Rescale(&unitUniform{}, make([]float32, size), slices.Repeat([]float32{1}, size), spec)
}

type unitUniform struct{ noise }

func (u *unitUniform) Act(_, action []float32) error {
	for i := range action {
		action[i] = u.random.Float32()
	}
	return nil
}

// rules holds a good controller for each built-in environment.
var rules = map[string]func(observation []float32) float64{
	"pendulum": func(o []float32) float64 {
		return min(max(swingUpTorque(float64(o[0]), float64(o[1]), float64(o[2])), -2), 2)
	},
	"mountain-car": func(o []float32) float64 { return math.Copysign(1, float64(o[1])) },
	// The optimal gains at a discount of 0.99.
	"linear-quadratic": func(o []float32) float64 { return -0.362*float64(o[0]) - 2.021*float64(o[1]) },
}

// Scripted returns a good controller of a built-in environment, with Gaussian noise on its action.
func Scripted(spec envs.Spec, deviation float64) envs.Actor {
	return &scripted{rule: rules[spec.Name], deviation: deviation}
}

type scripted struct {
	noise
	rule      func(observation []float32) float64
	deviation float64
}

func (s *scripted) Act(observation, action []float32) error {
	action[0] = float32(s.rule(observation) + s.deviation*s.random.NormFloat64())
	return nil
}

// swingUpTorque brings the rod to the energy it has at rest on top, and there holds it with a PD rule.
func swingUpTorque(cos, sin, speed float64) float64 {
	if cos > 0.9 {
		return -10*math.Atan2(sin, cos) - 2*speed
	}
	// The rod obeys θ″ = 15 sin θ + 3u, so this energy changes at the rate 3uθ′.
	surplus := speed*speed/2 + 15*(cos-1)
	return -surplus * math.Copysign(1, speed)
}
