package kernel

import (
	"math/bits"
	"unsafe"

	"github.com/klauspost/cpuid/v2"
)

// ReLU zeroes about half of every activation and gradient. Skipping those terms takes a load for each
// multiplication, which only the L1 cache can supply, so B is taken a small block at a time. The other
// terms are added in the same order as in a dense product, and give the same sums.

// sparseFunc is a tileFunc for one row at a time, and a block of B with no gaps. It adds only the terms whose bits are set
// in masks[row], and meanwhile brings ahead into the L2 cache. Sums go on from c and are stored as they are, except at the ends.
type sparseFunc func(c, a, b, start, gate, ahead []float32, rows []int32, masks []uint64,
	cStride, aStride, width, ends int, floor float32)

// The bits of ends: the first block of terms takes start, and the last one gate and floor.
const (
	firstBlock = 1 << iota
	lastBlock
)

type sparseSet struct {
	// tiles[i] is fewest+i vectors wide.
	lanes, fewest int
	tiles         []sparseFunc
	// ragged says that a tile's last vector may be partly used.
	ragged bool
	// pack copies rows, each to a whole number of vectors.
	pack    func(dst, x []float32, dstStride, xStride, rows, width int)
	nonzero func(masks []uint64, a []float32, aStride, depth int)
}

const (
	// sparseBlock is the values in a block of B: two thirds of a 48 KB cache. Smaller blocks gain too little.
	sparseBlock = 8192
	maskBits    = 64
	// Fewer rows do not repay a copy of B.
	fewestCopiedRows = 24
	// With fewer terms, or a larger share that is not zero, dense tiles are faster.
	fewestSparseTerms = 64
	densestSparse     = 0.68
)

var cacheHoldsBlock = cpuid.CPU.Cache.L1D >= 6*sparseBlock && cpuid.CPU.Supports(cpuid.BMI1, cpuid.BMI2)

// Workspace is scratch memory for the products of one thread. The zero value serves those that need no copy of A or B.
type Workspace struct {
	live  [rowBlock]int32
	masks [rowBlock]uint64
	a, b  []float32
}

// NewWorkspace returns a workspace that suits products of any size.
func NewWorkspace() *Workspace {
	return &Workspace{a: NewMatrix(rowBlock, maskBits).Data, b: NewMatrix(1, sparseBlock).Data}
}

// runSparse computes the first columns of the listed rows of C, and returns how many: 0 if dense tiles would be faster.
func (p *Product) runSparse(rows []int32) int {
	set := active.sparse
	if set == nil || !cacheHoldsBlock || p.Work == nil || p.Paired || len(rows) == 0 ||
		p.A.Cols < fewestSparseTerms || p.C.Cols < set.fewest*set.lanes || p.A.Step != 1 && p.A.Stride != 1 {
		return 0
	}
	panels, vectors := set.divide(p.C.Cols)
	widest := (vectors + panels - 1) / panels * set.lanes
	// Rows of B that lie apart would crowd a few of the cache's sets.
	packB := p.B.Stride != widest || p.B.Cols != widest || uintptr(unsafe.Pointer(&p.B.Data[0]))%64 != 0
	if (packB || p.A.Step != 1) && (len(rows) < fewestCopiedRows || p.Work.b == nil) {
		return 0
	}
	step, masks := min(maskBits, sparseBlock/widest&^7), p.Work.masks[:p.A.Rows]
	for k := 0; k < p.A.Cols; k += step {
		depth := min(step, p.A.Cols-k)
		a, aStride := p.A.Data[k*p.A.Step:], p.A.Stride
		if p.A.Step != 1 {
			a, aStride = p.Work.a, depth
			Transpose(View(a, p.A.Rows, depth), p.A.T().Slice(k, k+depth))
		}
		set.nonzero(masks, a, aStride, depth)
		if k == 0 && float64(countBits(masks)) > densestSparse*float64(len(rows)*depth) {
			return 0
		}
		ends, next := 0, k+depth
		if k == 0 {
			ends |= firstBlock
		}
		if next == p.A.Cols {
			ends, next = ends|lastBlock, k
		}
		for i, j := 0, 0; i < panels; i++ {
			size := (vectors + i) / panels
			width, b := min(size*set.lanes, p.C.Cols-j), p.B.Data[k*p.B.Stride+j:]
			if packB {
				set.pack(p.Work.b, b, size*set.lanes, p.B.Stride, depth, width)
				b = p.Work.b
			}
			ahead := p.B.Data[min(next*p.B.Stride+j*depth, len(p.B.Data)):]
			start, _ := p.start(j, width, 0)
			gate, floor := p.finish(j, p.A.Cols)
			set.tiles[size-set.fewest](p.C.Data[j:], a, b, start, gate, ahead, rows, masks, p.C.Stride, aStride, width, ends, floor)
			j += width
		}
	}
	return min(vectors*set.lanes, p.C.Cols)
}

// divide covers all the columns, or nearly all, with some vectors in panels that each fit a tile.
func (s *sparseSet) divide(cols int) (panels, vectors int) {
	if s.ragged {
		cols += s.lanes - 1
	}
	vectors, most := cols/s.lanes, s.fewest+len(s.tiles)-1
	if panels = (vectors + most - 1) / most; vectors/panels < s.fewest {
		return panels - 1, (panels - 1) * most
	}
	return panels, vectors
}

func countBits(masks []uint64) (count int) {
	for _, mask := range masks {
		count += bits.OnesCount64(mask)
	}
	return count
}
