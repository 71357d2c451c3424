package table

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Target is where one field goes. Exactly one of Floats, Doubles and Keys is set. Values are
// addressed by cell, which is row*Width plus the place in the vector. A missing value is NaN or NoKey.
type Target struct {
	Field, Width int

	// Floats has a row every Stride values, so that several fields can share a matrix.
	Floats []float32
	Stride int

	Doubles []float64
	// Clock, if set, lets Doubles take time stamps written as text.
	Clock *Clock

	Keys   []uint64
	Labels *Labels

	// Lenient takes words such as "Bad Input" for missing values.
	Lenient bool
}

// Number is a type in which files store numbers.
type Number interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// Put stores consecutive cells.
func Put[T Number](t *Target, cell int, values []T) {
	switch {
	case t.Keys != nil:
		for i, value := range values {
			t.Keys[cell+i] = numberKey(t.Labels, value)
		}
	case t.Doubles != nil:
		convert(t.Doubles[cell:], values)
	case t.Stride == t.Width:
		convert(t.Floats[cell:], values)
	case t.Width == 1:
		floats, stride := t.Floats[cell*t.Stride:], t.Stride
		for i, value := range values {
			floats[i*stride] = float32(value)
		}
	default:
		for row, place := cell/t.Width, cell%t.Width; len(values) > 0; row, place = row+1, 0 {
			count := min(len(values), t.Width-place)
			convert(t.Floats[row*t.Stride+place:], values[:count])
			values = values[count:]
		}
	}
}

func convert[To float32 | float64, From Number](to []To, from []From) {
	if same, ok := any(from).([]To); ok {
		copy(to[:len(same)], same)
		return
	}
	to = to[:len(from)]
	for i, value := range from {
		to[i] = To(value)
	}
}

// Set stores one cell.
func (t *Target) Set(cell int, value float64) {
	switch {
	case t.Keys != nil:
		t.Keys[cell] = numberKey(t.Labels, value)
	case t.Doubles != nil:
		t.Doubles[cell] = value
	case t.Width == 1:
		t.Floats[cell*t.Stride] = float32(value)
	default:
		t.Floats[cell/t.Width*t.Stride+cell%t.Width] = float32(value)
	}
}

// SetMissing marks count cells as missing.
func (t *Target) SetMissing(cell, count int) {
	for i := range count {
		t.Set(cell+i, math.NaN())
	}
}

// SetText stores one cell that is written as text. It does not keep the text.
func (t *Target) SetText(cell int, text string, notation Notation) error {
	if t.Keys != nil {
		t.Keys[cell] = t.Labels.textKey(text)
		return nil
	}
	value, err := notation.Parse(text)
	if err != nil && t.Clock != nil {
		value, err = t.Clock.parse(text, err)
	}
	if err != nil {
		if !t.Lenient || strings.ContainsAny(text, digits) {
			return t.Fault(cell/t.Width, fmt.Sprintf("holds %s, %v", Quote(text), err))
		}
		value = math.NaN()
	}
	t.Set(cell, value)
	return nil
}

// Fault reports a problem with the target's field in one row.
func (t *Target) Fault(row int, problem string) error {
	return &CellError{Row: row, Field: t.Field, Problem: problem}
}

// Ragged reports a vector of the wrong length.
func (t *Target) Ragged(row int) error {
	return t.Fault(row, fmt.Sprintf("does not have the %d values of its first row. Give every row a vector of the same length", t.Width))
}

// Quote shortens and quotes a user's text for a message.
func Quote(text string) string {
	const longest = 60
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:longest], "") + "..."
	}
	return strconv.Quote(text)
}

// Half converts an IEEE 754 half-precision number. Arrow's own conversion misreads subnormals.
func Half(bits uint16) float64 {
	exponent, fraction := int(bits>>10&31), float64(bits&1023)
	value := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		value = math.Ldexp(fraction, -24)
	case exponent == 31 && fraction == 0:
		value = math.Inf(1)
	case exponent == 31:
		value = math.NaN()
	}
	if bits>>15 == 1 {
		return -value
	}
	return value
}
