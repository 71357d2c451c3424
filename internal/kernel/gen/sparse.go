package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
)

// The arguments are those of kernel.sparseFunc.
const sparseSignature = "func(c, a, b, start, gate []float32, rows []int32, masks []uint64, " +
	"cStride, aStride, bStride, startStride int, floor float32)"

// sparseSet emits the tiles of one row that skip the zeros of A, for each width from fewest to most vectors.
func (m machine) sparseSet(fewest, most int) {
	fmt.Fprintf(m.table, "sparse: &sparseSet{\nlanes: %d,\nfewest: %d,\n", m.lanes, fewest)
	m.nonzero()
	fmt.Fprint(m.table, "tiles: []sparseFunc{")
	for vectors := fewest; vectors <= most; vectors++ {
		name := fmt.Sprintf("sparse%d%s", vectors*m.lanes, m.name)
		fmt.Fprint(m.table, name, ", ")
		m.begin(name, sparseSignature)
		t := &tileWriter{machine: m, panel: panel{1, vectors, whole}}
		t.write(t.multiplySparse)
		m.finish()
	}
	fmt.Fprintln(m.table, "},\n},")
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

// multiplySparse adds a row of B times A's value, for each bit of the row's mask, lowest first.
func (t *tileWriter) multiplySparse() {
	a, b, bStride := t.rowPointer(t.rowList, 0, "a", "aStride"), t.base("b"), t.integer("bStride")
	asm.SHLQ(operand.U8(2), gp(bStride))
	left := asm.GP64()
	asm.MOVLQSX(memory(at(t.rowList, nil)), left)
	asm.MOVQ(operand.Mem{Base: gp(t.base("masks")), Index: left, Scale: 8}, left)
	t.unlessZero(left, func() {
		k, again := asm.GP64(), newLabel("again")
		asm.Label(string(again))
		asm.TZCNTQ(left, k)
		value := t.broadcast(at(a, k))
		asm.IMULQ(gp(bStride), k)
		asm.ADDQ(gp(b), k)
		for j := range t.vectors {
			t.accumulate(t.sums[0][j], memory(address{k, nil, j * t.lanes}), value)
		}
		asm.BLSRQ(left, left)
		asm.JNZ(again)
	})
}
