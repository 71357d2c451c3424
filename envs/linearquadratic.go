package envs

const (
	linearQuadraticName  = "linear-quadratic"
	linearQuadraticSteps = 100
	maxForce             = 2
)

// linearQuadratic is a damped spring that noise keeps moving, to be held at rest:
//
//	x′ = [0.9 0.2; −0.2 0.9]·x + [0; 0.3]·u + w,   r = −(|x|² + 0.1u²)
//
// Each part of w is uniform within ±0.2, and of the first x within ±1.
type linearQuadratic struct {
	random          *numpyRandom
	position, speed float64
	steps           int
	observation     [2]float32
}

func (*linearQuadratic) Spec() Spec {
	return Spec{
		Name:             linearQuadraticName,
		ObservationNames: []string{"position", "velocity"},
		ActionNames:      []string{"force"},
		ActionLow:        []float32{-maxForce},
		ActionHigh:       []float32{maxForce},
	}
}

func (l *linearQuadratic) Reset(seed uint64) ([]float32, error) {
	l.random, l.steps = newNumpyRandom(seed), 0
	l.position, l.speed = l.random.uniform(-1, 1), l.random.uniform(-1, 1)
	return l.observe(), nil
}

func (l *linearQuadratic) Step(action []float32) (Outcome, error) {
	if len(action) != 1 {
		return Outcome{}, l.Spec().CheckSizes(len(l.observation), len(action))
	}
	x, v, u := l.position, l.speed, float64(min(max(action[0], -maxForce), maxForce))
	l.position = 0.9*x + 0.2*v + l.random.uniform(-0.2, 0.2)
	l.speed = -0.2*x + 0.9*v + 0.3*u + l.random.uniform(-0.2, 0.2)
	l.steps++
	return Outcome{Observation: l.observe(), Reward: -(x*x + v*v + 0.1*u*u), Truncated: l.steps >= linearQuadraticSteps}, nil
}

func (*linearQuadratic) Close() error { return nil }

func (l *linearQuadratic) observe() []float32 {
	l.observation = [2]float32{float32(l.position), float32(l.speed)}
	return l.observation[:]
}
