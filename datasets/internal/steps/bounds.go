package steps

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"sactrain/datasets/internal/layout"
)

// mostChoices is the size of Atari's action set, the largest in common use.
const mostChoices = 18

// findBounds takes each bound from the flag, else the metadata, else the data.
func (b *builder) findBounds() error {
	if !slices.ContainsFunc(b.marks, func(mark byte) bool { return mark&missing == 0 }) {
		return fmt.Errorf("%s: every row has a missing value. Run without --missing drop to see where", b.first.Path)
	}
	least, most := b.actionRange()
	if b.holdsChoices(least, most) {
		return fmt.Errorf("%s: %w. If they are amounts, pass --action-low and --action-high", b.first.Path, layout.ErrDiscrete)
	}
	b.Bounds = "data"
	var err error
	if b.Low, err = b.bound("--action-low", b.AskedLow, b.log.Low, least); err != nil {
		return err
	}
	if b.High, err = b.bound("--action-high", b.AskedHigh, b.log.High, most); err != nil {
		return err
	}
	for i := range least {
		if least[i] < b.Low[i] || most[i] > b.High[i] {
			return b.outOfBounds(i, least[i], most[i])
		}
	}
	return nil
}

func (b *builder) actionRange() (least, most []float32) {
	width := b.width(layout.Action)
	unset := func() (low, high []float32) {
		return slices.Repeat([]float32{math.MaxFloat32}, width), slices.Repeat([]float32{-math.MaxFloat32}, width)
	}
	least, most = unset()
	var mutex sync.Mutex
	_ = b.eachBlock(func(from, to int) error {
		low, high := unset()
		for row := from; row < to; row++ {
			if b.marks[row]&missing == 0 {
				widen(low, high, rowOf(b.Actions, row, width), rowOf(b.Actions, row, width))
			}
		}
		mutex.Lock()
		defer mutex.Unlock()
		widen(least, most, low, high)
		return nil
	})
	// Adding zero turns -0 into 0, so that the result does not depend on which block came first.
	for i := range width {
		least[i], most[i] = least[i]+0, most[i]+0
	}
	return least, most
}

func widen(low, high, below, above []float32) {
	for i := range low {
		if below[i] < low[i] {
			low[i] = below[i]
		}
		if above[i] > high[i] {
			high[i] = above[i]
		}
	}
}

func (b *builder) holdsChoices(least, most []float32) bool {
	isInteger := b.first.Fields()[b.first.Roles[layout.Action][0]].Integer
	stated := len(b.AskedLow)+len(b.AskedHigh) > 0
	return b.log.IndexActions && isInteger && !stated && slices.Min(least) == 0 && slices.Max(most) < mostChoices
}

func (b *builder) bound(flag string, asked, stored []float64, seen []float32) ([]float32, error) {
	if len(asked) > 1 && len(asked) != len(seen) {
		return nil, fmt.Errorf("%s has %d numbers, but the action has %d values. Give one number, or one for each", flag, len(asked), len(seen))
	}
	bound := slices.Clone(seen)
	for i := range bound {
		switch {
		case len(asked) > 0:
			if bound[i], b.Bounds = float32(asked[i%len(asked)]), "flag"; notFinite(float64(bound[i])) {
				return nil, fmt.Errorf("%s must be finite, within the range of float32", flag)
			}
		case len(stored) == len(seen) && b.first.UsualAction && math.Abs(stored[i]) < math.MaxFloat32:
			if bound[i] = float32(stored[i]); b.Bounds == "data" {
				b.Bounds = "metadata"
			}
		}
	}
	return bound, nil
}

func (b *builder) outOfBounds(index int, least, most float32) error {
	width, low, high := b.width(layout.Action), b.Low[index], b.High[index]
	row := 0
	for b.marks[row]&missing != 0 || b.Actions[row*width+index] >= low && b.Actions[row*width+index] <= high {
		row++
	}
	return b.fault(row, layout.Action, index, fmt.Sprintf(
		"is %g, outside the stated bounds %g to %g. Correct it, or pass --action-low and --action-high that cover %g to %g",
		b.Actions[row*width+index], low, high, least, most))
}
