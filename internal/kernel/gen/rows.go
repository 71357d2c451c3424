package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (m machine) dot() {
	m.routine("dot", "func(dst, x, y []float32, shift float32)")
	dst, x, y, width := base("dst"), base("x"), base("y"), length("y")
	row, shift := m.span(width), m.broadcast(slot("shift"))
	eachRow(width, []reg.Register{x}, func() {
		sum := m.zero()
		m.each(row, func(i, mask reg.Register) {
			build.VFMADD231PS(m.load(at(x, i), mask), m.load(at(y, i), mask), sum)
		})
		build.VMOVSS(m.add(m.total(sum), shift).AsX(), operand.Mem{Base: dst})
		build.ADDQ(operand.I8(floatBytes), dst)
	})
	finish()
}

// moments describes one row: its mean, and the reciprocal of its deviation.
type moments struct{ offset, mean, scale vector }

// measure takes a row's moments in one pass, handing each vector to also. It sums
// differences from the row's first value, so a large mean does not swamp the variance.
func (m machine) measure(x reg.Register, row span, perValue vector, also func(d vector, i, mask reg.Register)) moments {
	first, sum, squares := m.broadcast(operand.Mem{Base: x}), m.zero(), m.zero()
	m.each(row, func(i, mask reg.Register) {
		d := m.sub(m.load(at(x, i), mask), first)
		m.keep(d, mask)
		build.VADDPS(d, sum, sum)
		build.VFMADD231PS(d, d, squares)
		also(d, i, mask)
	})
	offset := m.mul(m.total(sum), perValue)
	variance := m.atLeast(m.sub(m.mul(m.total(squares), perValue), m.mul(offset, offset)), m.zero())
	return moments{offset, m.add(first, offset), m.div(m.constant(1), m.sqrt(m.add(variance, m.constant(1e-5))))}
}

func (m machine) normalize() {
	m.routine("normalize", "func(dst, x []float32, width int, perValue, floor float32)")
	dst, x, width := base("dst"), base("x"), argument("width")
	row, perValue, floor := m.span(width), m.broadcast(slot("perValue")), m.broadcast(slot("floor"))
	eachRow(width, []reg.Register{dst, x}, func() {
		s := m.measure(x, row, perValue, func(vector, reg.Register, reg.Register) {})
		m.each(row, func(i, mask reg.Register) {
			m.store(m.atLeast(m.mul(m.sub(m.load(at(x, i), mask), s.mean), s.scale), floor), at(dst, i), mask)
		})
	})
	finish()
}

// normalizeGradient is s·(g − mean g − s²·(x−μ)·mean(g·(x−μ))), with s the reciprocal deviation.
func (m machine) normalizeGradient() {
	m.routine("normalizeGradient", "func(dst, x, gradient []float32, width int, perValue float32)")
	dst, x, gradient, width := base("dst"), base("x"), base("gradient"), argument("width")
	row, perValue := m.span(width), m.broadcast(slot("perValue"))
	eachRow(width, []reg.Register{dst, x, gradient}, func() {
		sum, products := m.zero(), m.zero()
		s := m.measure(x, row, perValue, func(d vector, i, mask reg.Register) {
			g := m.load(at(gradient, i), mask)
			build.VADDPS(g, sum, sum)
			build.VFMADD231PS(g, d, products)
		})
		mean := m.mul(m.total(sum), perValue)
		slope := m.mul(m.sub(m.mul(m.total(products), perValue), m.mul(mean, s.offset)), m.mul(s.scale, s.scale))
		m.each(row, func(i, mask reg.Register) {
			fitted := m.fma(m.sub(m.load(at(x, i), mask), s.mean), slope, mean)
			m.store(m.mul(m.sub(m.load(at(gradient, i), mask), fitted), s.scale), at(dst, i), mask)
		})
	})
	finish()
}
