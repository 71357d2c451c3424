package main

import (
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (m machine) binary(instruction func(...operand.Op), a, b vector) vector {
	v := m.vector()
	instruction(b, a, v)
	return v
}

func (m machine) add(a, b vector) vector { return m.binary(build.VADDPS, a, b) }
func (m machine) sub(a, b vector) vector { return m.binary(build.VSUBPS, a, b) }
func (m machine) mul(a, b vector) vector { return m.binary(build.VMULPS, a, b) }
func (m machine) div(a, b vector) vector { return m.binary(build.VDIVPS, a, b) }

// atLeast and atMost pass a NaN in x through: x86 returns the second operand.
func (m machine) atLeast(x, bound vector) vector { return m.binary(build.VMAXPS, bound, x) }
func (m machine) atMost(x, bound vector) vector  { return m.binary(build.VMINPS, bound, x) }

func (m machine) zero() vector         { return m.constant(0) }
func (m machine) abs(x vector) vector  { return m.binary(build.VANDPS, x, m.bits(math.MaxInt32)) }
func (m machine) sign(x vector) vector { return m.binary(build.VANDPS, x, m.bits(1<<31)) }

func (m machine) unary(instruction func(...operand.Op), x vector, immediate ...operand.Op) vector {
	v := m.vector()
	instruction(append(immediate, x, v)...)
	return v
}

func (m machine) sqrt(x vector) vector { return m.unary(build.VSQRTPS, x) }

// fma is a·b + c.
func (m machine) fma(a, b, c vector) vector {
	v := m.unary(build.VMOVAPS, c)
	build.VFMADD231PS(a, b, v)
	return v
}

// gate zeroes v wherever by is not positive.
func (m machine) gate(v, by, zero vector) {
	const greater = operand.U8(0x1e)
	var open reg.Register = by
	if m.wide() {
		open = build.K()
	}
	build.VCMPPS(greater, zero, by, open)
	m.keep(v, open)
}

// total puts the sum of v's lanes in every lane.
func (m machine) total(v vector) vector {
	if m.wide() {
		for _, swap := range []operand.U8{0x4e, 0xb1} {
			other := m.vector()
			build.VSHUFF32X4(swap, v, v, other)
			v = m.add(v, other)
		}
	} else {
		other := m.vector()
		build.VPERM2F128(operand.U8(1), v, v, other)
		v = m.add(v, other)
	}
	for _, swap := range []operand.U8{0x4e, 0xb1} {
		v = m.add(v, m.unary(build.VPERMILPS, v, swap))
	}
	return v
}

// polynomial takes its coefficients from the highest power down.
func (m machine) polynomial(x vector, coefficients ...float32) vector {
	sum := m.constant(coefficients[0])
	for _, c := range coefficients[1:] {
		build.VFMADD213PS(m.constant(c), x, sum)
	}
	return sum
}

const mantissaBits = operand.U8(23)

// exp writes x as n·ln 2 + r with |r| ≤ ln(2)/2, and returns 2ⁿ times the Taylor series of eʳ.
func (m machine) exp(x vector) vector {
	// Adding this rounds to a whole number and leaves it in the low bits.
	const rounder = 3 << 22
	const ln2High = 355.0 / 512 // so short that n·ln2High is exact
	x = m.atMost(m.atLeast(x, m.constant(-87)), m.constant(88))
	rounded := m.fma(x, m.constant(math.Log2E), m.constant(rounder))
	n := m.sub(rounded, m.constant(rounder))
	r := m.fma(n, m.constant(ln2High-math.Ln2), m.fma(n, m.constant(-ln2High), x))
	power := m.binary(build.VPADDD, m.unary(build.VPSLLD, rounded, mantissaBits), m.constant(1))
	return m.mul(power, m.polynomial(r, 1.0/5040, 1.0/720, 1.0/120, 1.0/24, 1.0/6, 1.0/2, 1, 1))
}

// log writes x as 2ⁿ·f with f in [√½, √2), and uses ln f = 2 atanh((f−1)/(f+1)).
func (m machine) log(x vector) vector {
	n := m.unary(build.VPSRAD, m.binary(build.VPSUBD, x, m.constant(math.Sqrt2/2)), mantissaBits)
	f := m.binary(build.VPSUBD, x, m.unary(build.VPSLLD, n, mantissaBits))
	s := m.div(m.sub(f, m.constant(1)), m.add(f, m.constant(1)))
	series := m.mul(s, m.polynomial(m.mul(s, s), 2.0/9, 2.0/7, 2.0/5, 2.0/3, 2))
	logarithm := m.fma(m.unary(build.VCVTDQ2PS, n), m.constant(math.Ln2), series)
	return m.fma(x, m.zero(), logarithm) // NaN stays NaN
}

// decay is e^(−2|x|), from which tanh and the log of its slope follow without overflow.
func (m machine) decay(x vector) vector { return m.exp(m.mul(m.abs(x), m.constant(-2))) }

func (m machine) tanh(x vector) vector {
	e := m.decay(x)
	magnitude := m.div(m.sub(m.constant(1), e), m.add(m.constant(1), e))
	return m.binary(build.VORPS, magnitude, m.sign(x))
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
