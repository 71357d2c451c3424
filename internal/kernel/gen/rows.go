package main

// rowLoop emits a loop over the vectors of one row.
type rowLoop = func(body func(i register, tail mask))

// eachRow emits body for every row of the slice named x, moving the pointers down a row each time.
func (m machine) eachRow(width register, pointers []register, body func(row rowLoop)) {
	row := m.over(width)
	m.repeat(m.length("x"), width, func() {
		body(row)
		for _, pointer := range pointers {
			m.advance(pointer, width)
		}
	})
}

func (m machine) dot() {
	m.routine("dot", "func(dst, x, y []float32, shift float32)", func() {
		dst, x, y, shift := m.base("dst"), m.base("x"), m.base("y"), m.scalar("shift")
		m.eachRow(m.length("y"), []register{x}, func(row rowLoop) {
			sum := m.zero()
			row(func(i register, tail mask) { m.accumulate(sum, m.load(at(x, i), tail), m.load(at(y, i), tail)) })
			m.storeFirst(m.add(m.total(sum), shift), at(dst, nil))
			m.advance(dst, 1)
		})
	})
}

// moments describes one row: its mean, that less its first value, and the reciprocal of its deviation.
type moments struct{ mean, offset, scale vector }

// measure takes a row's moments in one pass, handing each vector to also. It sums
// differences from the row's first value, so a large mean does not swamp the variance.
func (m machine) measure(x register, row rowLoop, perValue vector, also func(d vector, i register, tail mask)) moments {
	first, mean, squares := m.broadcast(at(x, nil)), m.zero(), m.zero()
	row(func(i register, tail mask) {
		d := m.sub(m.load(at(x, i), tail), first)
		m.keep(d, tail)
		m.accumulate(mean, d, perValue)
		m.accumulate(squares, d, d)
		also(d, i, tail)
	})
	offset := m.total(mean)
	variance := m.atLeast(m.sub(m.mul(m.total(squares), perValue), m.mul(offset, offset)), m.zero())
	return moments{m.add(first, offset), offset, m.div(m.constant(1), m.sqrt(m.add(variance, m.constant(1e-5))))}
}

func (m machine) normalize() {
	m.routine("normalize", "func(dst, x []float32, width int, perValue, floor float32)", func() {
		dst, x, perValue, floor := m.base("dst"), m.base("x"), m.scalar("perValue"), m.scalar("floor")
		m.eachRow(m.integer("width"), []register{dst, x}, func(row rowLoop) {
			s := m.measure(x, row, perValue, func(vector, register, mask) {})
			row(func(i register, tail mask) {
				m.store(m.atLeast(m.mul(m.sub(m.load(at(x, i), tail), s.mean), s.scale), floor), at(dst, i), tail)
			})
		})
	})
}

// normalizeGradient is s·(g − mean g − s²·(x−μ)·mean(g·(x−μ))), with s the reciprocal deviation.
func (m machine) normalizeGradient() {
	m.routine("normalizeGradient", "func(dst, x, gradient []float32, width int, perValue float32)", func() {
		dst, x, gradient, perValue := m.base("dst"), m.base("x"), m.base("gradient"), m.scalar("perValue")
		m.eachRow(m.integer("width"), []register{dst, x, gradient}, func(row rowLoop) {
			shares, products := m.zero(), m.zero()
			s := m.measure(x, row, perValue, func(d vector, i register, tail mask) {
				g := m.load(at(gradient, i), tail)
				m.accumulate(shares, g, perValue)
				m.accumulate(products, g, d)
			})
			mean := m.total(shares)
			slope := m.mul(m.sub(m.mul(m.total(products), perValue), m.mul(mean, s.offset)), m.mul(s.scale, s.scale))
			row(func(i register, tail mask) {
				fitted := m.fma(m.sub(m.load(at(x, i), tail), s.mean), slope, mean)
				m.store(m.mul(m.sub(m.load(at(gradient, i), tail), fitted), s.scale), at(dst, i), tail)
			})
		})
	})
}
