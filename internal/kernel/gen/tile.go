package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The arguments are those of kernel.tileFunc.
const tileSignature = "func(c, a, b, start, gate []float32, rows []int32, " +
	"cStride, aStride, aStep, bStride, startStride, depth, width int, floor float32)"

func (m machine) tiles() {
	fmt.Fprintln(m.table, "panels: []panel{")
	for _, p := range m.panels {
		narrowest := p.vectors * m.lanes
		if p.masked {
			narrowest -= m.lanes - 1
		}
		fmt.Fprintf(m.table, "{%d, %d, []tile{", narrowest, p.vectors*m.lanes)
		for _, rows := range []int{p.rows, 4, 2, 1} {
			name := fmt.Sprintf("tile%dx%d%s", rows, p.vectors*m.lanes, m.name)
			fmt.Fprintf(m.table, "{%d, %s}, ", rows, name)
			build.TEXT(name, attr.NOSPLIT, tileSignature)
			m.tile(panel{rows, p.vectors, p.masked})
		}
		fmt.Fprintln(m.table, "}},")
	}
	fmt.Fprintln(m.table, "},")
}

// tileWriter emits the loop over the row tiles of one column panel.
type tileWriter struct {
	machine
	panel
	mask    reg.Register
	rowList reg.Register
	sums    [][]vector
}

func (m machine) tile(p panel) {
	t := &tileWriter{machine: m, panel: p, rowList: base("rows")}
	if p.masked {
		last := argument("width")
		build.SUBQ(operand.I8((p.vectors-1)*m.lanes), last)
		t.mask = m.firstLanes(last)
	}
	listEnd, end := build.AllocLocal(8), length("rows")
	build.LEAQ(at(t.rowList, end), end)
	build.MOVQ(end, listEnd)

	next := newLabel("tile")
	place(next)
	t.start()
	t.accumulate()
	t.applyGate()
	floor := m.broadcast(slot("floor"))
	t.eachSum("c", "cStride", func(sum *vector, place operand.Mem, mask reg.Register) {
		build.VMAXPS(*sum, floor, *sum)
		m.store(*sum, place, mask)
	})
	build.ADDQ(operand.I8(p.rows*4), t.rowList)
	build.CMPQ(t.rowList, listEnd)
	build.JCS(next)
	finish()
}

func (t *tileWriter) rowPointer(row int, matrix, stride string) reg.Register {
	pointer := build.GP64()
	build.MOVLQSX(operand.Mem{Base: t.rowList, Disp: 4 * row}, pointer)
	build.IMULQ(slot(stride), pointer)
	build.LEAQ(at(base(matrix), pointer), pointer)
	return pointer
}

// column gives the place and mask of a row's jth vector.
func (t *tileWriter) column(row reg.Register, j int) (operand.Mem, reg.Register) {
	place := operand.Mem{Base: row, Disp: j * t.lanes * floatBytes}
	if j < t.vectors-1 {
		return place, nil
	}
	return place, t.mask
}

// eachSum pairs every accumulator with its place in a matrix shaped like C.
func (t *tileWriter) eachSum(matrix, stride string, f func(sum *vector, place operand.Mem, mask reg.Register)) {
	for i := range t.rows {
		row := t.rowPointer(i, matrix, stride)
		for j := range t.vectors {
			place, mask := t.column(row, j)
			f(&t.sums[i][j], place, mask)
		}
	}
}

func (t *tileWriter) start() {
	for range t.rows {
		t.sums = append(t.sums, make([]vector, t.vectors))
	}
	t.eachSum("start", "startStride", func(sum *vector, place operand.Mem, mask reg.Register) {
		*sum = t.load(place, mask)
	})
}

func (t *tileWriter) accumulate() {
	a := make([]reg.Register, t.rows)
	for i := range a {
		a[i] = t.rowPointer(i, "a", "aStride")
	}
	b, bStride, left, k := base("b"), argument("bStride"), argument("depth"), build.GP64()
	build.XORQ(k, k)
	loop := newLabel("step")
	place(loop)
	bRow := make([]vector, t.vectors)
	for j := range bRow {
		bRow[j] = t.load(t.column(b, j))
	}
	for i := range a {
		value := t.broadcast(at(a[i], k))
		for j := range bRow {
			build.VFMADD231PS(bRow[j], value, t.sums[i][j])
		}
	}
	advance(b, bStride)
	build.ADDQ(slot("aStep"), k)
	build.DECQ(left)
	build.JNZ(loop)
}

func (t *tileWriter) applyGate() {
	count, skip := length("gate"), newLabel("ungated")
	build.TESTQ(count, count)
	build.JZ(skip)
	zero := t.zero()
	t.eachSum("gate", "cStride", func(sum *vector, place operand.Mem, mask reg.Register) {
		t.gate(*sum, t.load(place, mask), zero)
	})
	place(skip)
}
