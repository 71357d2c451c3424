package steps

import (
	"cmp"
	"fmt"
	"slices"

	"sactrain/datasets/internal/layout"
	"sactrain/datasets/internal/table"
)

// arrange brings each id's rows together, in the order of the order column.
func (b *builder) arrange() error {
	b.apart = b.log.WholeEpisodes || b.log.LocalIDs || b.ids == nil && !b.hasFlags()
	unplaced := b.placeUnplaced()
	b.restarting = b.order != nil && b.restartsAtEnds() && !b.interleavedInAFile() && b.rises()
	if b.inOrder() {
		return nil
	}
	if unplaced >= 0 {
		return fmt.Errorf("%s: the row has no episode id or no time, and the rows are not in order, so the episode to split is unknown. Fill it in, or delete the row",
			b.where(unplaced))
	}
	for i, keys := range b.ids {
		b.labels[i].Rank(keys)
	}
	b.renumbered = !b.interleavedInAFile()
	if err := b.sort(); err != nil {
		return err
	}
	b.move()
	return nil
}

// placeUnplaced gives a dropped row with no id or no time those of its neighbour. It returns the first such row, or -1.
func (b *builder) placeUnplaced() int {
	first := -1
	for row := 0; row < b.Rows && b.DropMissing; row++ {
		placed := b.order == nil || !notFinite(b.order[row])
		for _, keys := range b.ids {
			if keys[row] == table.NoKey {
				keys[row], placed = keys[max(row-1, 0)], false
			}
		}
		if !placed && first < 0 {
			first = row
		}
	}
	return first
}

// compareUnits compares the ids of two rows as read, and their parts where those are kept apart.
func (b *builder) compareUnits(x, y int) int {
	if b.apart && len(b.offsets) > 1 {
		if order := cmp.Compare(b.partOf(x), b.partOf(y)); order != 0 {
			return order
		}
	}
	for _, keys := range b.ids {
		if keys[x] != keys[y] {
			return cmp.Compare(keys[x], keys[y])
		}
	}
	return 0
}

// runStarts lists the rows, within a range, at which the unit changes.
func (b *builder) runStarts(from, to int) []int32 {
	runs := []int32{int32(from)}
	for row := from + 1; row < to; row++ {
		if b.compareUnits(row-1, row) != 0 {
			runs = append(runs, int32(row))
		}
	}
	return runs
}

// recurs reports whether a unit comes back after another, within a range of rows.
func (b *builder) recurs(from, to int) bool {
	runs := b.runStarts(from, to)
	compare := func(x, y int32) int { return b.compareUnits(int(x), int(y)) }
	slices.SortFunc(runs, compare)
	return len(slices.CompactFunc(runs, func(x, y int32) bool { return compare(x, y) == 0 })) < len(runs)
}

func (b *builder) interleavedInAFile() bool {
	for i, part := range b.log.Parts {
		if b.recurs(b.offsets[i], b.offsets[i]+part.Rows()) {
			return true
		}
	}
	return false
}

func (b *builder) sortsByOrder() bool { return b.order != nil && b.has(layout.Order) && !b.restarting }

func (b *builder) inOrder() bool {
	byOrder := b.sortsByOrder()
	for row, last := 0, -1; row < b.Rows && byOrder; row++ {
		if notFinite(b.order[row]) {
			continue
		}
		if last >= 0 && b.order[row] <= b.order[last] && b.compareUnits(last, row) == 0 {
			return false
		}
		last = row
	}
	return b.ids == nil || !b.recurs(0, b.Rows)
}

// sort fills source. A unit that has one time twice cannot be a single sequence.
func (b *builder) sort() error {
	b.sortRows()
	for wasApart := b.apart; b.sortsByOrder(); {
		x, y, clash := b.findClash()
		switch {
		case !clash:
			return nil
		case !b.apart && b.partOf(x) != b.partOf(y):
			b.apart = true
		case b.first.GuessedOrder && b.MaxGap == 0:
			b.order, b.apart = nil, wasApart
		default:
			return b.fault(y, layout.Order, 0, fmt.Sprintf(
				"has the same value as in %s. Remove the repeated row, name the columns that tell units apart with --episode, or pass --order none", b.where(x)))
		}
		b.sortRows()
	}
	return nil
}

func (b *builder) sortRows() {
	if b.source == nil {
		b.source = make([]int32, b.Rows)
	}
	for i := range b.source {
		b.source[i] = int32(i)
	}
	byOrder := b.sortsByOrder()
	slices.SortFunc(b.source, func(x, y int32) int {
		order := b.compareUnits(int(x), int(y))
		if order == 0 && byOrder {
			order = cmp.Compare(b.order[x], b.order[y])
		}
		return cmp.Or(order, cmp.Compare(x, y))
	})
}

// findClash finds two rows of a unit that have the same time.
func (b *builder) findClash() (x, y int, found bool) {
	for i := 1; i < b.Rows; i++ {
		if x, y = int(b.source[i-1]), int(b.source[i]); b.order[x] == b.order[y] && b.compareUnits(x, y) == 0 {
			return x, y, true
		}
	}
	return 0, 0, false
}

// restartsAtEnds reports whether the order column, within a unit, goes back after end flags and nowhere else.
// It then counts from each episode's start, and the rows are in order as they are.
func (b *builder) restartsAtEnds() bool {
	restarts := false
	for row := 1; row < b.Rows; row++ {
		if b.order[row] >= b.order[row-1] || b.compareUnits(row-1, row) != 0 {
			continue
		}
		if restarts = b.marks[row-1]&(terminated|truncated) != 0 || b.marks[row]&starts != 0; !restarts {
			return false
		}
	}
	return restarts
}

// rises reports whether the order column ever goes up within a unit, as it does not in a log written newest first.
func (b *builder) rises() bool {
	for row := 1; row < b.Rows; row++ {
		if b.order[row] > b.order[row-1] && b.compareUnits(row-1, row) == 0 {
			return true
		}
	}
	return false
}

// move puts the rows where source says. The ids stay as they were read.
func (b *builder) move() {
	moves := []func(){func() { permute(b.marks, b.source) }, func() { permute(b.order, b.source) }}
	for _, role := range valueRoles {
		moves = append(moves, func() { permute(b.floats[role], b.source) })
	}
	_ = table.Each(len(moves), func(i int) error {
		moves[i]()
		return nil
	})
}

// permute works in place, one cycle at a time, so that sorting needs no second copy of the data.
func permute[T any](column []T, source []int32) {
	width := len(column) / len(source)
	held, done := make([]T, width), make([]bool, len(source))
	for start := 0; start < len(source) && width > 0; start++ {
		if done[start] {
			continue
		}
		copy(held, rowOf(column, start, width))
		row := start
		for ; int(source[row]) != start; row = int(source[row]) {
			copy(rowOf(column, row, width), rowOf(column, int(source[row]), width))
			done[row] = true
		}
		copy(rowOf(column, row, width), held)
		done[row] = true
	}
}
