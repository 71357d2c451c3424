package main

import "fmt"

// The arguments are those of kernel.tileFunc.
const tileSignature = "func(c, a, b, start, gate []float32, rows []int32, " +
	"cStride, aStride, aStep, bStride, startStride, depth, width int, floor float32)"

// panel is a tile of rows by vectors accumulators.
type panel struct {
	rows, vectors int
	ending        ending
}

// ending says how much of a tile's last vector is used.
type ending int

const (
	whole ending = iota
	masked
	single
)

// tiles emits each panel, widest first, at its own height and at the smaller ones that finish off a block.
func (m machine) tiles(panels []panel) {
	fmt.Fprintln(m.table, "panels: []panel{")
	for _, p := range panels {
		narrowest, widest := p.vectors*m.lanes, p.vectors*m.lanes
		if p.ending != whole {
			narrowest -= m.lanes - 1
		}
		if p.ending == single {
			widest = narrowest
		}
		fmt.Fprintf(m.table, "{%d, %d, []tile{", narrowest, widest)
		for _, rows := range []int{p.rows, 4, 2, 1} {
			name := fmt.Sprintf("tile%dx%d%s", rows, widest, m.name)
			fmt.Fprintf(m.table, "{%d, %s}, ", rows, name)
			m.begin(name, tileSignature)
			t := &tileWriter{machine: m, panel: panel{rows, p.vectors, p.ending}}
			t.write()
			m.finish()
		}
		fmt.Fprintln(m.table, "}},")
	}
	fmt.Fprintln(m.table, "},")
}

// tileWriter emits the loop over the row tiles of one column panel.
type tileWriter struct {
	machine
	panel
	last    mask
	rowList register
	sums    [8][16]vector
}

func (t *tileWriter) write() {
	t.rowList = t.base("rows")
	t.maskLast()
	t.repeat(t.length("rows"), t.rows, func() {
		t.eachSum(t.listed("start", "startStride"), func(sum *vector, place address, only mask) { *sum = t.load(place, only) })
		t.multiply()
		t.storeFinished(t.listed("c", "cStride"))
		t.advance(t.rowList, t.rows)
	})
}

// storeFinished stores the sums through the gate and the floor.
func (t *tileWriter) storeFinished(c rowFinder) {
	t.unlessZero(t.length("gate"), func() {
		zero := t.zero()
		t.eachSum(t.listed("gate", "cStride"), func(sum *vector, place address, only mask) { t.gate(*sum, t.load(place, only), zero) })
	})
	floor := t.scalar("floor")
	t.eachSum(c, func(sum *vector, place address, only mask) { t.store(t.atLeast(*sum, floor), place, only) })
}

func (t *tileWriter) maskLast() {
	if t.ending != whole {
		t.last = t.lastLanes(t.integer("width"), (t.vectors-1)*t.lanes)
	}
}

// column gives the place and mask of a row's jth vector.
func (t *tileWriter) column(row register, j int) (address, mask) {
	if j < t.vectors-1 {
		return address{row, nil, j * t.lanes}, nil
	}
	return address{row, nil, j * t.lanes}, t.last
}

// rowFinder gives the start of a tile's ith row in some matrix.
type rowFinder func(i int) register

func (t *tileWriter) listed(matrix, stride string) rowFinder {
	return func(i int) register { return t.rowPointer(t.rowList, i, matrix, stride) }
}

// eachSum pairs every accumulator with its place in a matrix shaped like C.
func (t *tileWriter) eachSum(find rowFinder, f func(sum *vector, place address, only mask)) {
	for i := range t.rows {
		row := find(i)
		for j := range t.vectors {
			place, only := t.column(row, j)
			f(&t.sums[i][j], place, only)
		}
	}
}

// multiply adds, for each step of the depth, a row of B times each row's value of A.
func (t *tileWriter) multiply() {
	a := make([]register, t.rows)
	for i := range a {
		a[i] = t.rowPointer(t.rowList, i, "a", "aStride")
	}
	b, bStride, k := t.base("b"), t.integer("bStride"), t.counter()
	t.repeat(t.integer("depth"), 1, func() {
		bRow := make([]vector, t.vectors)
		for j := range bRow {
			bRow[j] = t.load(t.column(b, j))
		}
		for i := range a {
			value := t.broadcast(at(a[i], k))
			for j := range bRow {
				t.accumulate(t.sums[i][j], bRow[j], value)
			}
		}
		t.advance(b, bStride)
		t.count(k, "aStep")
	})
}
