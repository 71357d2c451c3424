package steps

import (
	"errors"
	"fmt"

	"sactrain/datasets/internal/layout"
	"sactrain/datasets/internal/memory"
	"sactrain/datasets/internal/table"
)

var (
	valueRoles = []layout.Role{layout.Observation, layout.Action, layout.Reward, layout.NextObservation, layout.LogProb}
	flagRoles  = []struct {
		role layout.Role
		mark byte
	}{{layout.Terminated, terminated}, {layout.Truncated, truncated}, {layout.Start, starts}, {layout.Midway, midway | starts}}
)

func (b *builder) width(role layout.Role) int {
	if role == layout.Reward {
		return 1
	}
	return b.first.Width(role)
}

// orderRole is the role that fills the order column.
func (b *builder) orderRole() layout.Role {
	if b.has(layout.Order) {
		return layout.Order
	}
	return layout.Time
}

// column allocates width values for each row, or nothing if width is 0 or an earlier allocation failed.
func column[T byte | float32 | float64 | uint64](arena *memory.Arena, rows, width int, failure *error) []T {
	if width == 0 || *failure != nil {
		return nil
	}
	values, err := memory.Make[T](arena, rows*width)
	*failure = err
	return values
}

func (b *builder) allocate(kept, scratch *memory.Arena) (err error) {
	width := 0
	for _, role := range valueRoles {
		width += b.width(role)
	}
	if size := 4 * int64(width) * int64(b.Rows); !kept.Expect(size) {
		scratch.Expect(size)
	}
	b.floats = map[layout.Role][]float32{}
	for _, role := range valueRoles {
		b.floats[role] = column[float32](kept, b.Rows, b.width(role), &err)
	}
	b.Observations, b.Actions = b.floats[layout.Observation], b.floats[layout.Action]
	b.Rewards, b.NextObservations = b.floats[layout.Reward], b.floats[layout.NextObservation]
	b.LogProbs = b.floats[layout.LogProb]
	b.order = column[float64](kept, b.Rows, b.width(b.orderRole()), &err)
	b.marks = column[byte](scratch, b.Rows, 1, &err)
	for _, flag := range flagRoles {
		b.floats[flag.role] = column[float32](scratch, b.Rows, b.width(flag.role), &err)
	}
	for range b.first.Roles[layout.Episode] {
		b.ids = append(b.ids, column[uint64](scratch, b.Rows, 1, &err))
		b.labels = append(b.labels, &table.Labels{})
	}
	if b.first.Formula != nil {
		for _, index := range b.first.Roles[layout.Reward] {
			b.inputs = append(b.inputs, column[float64](scratch, b.Rows, b.first.Fields()[index].Width, &err))
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", b.first.Path, err)
	}
	return nil
}

func (b *builder) read() error {
	clock := &table.Clock{Order: b.Dates, Optional: b.first.GuessedOrder}
	if err := b.fill(layout.Roles, clock); err != nil {
		return err
	}
	again, err := clock.Settle()
	switch {
	case again:
		return b.fill([]layout.Role{b.orderRole()}, clock)
	case err != nil && b.first.GuessedOrder && b.MaxGap == 0:
		b.order = nil
	case err != nil:
		return fmt.Errorf("%s: column %q %w", b.first.Path, b.first.FieldNames(b.orderRole())[0], err)
	}
	return nil
}

// fill decodes some roles of every part, in parallel.
func (b *builder) fill(roles []layout.Role, clock *table.Clock) error {
	var tasks []table.Task
	for i, part := range b.log.Parts {
		var targets []table.Target
		for _, role := range roles {
			targets = b.appendTargets(targets, part, b.offsets[i], role, clock)
		}
		for _, task := range part.Tasks(targets) {
			tasks = append(tasks, func() error { return locate(part, table.Guard(task)) })
		}
	}
	return table.Each(len(tasks), func(i int) error { return tasks[i]() })
}

func (b *builder) appendTargets(targets []table.Target, part layout.Part, from int, role layout.Role, clock *table.Clock) []table.Target {
	to, place, stride := from+part.Rows(), 0, b.width(role)
	for i, index := range part.Roles[role] {
		target := table.Target{Field: index, Width: part.Fields()[index].Width, Lenient: b.DropMissing}
		switch {
		case role == layout.Episode:
			target.Keys, target.Labels = b.ids[i][from:to:to], b.labels[i]
		case role == b.orderRole():
			target.Doubles, target.Clock = b.order[from:to:to], clock
		case role == layout.Time:
			continue
		case role == layout.Reward && part.Formula != nil:
			target.Doubles = b.inputs[i][from*target.Width : to*target.Width : to*target.Width]
		default:
			target.Floats, target.Stride = b.floats[role][from*stride+place:to*stride:to*stride], stride
		}
		targets = append(targets, target)
		place += target.Width
	}
	return targets
}

func locate(part layout.Part, err error) error {
	if cell, ok := errors.AsType[*table.CellError](err); ok {
		return fmt.Errorf("%s: column %q %s", part.Where(cell.Row), part.Fields()[cell.Field].Name, cell.Problem)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", part.Path, err)
	}
	return nil
}
