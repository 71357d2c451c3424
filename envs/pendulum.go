package envs

import "math"

const (
	pendulumName  = "pendulum"
	pendulumSteps = 200
	maxTorque     = 2
	maxSpeed      = 8
	stepSeconds   = 0.05
)

// pendulum is Gymnasium's Pendulum-v1: a rod of unit mass and length, to be swung upright (angle 0).
//
// The float32 and float64 conversions round where NumPy rounds, and keep
// the compiler from fusing a multiplication with the addition after it.
type pendulum struct {
	angle, speed float64
	steps        int
	observation  [3]float32
}

func (*pendulum) Spec() Spec {
	return Spec{
		Name:             pendulumName,
		ObservationNames: []string{"cos_angle", "sin_angle", "angular_velocity"},
		ActionNames:      []string{"torque"},
		ActionLow:        []float32{-maxTorque},
		ActionHigh:       []float32{maxTorque},
	}
}

func (p *pendulum) Reset(seed uint64) ([]float32, error) {
	random := newNumpyRandom(seed)
	p.angle = random.uniform(-math.Pi, math.Pi)
	p.speed = random.uniform(-1, 1)
	p.steps = 0
	return p.observe(), nil
}

func (p *pendulum) Step(action []float32) (Outcome, error) {
	if len(action) != 1 {
		return Outcome{}, p.Spec().CheckSizes(len(p.observation), len(action))
	}
	torque := min(max(action[0], -maxTorque), maxTorque)
	tilt := math.Remainder(p.angle, 2*math.Pi)
	cost := float64(tilt*tilt) + float64(0.1*(p.speed*p.speed)) + float64(0.001*(torque*torque))

	acceleration := float64(15*math.Sin(p.angle)) + float64(3*torque)
	p.speed = min(max(p.speed+float64(acceleration*stepSeconds), -maxSpeed), maxSpeed)
	p.angle += float64(p.speed * stepSeconds)
	p.steps++
	return Outcome{Observation: p.observe(), Reward: -cost, Truncated: p.steps >= pendulumSteps}, nil
}

func (*pendulum) Close() error { return nil }

func (p *pendulum) observe() []float32 {
	sin, cos := math.Sincos(p.angle)
	p.observation = [3]float32{float32(cos), float32(sin), float32(p.speed)}
	return p.observation[:]
}
