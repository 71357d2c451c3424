package format

import (
	"bytes"
	"errors"
	"io"

	"sactrain/datasets/internal/memory"
	"sactrain/datasets/internal/table"
)

// cursor places a leaf's values in a target, checking nulls and list lengths on the way.
type cursor struct {
	*leaf
	target    *table.Target
	cell, end int
	// regular holds the repetition levels of flat lists that all have the target's width.
	regular []int16
	// afterNull is true when the last level held no value.
	afterNull bool
	finished  bool
}

func newCursor(leaf *leaf, target *table.Target, startRow, endRow int) *cursor {
	c := &cursor{leaf: leaf, target: target, cell: startRow * target.Width, end: endRow * target.Width}
	if leaf.repetitions != nil {
		c.regular = make([]int16, levelsPerBatch+target.Width)
		for i := range c.regular {
			c.regular[i] = int16(min(i%target.Width, 1))
		}
	}
	return c
}

// advance reads at least up to a row. On reaching the last row, it reads on to the end of the chunk.
func (c *cursor) advance(row int) error {
	for goal := row * c.target.Width; !c.finished && (c.cell < goal || goal >= c.end); {
		levels, values, err := c.next()
		switch {
		case errors.Is(err, io.EOF):
			err = c.finish()
		case err != nil:
			err = table.Damaged(err)
		case values == levels && c.cell+levels <= c.end && c.isRegular(levels):
			err = c.put(c.target, c.cell, 0, values)
			c.cell, c.afterNull = c.cell+levels, false
		default:
			err = c.placeEach(levels)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *cursor) isRegular(levels int) bool {
	if c.repetitions == nil {
		return true
	}
	expected := c.regular[c.cell%c.target.Width:][:levels]
	return bytes.Equal(memory.View[byte](c.repetitions[:levels]), memory.View[byte](expected))
}

func (c *cursor) placeEach(levels int) error {
	value, width := 0, c.target.Width
	for i := range levels {
		if c.repetitions == nil || c.repetitions[i] == 0 {
			if err := c.closeRow(); err != nil {
				return err
			}
		} else if c.cell%width == 0 {
			return c.target.Ragged(max(c.cell/width-1, 0))
		}
		if c.cell >= c.end {
			return table.Damaged("a column has more values than rows")
		}
		if c.afterNull = c.definitions[i] < c.defined; c.afterNull {
			c.target.SetMissing(c.cell, 1)
		} else {
			if err := c.put(c.target, c.cell, value, value+1); err != nil {
				return err
			}
			value++
		}
		c.cell++
	}
	return nil
}

// closeRow ends a list. A null or empty one has a single level, and is missing as a whole.
func (c *cursor) closeRow() error {
	switch width := c.target.Width; {
	case c.cell%width == 0:
	case c.cell%width == 1 && c.afterNull:
		c.target.SetMissing(c.cell, width-1)
		c.cell += width - 1
	default:
		return c.target.Ragged(c.cell / width)
	}
	return nil
}

func (c *cursor) finish() error {
	c.finished = true
	if err := c.closeRow(); err != nil || c.cell == c.end {
		return err
	}
	return table.Damaged("a column ends early")
}
