package kernel

import (
	"bytes"
	"math"
	"unsafe"
)

// tileFunc computes width columns of the listed rows of C. For each row i,
// c[i] = max(floor, start[i] + a[i]·b), zeroed where a non-empty gate[i] is not positive.
// gate has c's stride, and len(rows) is a positive multiple of the tile's height.
type tileFunc func(c, a, b, start, gate []float32, rows []int32,
	cStride, aStride, aStep, bStride, startStride, depth, width int, floor float32)

type tile struct {
	height int
	run    tileFunc
}

// panel is a family of tiles, tallest first, for a range of widths.
type panel struct {
	narrowest, widest int
	tiles             []tile
}

const (
	// rowBlock and depthBlock keep the parts of A and B that are read again in the L2 cache.
	rowBlock   = 264
	depthBlock = 512
)

var (
	noFloor   = float32(math.Inf(-1))
	zeros     [256]float32
	zeroBytes [1024]byte
	everyRow  = func() (rows [rowBlock]int32) {
		for i := range rows {
			rows[i] = int32(i)
		}
		return rows
	}()
)

// Product is C = A·B with the steps around it that cost nothing while C is in registers.
// A may have any strides; B, C and Gate have a Step of 1.
type Product struct {
	C, A, B Matrix
	// Bias, unless nil, is added to every row.
	Bias []float32
	// ReLU raises negative results to zero.
	ReLU bool
	// Gate, unless empty, is laid out like C and zeroes it wherever it is not positive.
	Gate []float32
	// Work, unless nil, lets the product skip the zeros of A when there are enough of them.
	Work *Workspace
	// EmptyRows says that whole rows of A are likely to be zero. It needs Work, a Step of 1 in A, and no Bias.
	EmptyRows bool
	// Paired means that A and B hold pairs of bfloat16.
	Paired bool
}

// Run computes the product.
func (p *Product) Run() {
	if p.A.Rows != p.C.Rows || p.B.Cols != p.C.Cols || p.A.Cols != p.B.Rows {
		panic("kernel: mismatched product")
	}
	p.A.mustFit()
	p.B.mustFit()
	p.C.mustFit()
	if p.C.Cols == 1 && !p.Paired && p.runNarrow() {
		return
	}
	for lo := 0; lo < p.C.Rows; lo += rowBlock {
		p.runRows(lo, min(lo+rowBlock, p.C.Rows))
	}
}

// runNarrow handles a single column, which would fill one lane of a tile, when its layout allows.
func (p *Product) runNarrow() bool {
	if p.ReLU || p.Gate != nil || p.C.Stride != 1 || p.B.Stride != 1 {
		return false
	}
	a := p.A
	switch {
	case a.Step == 1 && a.Stride == a.Cols:
		var shift float32
		if p.Bias != nil {
			shift = p.Bias[0]
		}
		active.dot(p.C.Data, a.Data[:a.Rows*a.Cols], p.B.Data[:a.Cols], shift)
	case a.Stride == 1 && p.Bias == nil:
		flipped := Product{C: View(p.C.Data, 1, a.Rows), A: p.B.T(), B: a.T()}
		flipped.runRows(0, 1)
	default:
		return false
	}
	return true
}

func (p *Product) runRows(lo, hi int) {
	block := Product{C: p.C.Slice(lo, hi), A: p.A.Slice(lo, hi), B: p.B, Bias: p.Bias, ReLU: p.ReLU, Work: p.Work, Paired: p.Paired}
	if p.Gate != nil {
		block.Gate = p.Gate[lo*p.C.Stride:][:len(block.C.Data)]
	}
	rows := everyRow[:hi-lo]
	if p.EmptyRows {
		rows = liveRows(p.Work.live[:0], block.A, block.C)
	}
	block.runDense(rows, block.runSparse(rows))
}

// runDense computes the listed rows of C, from column j on.
func (p *Product) runDense(rows []int32, j int) {
	a, c, family := &p.A, &p.C, active.panels
	if p.Paired {
		family = bfloat.panels
	}
	for j < c.Cols {
		for family[0].narrowest > c.Cols-j {
			family = family[1:]
		}
		width := min(family[0].widest, c.Cols-j)
		for k := 0; k < a.Cols; k += depthBlock {
			depth := min(depthBlock, a.Cols-k)
			start, startStride := p.start(j, width, k)
			gate, floor := p.finish(j, k+depth)
			left := rows
			for _, t := range family[0].tiles {
				if n := len(left) - len(left)%t.height; n > 0 {
					t.run(c.Data[j:], a.Data[k*a.Step:], p.B.Data[k*p.B.Stride+j:], start, gate, left[:n],
						c.Stride, a.Stride, a.Step, p.B.Stride, startStride, depth, width, floor)
					left = left[n:]
				}
			}
		}
		j += width
	}
}

// start is what the sums of some columns hold after k terms.
func (p *Product) start(j, width, k int) (values []float32, stride int) {
	switch {
	case k > 0:
		return p.C.Data[j:], p.C.Stride
	case p.Bias != nil:
		return p.Bias[j : j+width], 0
	}
	return zeros[:width], 0
}

// finish is what is done to the sums after k terms: nothing, unless that is all of them.
func (p *Product) finish(j, k int) (gate []float32, floor float32) {
	if k < p.A.Cols {
		return nil, noFloor
	}
	if p.Gate != nil {
		gate = p.Gate[j:]
	}
	return gate, floorFor(p.ReLU)
}

// liveRows lists the rows of a that hold something, and clears the other rows of c.
func liveRows(live []int32, a, c Matrix) []int32 {
	for i := range a.Rows {
		if allZero(a.Row(i)) {
			clear(c.Row(i))
		} else {
			live = append(live, int32(i))
		}
	}
	return live
}

// allZero compares bytes, which the runtime does with vectors. Missing a −0 only costs time.
func allZero(row []float32) bool {
	raw := unsafe.Slice((*byte)(unsafe.Pointer(&row[0])), 4*len(row))
	for len(raw) > len(zeroBytes) && bytes.Equal(raw[:len(zeroBytes)], zeroBytes[:]) {
		raw = raw[len(zeroBytes):]
	}
	return bytes.HasPrefix(zeroBytes[:], raw)
}

func floorFor(relu bool) float32 {
	if relu {
		return 0
	}
	return noFloor
}
