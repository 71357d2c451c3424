package main

func (m machine) elementwise() {
	m.mapOne("exp", m.exp)
	m.mapOne("log", m.log)
	m.mapOne("tanh", m.tanh)
	m.mapOne("logTanhSlope", m.logTanhSlope)
	m.mapOne("elu", m.elu)
	m.mapTwo("add", m.add)
	m.mapTwo("sub", m.sub)
	m.mapTwo("mul", m.mul)
	m.mapTwo("div", m.div)
	m.mapTwo("gate", func(x, y vector) vector {
		m.gate(x, y, m.zero())
		return x
	})
	m.routine("affine", "func(dst, x []float32, scale, shift float32)", func() {
		scale, shift := m.scalar("scale"), m.scalar("shift")
		m.fill(func(v []vector) vector { return m.fma(v[0], scale, shift) }, "x")
	})
	m.routine("clamp", "func(dst, x []float32, low, high float32)", func() {
		low, high := m.scalar("low"), m.scalar("high")
		m.fill(func(v []vector) vector { return m.atMost(m.atLeast(v[0], low), high) }, "x")
	})
	m.routine("blend", "func(dst, x []float32, share float32)", func() {
		share := m.scalar("share")
		m.fill(func(v []vector) vector { return m.fma(m.sub(v[1], v[0]), share, v[0]) }, "dst", "x")
	})
	m.routine("adam", "func(weights, mean, square, gradient []float32, scale, step, unbias float32)", m.adam)
}

func (m machine) mapOne(name string, f func(x vector) vector) {
	m.routine(name, "func(dst, x []float32)", func() { m.fill(func(v []vector) vector { return f(v[0]) }, "x") })
}

func (m machine) mapTwo(name string, f func(x, y vector) vector) {
	m.routine(name, "func(dst, x, y []float32)", func() { m.fill(func(v []vector) vector { return f(v[0], v[1]) }, "x", "y") })
}

// fill emits dst = f(inputs) for the named slices.
func (m machine) fill(f func([]vector) vector, inputs ...string) {
	dst, pointers := m.base("dst"), make([]register, len(inputs))
	for j, name := range inputs {
		pointers[j] = m.base(name)
	}
	m.over(m.length("dst"))(func(i register, tail mask) {
		values := make([]vector, len(inputs))
		for j, pointer := range pointers {
			values[j] = m.load(at(pointer, i), tail)
		}
		m.store(f(values), at(dst, i), tail)
	})
}

// adam mirrors adamPortable, which explains the constants.
func (m machine) adam() {
	weights, means, squares, gradients := m.base("weights"), m.base("mean"), m.base("square"), m.base("gradient")
	scale, step, unbias := m.scalar("scale"), m.scalar("step"), m.scalar("unbias")
	decay1, rest1, decay2, rest2 := m.constant(0.9), m.constant(0.1), m.constant(0.999), m.constant(0.001)
	epsilon, meanFloor, squareFloor := m.constant(1e-8), m.constant(1e-20), m.constant(1e-32)
	m.over(m.length("weights"))(func(i register, tail mask) {
		g := m.mul(m.load(at(gradients, i), tail), scale)
		mean := m.sub(m.fma(m.load(at(means, i), tail), decay1, m.fma(g, rest1, meanFloor)), meanFloor)
		m.store(mean, at(means, i), tail)
		square := m.fma(m.load(at(squares, i), tail), decay2, m.fma(m.mul(g, rest2), g, squareFloor))
		m.store(square, at(squares, i), tail)
		move := m.div(m.mul(mean, step), m.fma(m.sqrt(square), unbias, epsilon))
		m.store(m.sub(m.load(at(weights, i), tail), move), at(weights, i), tail)
	})
}
