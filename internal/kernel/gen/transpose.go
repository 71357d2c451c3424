package main

import "github.com/mmcloughlin/avo/operand"

// transposeAVX turns a strip of 8 columns and 8·blocks rows into 8 rows.
func transposeAVX(m machine) {
	const side = 8
	x86 := m.target.(x86Target)
	m.begin("transposeAVX", "func(dst, x []float32, dstStride, xStride, blocks int)")
	dst, x, dstStride, xStride := m.base("dst"), m.base("x"), m.integer("dstStride"), m.integer("xStride")
	m.repeat(m.integer("blocks"), 1, func() {
		var rows, pairs, quads [side]operand.Op
		for i := range rows {
			rows[i] = op(m.load(at(x, nil), nil))
			m.advance(x, xStride)
		}
		for i := 0; i < side; i += 2 {
			pairs[i], pairs[i+1] = x86.emit(asm.VUNPCKLPS, rows[i+1], rows[i]), x86.emit(asm.VUNPCKHPS, rows[i+1], rows[i])
		}
		for i := range quads {
			first := i&4 + i&2/2
			quads[i] = x86.emit(asm.VSHUFPS, []operand.U8{0x44, 0xee}[i&1], pairs[first+2], pairs[first])
		}
		row := asm.GP64()
		asm.MOVQ(gp(dst), row)
		for i := range side {
			column := x86.vector()
			asm.VPERM2F128([]operand.U8{0x20, 0x31}[i/4], quads[i%4+4], quads[i%4], column)
			m.store(column, at(row, nil), nil)
			m.advance(row, dstStride)
		}
		m.advance(dst, side)
	})
	m.finish()
}
