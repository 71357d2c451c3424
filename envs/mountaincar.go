package envs

import "math"

const (
	mountainCarName  = "mountain-car"
	mountainCarSteps = 999
	leftWall         = -1.2
	rightWall        = 0.6
	goalPosition     = 0.45
	maxCarSpeed      = 0.07
)

// mountainCar is Gymnasium's MountainCarContinuous-v0: a weak car that must rock its way up a hill.
// Gymnasium keeps the state in float32 after the first step, and the conversions round where it does.
type mountainCar struct {
	position    float64
	steps       int
	observation [2]float32
}

func (*mountainCar) Spec() Spec {
	return Spec{
		Name:             mountainCarName,
		ObservationNames: []string{"position", "velocity"},
		ActionNames:      []string{"force"},
		ActionLow:        []float32{-1},
		ActionHigh:       []float32{1},
	}
}

func (c *mountainCar) Reset(seed uint64) ([]float32, error) {
	c.position, c.steps = newNumpyRandom(seed).uniform(-0.6, -0.4), 0
	c.observation = [2]float32{float32(c.position), 0}
	return c.observation[:], nil
}

func (c *mountainCar) Step(action []float32) (Outcome, error) {
	if len(action) != 1 {
		return Outcome{}, c.Spec().CheckSizes(len(c.observation), len(action))
	}
	angle := 3 * c.position
	if c.steps > 0 {
		angle = float64(float32(angle))
	}
	gravity := float64(0.0025 * math.Cos(angle))
	push := float32(action[0]*0.0015) - float32(gravity)
	if force := float64(action[0]); math.Abs(force) > 1 {
		push = float32(math.Copysign(0.0015, force) - gravity)
	}
	speed := min(max(c.observation[1]+push, -maxCarSpeed), maxCarSpeed)
	position := min(max(float32(c.position+float64(speed)), leftWall), rightWall)
	if position == leftWall {
		speed = max(speed, 0)
	}
	c.position, c.observation = float64(position), [2]float32{position, speed}
	c.steps++

	outcome := Outcome{
		Observation: c.observation[:], Reward: -0.1 * float64(action[0]) * float64(action[0]),
		Terminated: position >= goalPosition && speed >= 0, Truncated: c.steps >= mountainCarSteps,
	}
	if outcome.Terminated {
		outcome.Reward += 100
	}
	return outcome, nil
}

func (*mountainCar) Close() error { return nil }
