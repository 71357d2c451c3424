package envs

import "math/bits"

// numpyRandom gives the numbers of numpy.random.default_rng(seed), from which Gymnasium
// draws start states: PCG64 with the XSL-RR output (math/rand/v2 has DXSM), seeded by SeedSequence.
type numpyRandom struct{ state, increment uint128 }

type uint128 struct{ high, low uint64 }

func (a uint128) plus(b uint128) uint128 {
	low, carry := bits.Add64(a.low, b.low, 0)
	return uint128{a.high + b.high + carry, low}
}

func (a uint128) times(b uint128) uint128 {
	high, low := bits.Mul64(a.low, b.low)
	return uint128{high + a.high*b.low + a.low*b.high, low}
}

func newNumpyRandom(seed uint64) *numpyRandom {
	words := seedSequence(seed)
	stream := uint128{words[2], words[3]}
	r := &numpyRandom{increment: stream.plus(stream).plus(uint128{low: 1})}
	r.state = r.increment.plus(uint128{words[0], words[1]})
	r.advance()
	return r
}

func (r *numpyRandom) advance() {
	r.state = r.state.times(uint128{2549297995355413924, 4865540595714422341}).plus(r.increment)
}

func (r *numpyRandom) uniform(low, high float64) float64 {
	r.advance()
	word := bits.RotateLeft64(r.state.high^r.state.low, -int(r.state.high>>58))
	return low + float64((high-low)*(float64(word>>11)/(1<<53)))
}

// seedSequence is numpy.random.SeedSequence(seed).generate_state(4, numpy.uint64).
func seedSequence(seed uint64) (words [4]uint64) {
	pool := [4]uint32{uint32(seed), uint32(seed >> 32)}
	absorb := rollingHash(0x43b0d7e5, 0x931e8875)
	for i := range pool {
		pool[i] = absorb(pool[i])
	}
	for from := range pool {
		for to := range pool {
			if from != to {
				mixed := 0xca01f9dd*pool[to] - 0x4973f715*absorb(pool[from])
				pool[to] = mixed ^ mixed>>16
			}
		}
	}
	emit := rollingHash(0x8b51f9dd, 0x58f38ded)
	for half := range 2 * len(words) {
		words[half/2] |= uint64(emit(pool[half%len(pool)])) << (32 * (half % 2))
	}
	return words
}

// rollingHash returns a hash whose key changes with every call.
func rollingHash(key, multiplier uint32) func(uint32) uint32 {
	return func(value uint32) uint32 {
		value ^= key
		key *= multiplier
		value *= key
		return value ^ value>>16
	}
}
