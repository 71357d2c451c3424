// Package keyed makes random numbers that depend only on where they are used:
// a seed, a stream's name and some counters. There is no state to save, and no
// order of drawing for threads to disturb.
package keyed

import (
	"hash/fnv"
	"math/bits"
)

// Key is a node in a tree of independent random values.
type Key uint64

// New is the key of a named stream.
func New(seed uint64, stream string) Key {
	name := fnv.New64a()
	_, _ = name.Write([]byte(stream))
	return Key(name.Sum64()).At(int(seed))
}

// At is the key's child for a counter. It is the SplitMix64 sequence that starts from k.
func (k Key) At(counter int) Key {
	z := uint64(k) + (uint64(counter)+1)*0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return Key(z ^ z>>31)
}

// Below is uniform on 0 to n−1.
func (k Key) Below(n int) int {
	high, _ := bits.Mul64(uint64(k), uint64(n))
	return int(high)
}

// Signed is uniform on (−1, 1).
func (k Key) Signed() float32 { return (float32(k>>41)+0.5)/(1<<22) - 1 }

// Source is a math/rand/v2 source that walks the children of a key.
type Source struct {
	Key  Key
	next int
}

// Uint64 is the next child.
func (s *Source) Uint64() uint64 {
	s.next++
	return uint64(s.Key.At(s.next - 1))
}
