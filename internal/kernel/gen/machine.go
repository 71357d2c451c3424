package main

import (
	"fmt"
	"math"
	"strings"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const floatBytes = 4

// machine is a vector instruction set.
type machine struct {
	name  string
	lanes int
	// panels are the shapes of the matrix tiles, widest first.
	panels []panel
	table  *strings.Builder
}

// panel is a tile of rows by vectors accumulators. A masked one may end within its last vector.
type panel struct {
	rows, vectors int
	masked        bool
}

var (
	avx512 = machine{name: "AVX512", lanes: 16, panels: []panel{{6, 4, true}, {8, 3, true}, {8, 2, true}, {8, 1, true}}}
	// A mask takes a vector register here, so the widest tile has none.
	avx2 = machine{name: "AVX2", lanes: 8, panels: []panel{{6, 2, false}, {8, 1, true}}}
)

type vector = reg.VecVirtual

func (m machine) wide() bool { return m.lanes == 16 }

func (m machine) vector() vector {
	if m.wide() {
		return build.ZMM()
	}
	return build.YMM()
}

// routine starts a function and lists it in the instruction set's table.
func (m machine) routine(field, signature string) {
	build.TEXT(field+m.name, attr.NOSPLIT, signature)
	fmt.Fprintf(m.table, "%s: %s,\n", field, field+m.name)
}

func finish() {
	build.VZEROUPPER()
	build.RET()
}

func argument(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }
func base(name string) reg.Register     { return build.Load(build.Param(name).Base(), build.GP64()) }
func length(name string) reg.Register   { return build.Load(build.Param(name).Len(), build.GP64()) }

// slot is an argument's place on the stack, to use it without a register.
func slot(name string) operand.Mem {
	basic, err := build.Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return basic.Addr
}

func at(pointer, index reg.Register) operand.Mem {
	return operand.Mem{Base: pointer, Index: index, Scale: floatBytes}
}

func advance(pointer, floats reg.Register) { build.LEAQ(at(pointer, floats), pointer) }

var labels int

func newLabel(name string) operand.LabelRef {
	labels++
	return operand.LabelRef(fmt.Sprint(name, labels))
}

func place(label operand.LabelRef) { build.Label(string(label)) }

var constants = map[uint32]operand.Mem{}

func (m machine) bits(value uint32) vector {
	if _, ok := constants[value]; !ok {
		constants[value] = build.ConstData(fmt.Sprintf("bits%08x", value), operand.U32(value))
	}
	return m.broadcast(constants[value])
}

func (m machine) constant(value float32) vector { return m.bits(math.Float32bits(value)) }

func (m machine) broadcast(from operand.Op) vector {
	v := m.vector()
	build.VBROADCASTSS(from, v)
	return v
}

// firstLanes makes a mask of the first count lanes.
func (m machine) firstLanes(count reg.Register) reg.Register {
	if m.wide() {
		bits, mask := build.GP64(), build.K()
		build.MOVQ(operand.I32(-1), bits)
		build.BZHIQ(count, bits, bits)
		build.KMOVW(bits.As32(), mask)
		return mask
	}
	low, mask := build.XMM(), m.vector()
	build.VMOVQ(count, low)
	build.VPBROADCASTD(low, mask)
	build.VPCMPGTD(laneNumbers(), mask, mask)
	return mask
}

var laneNumberData *operand.Mem

func laneNumbers() operand.Mem {
	if laneNumberData == nil {
		data := build.GLOBL("laneNumbers", attr.RODATA|attr.NOPTR)
		for lane := range avx2.lanes {
			build.DATA(lane*floatBytes, operand.U32(lane))
		}
		laneNumberData = &data
	}
	return *laneNumberData
}

// load reads a vector; lanes outside a non-nil mask are zero and are not touched in memory.
func (m machine) load(from operand.Mem, mask reg.Register) vector {
	v := m.vector()
	switch {
	case mask == nil:
		build.VMOVUPS(from, v)
	case m.wide():
		build.VMOVUPS_Z(from, mask, v)
	default:
		build.VMASKMOVPS(from, mask, v)
	}
	return v
}

func (m machine) store(v vector, to operand.Mem, mask reg.Register) {
	switch {
	case mask == nil:
		build.VMOVUPS(v, to)
	case m.wide():
		build.VMOVUPS(v, mask, to)
	default:
		build.VMASKMOVPS(v, mask, to)
	}
}

// keep zeroes the lanes of v outside a non-nil mask.
func (m machine) keep(v vector, mask reg.Register) {
	switch {
	case mask == nil:
	case m.wide():
		build.VMOVUPS_Z(v, mask, v)
	default:
		build.VANDPS(mask, v, v)
	}
}

// span is a run of floats: some whole vectors and a masked tail.
type span struct{ count, whole, mask reg.Register }

func (m machine) span(count reg.Register) span {
	whole, tail := build.GP64(), build.GP64()
	build.MOVQ(count, whole)
	build.ANDQ(operand.I8(-m.lanes), whole)
	build.MOVQ(count, tail)
	build.SUBQ(whole, tail)
	return span{count, whole, m.firstLanes(tail)}
}

// each emits body in a loop over the whole vectors of s, and once more for its tail.
func (m machine) each(s span, body func(i, mask reg.Register)) {
	i := build.GP64()
	loop, test, done := newLabel("loop"), newLabel("test"), newLabel("done")
	build.XORQ(i, i)
	build.JMP(test)
	place(loop)
	body(i, nil)
	build.ADDQ(operand.I8(m.lanes), i)
	place(test)
	build.CMPQ(i, s.whole)
	build.JLT(loop)
	build.CMPQ(i, s.count)
	build.JGE(done)
	body(i, s.mask)
	place(done)
}

// eachRow emits body for every row of the slice named x, moving the pointers down a row each time.
func eachRow(width reg.Register, pointers []reg.Register, body func()) {
	left, loop := length("x"), newLabel("row")
	place(loop)
	body()
	for _, pointer := range pointers {
		advance(pointer, width)
	}
	build.SUBQ(width, left)
	build.JGT(loop)
}
