package main

import "math"

func (m machine) add(a, b vector) vector         { return m.apply(opAdd, a, b) }
func (m machine) sub(a, b vector) vector         { return m.apply(opSub, a, b) }
func (m machine) mul(a, b vector) vector         { return m.apply(opMul, a, b) }
func (m machine) div(a, b vector) vector         { return m.apply(opDiv, a, b) }
func (m machine) atLeast(x, bound vector) vector { return m.apply(opAtLeast, x, bound) }
func (m machine) atMost(x, bound vector) vector  { return m.apply(opAtMost, x, bound) }
func (m machine) sqrt(x vector) vector           { return m.apply(opSqrt, x) }
func (m machine) zero() vector                   { return m.constant(0) }
func (m machine) abs(x vector) vector            { return m.apply(opAnd, x, m.bits(math.MaxInt32)) }
func (m machine) sign(x vector) vector           { return m.apply(opAnd, x, m.bits(1<<31)) }

// fma is a·b + c.
func (m machine) fma(a, b, c vector) vector {
	sum := m.apply(opCopy, c)
	m.accumulate(sum, a, b)
	return sum
}

// polynomial takes its coefficients from the highest power down.
func (m machine) polynomial(x vector, coefficients ...float32) vector {
	sum := m.constant(coefficients[0])
	for _, c := range coefficients[1:] {
		next := m.constant(c)
		m.accumulate(next, sum, x)
		sum = next
	}
	return sum
}

// exp writes x as n·ln 2 + r with |r| ≤ ln(2)/2, and returns 2ⁿ times the Taylor series of eʳ.
func (m machine) exp(x vector) vector {
	// Adding this rounds to a whole number and leaves it in the low bits.
	const rounder = 3 << 22
	const ln2High = 355.0 / 512 // so short that n·ln2High is exact
	x = m.atMost(m.atLeast(x, m.constant(-87)), m.constant(88))
	rounded := m.fma(x, m.constant(math.Log2E), m.constant(rounder))
	n := m.sub(rounded, m.constant(rounder))
	r := m.fma(n, m.constant(ln2High-math.Ln2), m.fma(n, m.constant(-ln2High), x))
	power := m.apply(opAddInteger, m.apply(opShiftLeft, rounded), m.constant(1))
	return m.mul(power, m.polynomial(r, 1.0/5040, 1.0/720, 1.0/120, 1.0/24, 1.0/6, 1.0/2, 1, 1))
}

// log writes x as 2ⁿ·f with f in [√½, √2), and uses ln f = 2 atanh((f−1)/(f+1)).
func (m machine) log(x vector) vector {
	n := m.apply(opShiftRight, m.apply(opSubInteger, x, m.constant(math.Sqrt2/2)))
	f := m.apply(opSubInteger, x, m.apply(opShiftLeft, n))
	s := m.div(m.sub(f, m.constant(1)), m.add(f, m.constant(1)))
	series := m.mul(s, m.polynomial(m.mul(s, s), 2.0/9, 2.0/7, 2.0/5, 2.0/3, 2))
	logarithm := m.fma(m.apply(opToFloat, n), m.constant(math.Ln2), series)
	return m.fma(x, m.zero(), logarithm) // NaN stays NaN
}

// decay is e^(−2|x|), from which tanh and the log of its slope follow without overflow.
func (m machine) decay(x vector) vector { return m.exp(m.mul(m.abs(x), m.constant(-2))) }

func (m machine) tanh(x vector) vector {
	e := m.decay(x)
	magnitude := m.div(m.sub(m.constant(1), e), m.add(m.constant(1), e))
	return m.apply(opOr, magnitude, m.sign(x))
}

// logTanhSlope is ln(1 − tanh²x) = 2(ln 2 − |x| − ln(1 + e^(−2|x|))).
func (m machine) logTanhSlope(x vector) vector {
	softplus := m.log(m.add(m.constant(1), m.decay(x)))
	half := m.sub(m.sub(m.constant(math.Ln2), m.abs(x)), softplus)
	return m.add(half, half)
}

func (m machine) elu(x vector) vector {
	return m.add(m.atLeast(x, m.zero()), m.sub(m.exp(m.atMost(x, m.zero())), m.constant(1)))
}
