package format

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"sactrain/datasets/internal/memory"
	"sactrain/datasets/internal/table"
)

const (
	// imageRank is the number of axes in a row from which it is taken for an image.
	imageRank    = 3
	bytesPerRead = 4 << 20
)

// Arrays are a file's NumPy-style arrays, by name.
type Arrays map[string]Array

// Array is a NumPy-style array whose first axis counts rows.
type Array struct {
	Shape []int
	// dtype is as in NumPy's dtype.str, such as "<f4".
	dtype string
	// read returns a range of rows in C order, in a new buffer.
	read func(from, to int) ([]byte, error)
}

// Rows is the length of the first axis. A scalar has one row.
func (a Array) Rows() int {
	if len(a.Shape) == 0 {
		return 1
	}
	return a.Shape[0]
}

// Slice returns a range of rows.
func (a Array) Slice(from, to int) Array {
	return Array{
		Shape: append([]int{to - from}, a.rowShape()...),
		dtype: a.dtype,
		read:  func(start, end int) ([]byte, error) { return a.read(from+start, from+end) },
	}
}

// Numbers reads a small array whole.
func (a Array) Numbers() ([]float64, error) {
	field := a.field("")
	if field.Unusable != "" {
		return nil, fmt.Errorf("an array that describes the episodes %s", field.Unusable)
	}
	target := table.Target{Width: field.Width, Doubles: make([]float64, a.Rows()*field.Width)}
	return target.Doubles, a.put(&target, 0, a.Rows())
}

func (a Array) rowShape() []int { return a.Shape[min(1, len(a.Shape)):] }

// width stops growing once it is far past the limit, so that it cannot overflow.
func (a Array) width() int {
	width := 1
	for _, size := range a.rowShape() {
		width = min(width*min(size, table.MaxRows), table.MaxRows)
	}
	return width
}

func (a Array) itemSize() int {
	size, _ := strconv.Atoi(strings.Split(a.dtype[2:], "[")[0])
	if a.dtype[1] == 'U' {
		return 4 * size
	}
	return size
}

func (a Array) field(name string) table.Field {
	field := table.Field{Name: name, Width: a.width(), Vector: len(a.Shape) > 1, Integer: a.dtype[1] == 'i' || a.dtype[1] == 'u'}
	switch rank := len(a.rowShape()); {
	case a.dtype[1] == 'O':
		field.Unusable = "holds pickled Python objects, which are never loaded because they can run code. Save it as an array of numbers"
	case rank >= imageRank, rank == imageRank-1 && a.dtype[1:] == "u1":
		field.Unusable = table.Images
	case a.decoder() == nil || field.Width == 0:
		field.Unusable = fmt.Sprintf(table.Opaque, fmt.Sprintf("values of type %s and shape %v", a.dtype, a.Shape))
	}
	return field
}

func (a Array) put(target *table.Target, from, to int) error {
	data, err := a.read(from, to)
	if err != nil {
		return err
	}
	if len(data) != (to-from)*a.width()*a.itemSize() {
		return table.Damaged("an array is shorter than its shape")
	}
	if a.dtype[0] == '>' {
		for item := range slices.Chunk(data, a.itemSize()) {
			slices.Reverse(item)
		}
	}
	return a.decoder()(target, from*target.Width, data)
}

var numberDecoders = map[string]putter[byte]{
	"f4": putViewed[byte, float32], "f8": putViewed[byte, float64], "b1": putNumbers[byte],
	"i1": putViewed[byte, int8], "i2": putViewed[byte, int16], "i4": putViewed[byte, int32], "i8": putViewed[byte, int64],
	"u1": putNumbers[byte], "u2": putViewed[byte, uint16], "u4": putViewed[byte, uint32], "u8": putViewed[byte, uint64],
	"f2":    decodeItems(2, func(item []byte) float64 { return table.Half(binary.LittleEndian.Uint16(item)) }),
	"M8[s]": decodeTicks(1), "M8[ms]": decodeTicks(1e3), "M8[us]": decodeTicks(1e6), "M8[ns]": decodeTicks(1e9),
}

func decodeItems(size int, convert func([]byte) float64) putter[byte] {
	return func(target *table.Target, cell int, data []byte) error {
		for i := range len(data) / size {
			target.Set(cell+i, convert(data[i*size:]))
		}
		return nil
	}
}

func decodeTicks(perSecond float64) putter[byte] {
	const notATime = -1 << 63
	return decodeItems(8, func(item []byte) float64 {
		if ticks := int64(binary.LittleEndian.Uint64(item)); ticks != notATime {
			return float64(ticks) / perSecond
		}
		return math.NaN()
	})
}

func (a Array) decoder() putter[byte] {
	if kind := a.dtype[:2]; kind != "|S" && kind != "<U" || a.itemSize() <= 0 {
		return numberDecoders[a.dtype[1:]]
	}
	return func(target *table.Target, cell int, data []byte) error {
		for item := range slices.Chunk(data, a.itemSize()) {
			text := asString(item)
			if a.dtype[1] == 'U' {
				text = string(memory.View[rune](item))
			}
			if err := target.SetText(cell, strings.TrimRight(text, "\x00"), table.LikelyPoint); err != nil {
				return err
			}
			cell++
		}
		return nil
	}
}

// arrayTable is arrays side by side.
type arrayTable struct {
	fields []table.Field
	arrays []Array
	rows   int
}

// Table presents the arrays as a table of some length. Arrays of another length are unusable fields.
func (arrays Arrays) Table(rows int) table.Table {
	t := &arrayTable{rows: rows}
	for _, name := range slices.SortedFunc(maps.Keys(arrays), table.NaturalOrder) {
		array := arrays[name]
		field := array.field(name)
		if field.Unusable == "" && array.Rows() != rows {
			field.Unusable = fmt.Sprintf("has %d rows, but there are %d steps. Save arrays of one length", array.Rows(), rows)
		}
		t.fields, t.arrays = append(t.fields, field), append(t.arrays, array)
	}
	return t
}

func (t *arrayTable) Fields() []table.Field { return t.fields }
func (t *arrayTable) Rows() int             { return t.rows }
func (t *arrayTable) Place(row int) string  { return table.RowPlace(row) }

func (t *arrayTable) Tasks(targets []table.Target) []table.Task {
	var tasks []table.Task
	for _, target := range targets {
		array := t.arrays[target.Field]
		step := max(1, bytesPerRead/(target.Width*array.itemSize()))
		for from := 0; from < t.rows; from += step {
			tasks = append(tasks, func() error { return array.put(&target, from, min(from+step, t.rows)) })
		}
	}
	return tasks
}
