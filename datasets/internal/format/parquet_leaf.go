package format

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"io"
	"math"
	"math/big"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"sactrain/datasets/internal/memory"
	"sactrain/datasets/internal/table"
)

const (
	levelsPerBatch = 8192
	secondsPerDay  = 86400
	julianEpoch    = 2440588
)

// leaf decodes one column chunk in batches, whatever its type.
type leaf struct {
	chunk                    file.ColumnChunkReader
	definitions, repetitions []int16
	// defined is the definition level of a value that is present.
	defined int16
	decode  func() (levels int64, values int, err error)
	// put stores some of the batch's values in consecutive cells.
	put func(target *table.Target, cell, from, to int) error
}

type putter[T any] func(target *table.Target, cell int, values []T) error

type batchReader[T any] interface {
	ReadBatchInPage(size int64, values []T, definitions, repetitions []int16) (int64, int, error)
}

func openLeaf(reader *file.Reader, group, column int) (*leaf, error) {
	chunk, err := reader.RowGroup(group).Column(column)
	if err != nil {
		return nil, err
	}
	description := chunk.Descriptor()
	l := &leaf{chunk: chunk, definitions: make([]int16, levelsPerBatch), defined: description.MaxDefinitionLevel()}
	if description.MaxRepetitionLevel() > 0 {
		l.repetitions = make([]int16, levelsPerBatch)
	}
	switch logical := description.LogicalType(); typed := chunk.(type) {
	case *file.Float32ColumnChunkReader:
		bind(l, typed, putNumbers[float32])
	case *file.Float64ColumnChunkReader:
		bind(l, typed, putNumbers[float64])
	case *file.Int32ColumnChunkReader:
		bind(l, typed, putIntegers[int32, uint32](logical))
	case *file.Int64ColumnChunkReader:
		bind(l, typed, putIntegers[int64, uint64](logical))
	case *file.BooleanColumnChunkReader:
		bind(l, typed, putViewed[bool, uint8])
	case *file.Int96ColumnChunkReader:
		bind(l, typed, putConverted(int96Seconds))
	case *file.ByteArrayColumnChunkReader:
		bind(l, typed, putBytes[parquet.ByteArray](logical))
	case *file.FixedLenByteArrayColumnChunkReader:
		bind(l, typed, putBytes[parquet.FixedLenByteArray](logical))
	}
	return l, nil
}

func bind[T any](l *leaf, reader batchReader[T], put putter[T]) {
	values := make([]T, levelsPerBatch)
	l.decode = func() (int64, int, error) {
		return reader.ReadBatchInPage(levelsPerBatch, values, l.definitions, l.repetitions)
	}
	l.put = func(target *table.Target, cell, from, to int) error { return put(target, cell, values[from:to]) }
}

// next decodes a batch, or returns io.EOF.
func (l *leaf) next() (levels, values int, err error) {
	count, values, err := l.decode()
	if err == nil && count == 0 {
		err = cmp.Or(l.chunk.Err(), io.EOF)
	}
	if err != nil || int(count) == values {
		return int(count), values, err
	}
	present := 0
	for _, level := range l.definitions[:count] {
		if level >= l.defined {
			present++
		}
	}
	if present != values {
		err = io.ErrUnexpectedEOF
	}
	return int(count), values, err
}

func (l *leaf) close() { _ = l.chunk.Close() }

func putNumbers[T table.Number](target *table.Target, cell int, values []T) error {
	table.Put(target, cell, values)
	return nil
}

func putViewed[Stored any, Meant table.Number](target *table.Target, cell int, values []Stored) error {
	return putNumbers(target, cell, memory.View[Meant](values))
}

func putConverted[T any](convert func(T) float64) putter[T] {
	return func(target *table.Target, cell int, values []T) error {
		for i, value := range values {
			target.Set(cell+i, convert(value))
		}
		return nil
	}
}

func putIntegers[T int32 | int64, Unsigned uint32 | uint64](logical schema.LogicalType) putter[T] {
	perSecond := map[schema.TimeUnitType]float64{schema.TimeUnitMillis: 1e3, schema.TimeUnitMicros: 1e6, schema.TimeUnitNanos: 1e9}
	switch typed := logical.(type) {
	case schema.IntLogicalType:
		if !typed.IsSigned() {
			return putViewed[T, Unsigned]
		}
	case schema.DecimalLogicalType:
		return putDivided[T](math.Pow10(int(typed.Scale())))
	case schema.DateLogicalType:
		return putConverted(func(days T) float64 { return float64(days) * secondsPerDay })
	case interface{ TimeUnit() schema.TimeUnitType }:
		return putDivided[T](perSecond[typed.TimeUnit()])
	}
	return putNumbers[T]
}

func putDivided[T table.Number](divisor float64) putter[T] {
	return putConverted(func(value T) float64 { return float64(value) / divisor })
}

func int96Seconds(stamp parquet.Int96) float64 {
	days := int64(int32(binary.LittleEndian.Uint32(stamp[8:]))) - julianEpoch
	return float64(days*secondsPerDay) + float64(int64(binary.LittleEndian.Uint64(stamp[:8])))/1e9
}

func putBytes[T ~[]byte](logical schema.LogicalType) putter[T] {
	text := asString
	switch typed := logical.(type) {
	case schema.Float16LogicalType:
		return putConverted(func(value T) float64 { return table.Half(binary.LittleEndian.Uint16(value)) })
	case schema.DecimalLogicalType:
		return putConverted(func(value T) float64 { return twosComplement(value) / math.Pow10(int(typed.Scale())) })
	case schema.UUIDLogicalType:
		text = hex.EncodeToString
	}
	return func(target *table.Target, cell int, values []T) error {
		for i, value := range values {
			if err := target.SetText(cell+i, text(value), table.LikelyPoint); err != nil {
				return err
			}
		}
		return nil
	}
}

func twosComplement(bigEndian []byte) float64 {
	whole := new(big.Int).SetBytes(bigEndian)
	if len(bigEndian) > 0 && bigEndian[0] >= 0x80 {
		whole.Sub(whole, new(big.Int).Lsh(big.NewInt(1), uint(8*len(bigEndian))))
	}
	value, _ := whole.Float64()
	return value
}
