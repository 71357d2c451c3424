package main

import (
	"github.com/mmcloughlin/avo/reg"
)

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
	m.affine()
	m.blend()
	m.adam()
}

func (m machine) mapOne(name string, f func(x vector) vector) {
	m.routine(name, "func(dst, x []float32)")
	dst, x := base("dst"), base("x")
	m.each(m.span(length("dst")), func(i, mask reg.Register) {
		m.store(f(m.load(at(x, i), mask)), at(dst, i), mask)
	})
	finish()
}

func (m machine) mapTwo(name string, f func(x, y vector) vector) {
	m.routine(name, "func(dst, x, y []float32)")
	dst, x, y := base("dst"), base("x"), base("y")
	m.each(m.span(length("dst")), func(i, mask reg.Register) {
		m.store(f(m.load(at(x, i), mask), m.load(at(y, i), mask)), at(dst, i), mask)
	})
	finish()
}

func (m machine) affine() {
	m.routine("affine", "func(dst, x []float32, scale, shift float32)")
	dst, x := base("dst"), base("x")
	scale, shift := m.broadcast(slot("scale")), m.broadcast(slot("shift"))
	m.each(m.span(length("dst")), func(i, mask reg.Register) {
		m.store(m.fma(m.load(at(x, i), mask), scale, shift), at(dst, i), mask)
	})
	finish()
}

func (m machine) blend() {
	m.routine("blend", "func(dst, x []float32, share float32)")
	dst, x, share := base("dst"), base("x"), m.broadcast(slot("share"))
	m.each(m.span(length("dst")), func(i, mask reg.Register) {
		old := m.load(at(dst, i), mask)
		m.store(m.fma(m.sub(m.load(at(x, i), mask), old), share, old), at(dst, i), mask)
	})
	finish()
}

// adam mirrors adamPortable, which explains the constants.
func (m machine) adam() {
	m.routine("adam", "func(weights, mean, square, gradient []float32, scale, step, unbias float32)")
	weights, means, squares, gradients := base("weights"), base("mean"), base("square"), base("gradient")
	scale, step, unbias := m.broadcast(slot("scale")), m.broadcast(slot("step")), m.broadcast(slot("unbias"))
	decay1, rest1, decay2, rest2 := m.constant(0.9), m.constant(0.1), m.constant(0.999), m.constant(0.001)
	epsilon, meanFloor, squareFloor := m.constant(1e-8), m.constant(1e-20), m.constant(1e-32)
	m.each(m.span(length("weights")), func(i, mask reg.Register) {
		g := m.mul(m.load(at(gradients, i), mask), scale)
		mean := m.sub(m.fma(m.load(at(means, i), mask), decay1, m.fma(g, rest1, meanFloor)), meanFloor)
		m.store(mean, at(means, i), mask)
		square := m.fma(m.load(at(squares, i), mask), decay2, m.fma(m.mul(g, rest2), g, squareFloor))
		m.store(square, at(squares, i), mask)
		move := m.div(m.mul(mean, step), m.fma(m.sqrt(square), unbias, epsilon))
		m.store(m.sub(m.load(at(weights, i), mask), move), at(weights, i), mask)
	})
	finish()
}
