package main

import (
	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// transpose turns a strip of 8 columns and 8·blocks rows into 8 rows.
func transpose() {
	const side = 8
	m := avx2
	build.TEXT("transposeAVX", attr.NOSPLIT, "func(dst, x []float32, dstStride, xStride, blocks int)")
	dst, x, dstStride, xStride, left := base("dst"), base("x"), argument("dstStride"), argument("xStride"), argument("blocks")
	loop := newLabel("block")
	place(loop)
	var rows, pairs, quads [side]vector
	for i := range rows {
		rows[i] = m.load(operand.Mem{Base: x}, nil)
		advance(x, xStride)
	}
	for i := 0; i < side; i += 2 {
		pairs[i] = m.binary(build.VUNPCKLPS, rows[i], rows[i+1])
		pairs[i+1] = m.binary(build.VUNPCKHPS, rows[i], rows[i+1])
	}
	for i := range quads {
		first := i&4 + i&2/2
		quads[i] = m.vector()
		build.VSHUFPS([]operand.U8{0x44, 0xee}[i&1], pairs[first+2], pairs[first], quads[i])
	}
	row := build.GP64()
	build.MOVQ(dst, row)
	for i := range side {
		column := m.vector()
		build.VPERM2F128([]operand.U8{0x20, 0x31}[i/4], quads[i%4+4], quads[i%4], column)
		m.store(column, operand.Mem{Base: row}, nil)
		advance(row, dstStride)
	}
	build.ADDQ(operand.I8(side*floatBytes), dst)
	build.DECQ(left)
	build.JNZ(loop)
	finish()
}
