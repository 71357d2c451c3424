package kernel

// A bfloat16 matrix is held as pairs, each in the place of one float32. A product
// of such matrices sums over the pairs in float32, at up to twice the speed.

type bfloatSet struct {
	panels []panel
	pair   binaryFunc
	narrow unaryFunc
}

// HasBFloat reports whether the instruction set in use can multiply pairs. Nothing else here may be called without it.
func HasBFloat() bool { return bfloat != nil && active == supported[0] }

// PairAcross rounds x to bfloat16 and pairs neighbouring columns, for the left side of a product.
func PairAcross(dst, x []float32) { bfloat.narrow(dst, x[:2*len(dst)]) }

// PairDown rounds x to bfloat16 and pairs neighbouring rows, for the right side of a product.
func PairDown(dst, x []float32, width int) {
	for at := 0; at < len(dst); at += width {
		bfloat.pair(dst[at:at+width], x[2*at:][:width], x[2*at+width:][:width])
	}
}
