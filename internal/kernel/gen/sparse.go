package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
)

// The arguments are those of kernel.sparseFunc.
const sparseSignature = "func(c, a, b, start, gate, ahead []float32, rows []int32, masks []uint64, " +
	"cStride, aStride, width, ends int, floor float32)"

// The bits of ends, as in package kernel.
const (
	firstBlock = 1 << iota
	lastBlock
)

// aheadLines is how much of the next block of B is fetched with each row: all of it in 128 rows.
const aheadLines = 4

// sparseSet emits the tiles of one row that skip the zeros of A, for each width from fewest to most vectors.
func (m machine) sparseSet(fewest, most int, ending ending) {
	fmt.Fprintf(m.table, "sparse: &sparseSet{\nlanes: %d,\nfewest: %d,\nragged: %t,\n", m.lanes, fewest, ending == masked)
	m.pack()
	m.nonzero()
	fmt.Fprint(m.table, "tiles: []sparseFunc{")
	for vectors := fewest; vectors <= most; vectors++ {
		name := fmt.Sprintf("sparse%d%s", vectors*m.lanes, m.name)
		fmt.Fprint(m.table, name, ", ")
		m.begin(name, sparseSignature)
		m.sparseTile(vectors, ending)
		m.finish()
	}
	fmt.Fprintln(m.table, "},\n},")
}

func (m machine) pack() {
	m.routine("pack", "func(dst, x []float32, dstStride, xStride, rows, width int)", func() {
		dst, x, dstStride, xStride := m.base("dst"), m.base("x"), m.integer("dstStride"), m.integer("xStride")
		row := m.over(m.integer("width"))
		m.repeat(m.integer("rows"), 1, func() {
			row(func(j register, tail mask) { m.store(m.load(at(x, j), tail), at(dst, j), nil) })
			m.advance(dst, dstStride)
			m.advance(x, xStride)
		})
	})
}

// nonzero sets bit k of a row's mask when its kth value is not zero. A NaN is not zero.
func (m machine) nonzero() {
	const unequal = operand.U8(0x04)
	m.routine("nonzero", "func(masks []uint64, a []float32, aStride, depth int)", func() {
		masks, a, aStride, zero := m.base("masks"), m.base("a"), m.integer("aStride"), m.zero()
		row := m.over(m.integer("depth"))
		m.repeat(m.length("masks"), 1, func() {
			all := gp(m.counter())
			row(func(k register, tail mask) {
				values, bits := op(m.load(at(a, k), tail)), asm.GP64()
				if m.target.(x86Target).wide() {
					lanes := asm.K()
					asm.VCMPPS(unequal, op(zero), values, lanes)
					asm.KMOVW(lanes, bits.As32())
				} else {
					asm.VCMPPS(unequal, op(zero), values, values)
					asm.VMOVMSKPS(values, bits.As32())
				}
				asm.SHLXQ(gp(k), bits, bits)
				asm.ORQ(bits, all)
			})
			asm.MOVQ(all, memory(at(masks, nil)))
			m.advance(masks, 2)
			m.advance(a, aStride)
		})
	})
}

// sparseTile keeps its arguments in registers: vector loads bound it, and on Zen 5 a scalar load costs as much as six of them.
func (m machine) sparseTile(vectors int, ending ending) {
	t := &tileWriter{machine: m, panel: panel{1, vectors, ending}}
	t.maskLast()
	rows, masks, ends, ahead := m.base("rows"), m.base("masks"), m.integer("ends"), m.base("ahead")
	a, b, c, aStride, cStride := m.base("a"), m.base("b"), m.base("c"), m.integer("aStride"), m.integer("cStride")
	t.rowList = rows
	sums := t.sums[0][:vectors]
	for j := range sums {
		sums[j] = m.zero()
	}
	only := func(row register) rowFinder { return func(int) register { return row } }
	load := func(sum *vector, place address, lanes mask) { m.target.(x86Target).loadInto(*sum, place, lanes) }
	store := func(sum *vector, place address, lanes mask) { m.store(*sum, place, lanes) }
	m.repeat(m.length("rows"), 1, func() {
		aRow, cRow, terms := asm.GP64(), asm.GP64(), asm.GP64()
		asm.MOVLQSX(memory(at(rows, nil)), aRow)
		asm.MOVQ(operand.Mem{Base: gp(masks), Index: aRow, Scale: 8}, terms)
		asm.MOVQ(aRow, cRow)
		moveToRow(aRow, a, aStride)
		moveToRow(cRow, c, cStride)
		branch(ends, firstBlock, func() { t.eachSum(only(m.base("start")), load) }, func() { t.eachSum(only(cRow), load) })
		for line := range aheadLines {
			asm.PREFETCHT1(memory(address{ahead, nil, line * lineFloats}))
		}
		m.advance(ahead, aheadLines*lineFloats)
		m.unlessZero(terms, func() { m.addTerms(sums, terms, aRow, b) })
		branch(ends, lastBlock, func() { t.storeFinished(only(cRow)) }, func() { t.eachSum(only(cRow), store) })
		m.advance(rows, 1)
	})
}

// addTerms adds a row of B times A's value, for each bit of terms, lowest first.
func (m machine) addTerms(sums []vector, terms, aRow, b register) {
	k, again := asm.GP64(), newLabel("again")
	asm.Label(string(again))
	asm.TZCNTQ(gp(terms), k)
	value := m.broadcast(at(aRow, k))
	asm.IMUL3Q(operand.U32(len(sums)*m.lanes*floatBytes), k, k)
	asm.ADDQ(gp(b), k)
	for j, sum := range sums {
		m.accumulate(sum, memory(address{k, nil, j * m.lanes}), value)
	}
	asm.BLSRQ(gp(terms), gp(terms))
	asm.JNZ(again)
}

// moveToRow turns a row's number into its address.
func moveToRow(row, matrix, stride register) {
	asm.IMULQ(gp(stride), gp(row))
	asm.LEAQ(memory(at(matrix, row)), gp(row))
}

func branch(flags register, bit uint32, set, unset func()) {
	otherwise, end := newLabel("otherwise"), newLabel("end")
	asm.TESTQ(operand.U32(bit), gp(flags))
	asm.JZ(otherwise)
	set()
	asm.JMP(end)
	asm.Label(string(otherwise))
	unset()
	asm.Label(string(end))
}
