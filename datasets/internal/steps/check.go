package steps

import (
	"fmt"
	"math"
	"slices"

	"sactrain/datasets/internal/layout"
	"sactrain/datasets/internal/memory"
	"sactrain/datasets/internal/table"
)

// check computes rewards and marks, and finds missing values, while rows are still where they were read.
func (b *builder) check() error {
	if b.first.GuessedOrder && b.MaxGap == 0 && slices.ContainsFunc(b.order, notFinite) {
		b.order = nil
	}
	for i, part := range b.log.Parts {
		if part.Terminal {
			b.marks[b.offsets[i]+part.Rows()-1] |= terminated
		}
	}
	return b.eachBlock(func(from, to int) error {
		for _, check := range []func(from, to int) error{b.computeRewards, b.checkValues, b.markFlags, b.checkPlaces} {
			if err := check(from, to); err != nil {
				return err
			}
		}
		return nil
	})
}

func notFinite(value float64) bool { return value-value != 0 }

// absent deals with a value that is missing or not finite.
func (b *builder) absent(row int, role layout.Role, index int, value float64) error {
	switch {
	case b.DropMissing:
		b.marks[row] |= missing
		return nil
	case math.IsNaN(value):
		return b.fault(row, role, index, "is empty or NaN. Fill it in, or pass --missing drop")
	}
	return b.fault(row, role, index, "is infinite or beyond the range of float32. Correct it, or pass --missing drop")
}

func (b *builder) checkValues(from, to int) error {
	for _, role := range valueRoles {
		width := b.width(role)
		values := b.floats[role][from*width : to*width]
		if allFinite(values) {
			continue
		}
		for i, value := range values {
			if notFinite(float64(value)) {
				if err := b.absent(from+i/width, role, i%width, float64(value)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// allFinite has no branch in its loop: adding one to an exponent of all ones carries into the sign bit.
func allFinite(values []float32) bool {
	const exponent, one = 0x7f800000, 0x00800000
	var carried uint32
	bits := memory.View[uint32](values)
	for ; len(bits) >= 4; bits = bits[4:] {
		carried |= (bits[0]&exponent + one) | (bits[1]&exponent + one) | (bits[2]&exponent + one) | (bits[3]&exponent + one)
	}
	for _, value := range bits {
		carried |= value&exponent + one
	}
	return carried>>31 == 0
}

func (b *builder) markFlags(from, to int) error {
	for _, flag := range flagRoles {
		values := b.floats[flag.role]
		for row := from; row < to && values != nil; row++ {
			switch value := float64(values[row]); {
			case value == 0:
			case value == 1:
				b.marks[row] |= flag.mark
			case !math.IsNaN(value):
				return b.fault(row, flag.role, 0, fmt.Sprintf("holds %g, but as the %s flag it must be true or false, 1 or 0. Correct it, or choose another column", value, flag.role))
			default:
				if err := b.absent(row, flag.role, 0, value); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// checkPlaces looks for rows with no id or no time.
func (b *builder) checkPlaces(from, to int) (err error) {
	for i, keys := range b.ids {
		for row := from; row < to && err == nil; row++ {
			if keys[row] == table.NoKey {
				err = b.absent(row, layout.Episode, i, math.NaN())
			}
		}
	}
	for row := from; row < to && b.order != nil && err == nil; row++ {
		if notFinite(b.order[row]) {
			err = b.absent(row, b.orderRole(), 0, b.order[row])
		}
	}
	return err
}

// checkSpelling refuses ids that may be one unit typed in two ways.
func (b *builder) checkSpelling() error {
	for i := 0; i < len(b.ids) && !b.ExactIDs; i++ {
		if ids, keys, found := b.labels[i].Lookalikes(); found {
			return b.fault(slices.Index(b.ids[i], keys[0]), layout.Episode, i, fmt.Sprintf(
				"holds %s, but %s has %s. Spell the id one way, or pass --exact-ids if they are different episodes",
				table.Quote(ids[0]), b.where(slices.Index(b.ids[i], keys[1])), table.Quote(ids[1])))
		}
	}
	return nil
}

func (b *builder) computeRewards(from, to int) error {
	if b.first.Formula == nil {
		return nil
	}
	inputs := make([][]float64, len(b.inputs))
	evaluate := b.first.Formula.Evaluator(inputs)
	for row := from; row < to; row++ {
		if err := b.gatherInputs(inputs, row); err != nil {
			return err
		}
		if b.marks[row]&missing != 0 {
			continue
		}
		reward, err := evaluate()
		if err != nil {
			return fmt.Errorf("%s: the reward %q fails: %w. Correct --reward", b.where(row), b.first.Formula.Text, err)
		}
		if b.Rewards[row] = float32(reward); notFinite(float64(b.Rewards[row])) && !b.DropMissing {
			return fmt.Errorf("%s: the reward %q is %g. Correct --reward, or pass --missing drop", b.where(row), b.first.Formula.Text, reward)
		}
	}
	return nil
}

// gatherInputs checks the inputs themselves, since a comparison would hide a NaN.
func (b *builder) gatherInputs(inputs [][]float64, row int) error {
	place := 0
	for i, values := range b.inputs {
		inputs[i] = rowOf(values, row, len(values)/b.Rows)
		if index := slices.IndexFunc(inputs[i], notFinite); index >= 0 {
			return b.absent(row, layout.Reward, place+index, inputs[i][index])
		}
		place += len(inputs[i])
	}
	return nil
}
