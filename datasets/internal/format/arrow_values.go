package format

import (
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"sactrain/datasets/internal/table"
)

// putArrowValues stores a range of a flat array in consecutive cells.
func putArrowValues(target *table.Target, cell int, values arrow.Array, from, to int) error {
	if values.NullN() == 0 && putArrowNumbers(target, cell, values, from, to) {
		return nil
	}
	for i := from; i < to; i, cell = i+1, cell+1 {
		// A column of the Null type does not say that its values are null.
		if values.IsNull(i) || values.DataType().ID() == arrow.NULL {
			target.SetMissing(cell, 1)
		} else if !putArrowNumbers(target, cell, values, i, i+1) {
			if err := putArrowValue(target, cell, values, i); err != nil {
				return err
			}
		}
	}
	return nil
}

// putArrowNumbers reports whether the array holds plain numbers, and if so stores them.
func putArrowNumbers(target *table.Target, cell int, values arrow.Array, from, to int) bool {
	switch typed := values.(type) {
	case *array.Float32:
		table.Put(target, cell, typed.Values()[from:to])
	case *array.Float64:
		table.Put(target, cell, typed.Values()[from:to])
	case *array.Int8:
		table.Put(target, cell, typed.Values()[from:to])
	case *array.Int16:
		table.Put(target, cell, typed.Values()[from:to])
	case *array.Int32:
		table.Put(target, cell, typed.Values()[from:to])
	case *array.Int64:
		table.Put(target, cell, typed.Values()[from:to])
	case *array.Uint8:
		table.Put(target, cell, typed.Values()[from:to])
	case *array.Uint16:
		table.Put(target, cell, typed.Values()[from:to])
	case *array.Uint32:
		table.Put(target, cell, typed.Values()[from:to])
	case *array.Uint64:
		table.Put(target, cell, typed.Values()[from:to])
	default:
		return false
	}
	return true
}

func putArrowValue(target *table.Target, cell int, values arrow.Array, i int) error {
	if number, ok := arrowNumber(values, i); ok {
		target.Set(cell, number)
		return nil
	}
	switch typed := values.(type) {
	case *array.Dictionary:
		index := typed.GetValueIndex(i)
		return putArrowValues(target, cell, typed.Dictionary(), index, index+1)
	case interface{ Value(int) string }:
		return target.SetText(cell, typed.Value(i), table.LikelyPoint)
	}
	if target.Keys == nil {
		return target.Fault(cell/target.Width, fmt.Sprintf(table.Opaque, "values of type "+values.DataType().Name()))
	}
	return target.SetText(cell, values.ValueStr(i), table.Point)
}

// arrowNumber converts truth values, half-precision numbers and decimals, and times to seconds.
func arrowNumber(values arrow.Array, i int) (float64, bool) {
	seconds := func(ticks int64) (float64, bool) {
		unit := values.DataType().(arrow.TemporalWithUnit).TimeUnit()
		return float64(ticks) / (1e9 / float64(unit.Multiplier())), true
	}
	switch typed := values.(type) {
	case *array.Boolean:
		if typed.Value(i) {
			return 1, true
		}
		return 0, true
	case *array.Float16:
		return table.Half(typed.Value(i).Uint16()), true
	case *array.Decimal32:
		return decimalNumber(typed.Value(i), values), true
	case *array.Decimal64:
		return decimalNumber(typed.Value(i), values), true
	case *array.Decimal128:
		return decimalNumber(typed.Value(i), values), true
	case *array.Decimal256:
		return decimalNumber(typed.Value(i), values), true
	case *array.Timestamp:
		return seconds(int64(typed.Value(i)))
	case *array.Duration:
		return seconds(int64(typed.Value(i)))
	case *array.Time32:
		return seconds(int64(typed.Value(i)))
	case *array.Time64:
		return seconds(int64(typed.Value(i)))
	case *array.Date32:
		return float64(typed.Value(i)) * secondsPerDay, true
	case *array.Date64:
		return float64(typed.Value(i)) / 1e3, true
	}
	return 0, false
}

func decimalNumber[T interface{ ToFloat64(scale int32) float64 }](value T, column arrow.Array) float64 {
	return value.ToFloat64(0) / math.Pow10(int(column.DataType().(arrow.DecimalType).GetScale()))
}
