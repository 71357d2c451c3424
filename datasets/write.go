package datasets

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"sactrain/internal/atomicfile"
)

// writeBatchValues sizes a record batch or row group: 8 MB, whatever the width of a row.
const writeBatchValues = 2 << 20

type batchWriter interface {
	Write(arrow.RecordBatch) error
	Close() error
}

var batchWriters = map[string]func(io.Writer, *arrow.Schema) (batchWriter, error){
	".parquet": newParquetWriter,
	".arrow":   newArrowWriter,
	".feather": newArrowWriter,
}

// CheckWritable says why Write would refuse path, so that a caller can ask before long work.
func CheckWritable(path string) error {
	if batchWriters[strings.ToLower(filepath.Ext(path))] == nil {
		return fmt.Errorf("%s: the name does not say which format to write. End it in .parquet, .arrow or .feather", path)
	}
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s already exists. Choose another name, or remove it first", path)
	}
	if folder, err := os.Stat(filepath.Dir(path)); err != nil || !folder.IsDir() {
		return fmt.Errorf("%s: there is no folder %s. Create it first", path, filepath.Dir(path))
	}
	return nil
}

// Write stores d's transitions as the native table: Parquet for a path ending in .parquet,
// Arrow IPC for .arrow or .feather. The file appears whole or not at all, and an existing
// one is refused. The table always holds next observations, so a step without one is left out.
func Write(path string, d *Dataset) error {
	if err := CheckWritable(path); err != nil {
		return err
	}
	if d.Source.Ambiguous != nil {
		return d.Source.Ambiguous
	}
	if d.Transitions() == 0 {
		return fmt.Errorf("%s: the data holds no transition to write", path)
	}
	schema, err := nativeSchema(d)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return atomicfile.Write(path, func(file io.Writer) error {
		writer, err := batchWriters[strings.ToLower(filepath.Ext(path))](file, schema)
		if err != nil {
			return err
		}
		if err := writeTransitions(writer, schema, d); err != nil {
			return err
		}
		return writer.Close()
	})
}

func newArrowWriter(w io.Writer, schema *arrow.Schema) (batchWriter, error) {
	return ipc.NewFileWriter(w, ipc.WithSchema(schema))
}

// Measured values hardly repeat or compress, and plain pages load fastest.
func newParquetWriter(w io.Writer, schema *arrow.Schema) (batchWriter, error) {
	properties := parquet.NewWriterProperties(
		parquet.WithDictionaryDefault(false), parquet.WithDictionaryFor("episode", true),
		parquet.WithStats(false), parquet.WithStatsFor("episode", true))
	return pqarrow.NewFileWriter(schema, w, properties, pqarrow.NewArrowWriterProperties(pqarrow.WithStoreSchema()))
}

func nativeSchema(d *Dataset) (*arrow.Schema, error) {
	description, err := json.Marshal(map[string]any{
		"version":           1,
		"observation_names": d.ObservationNames,
		"action_names":      d.ActionNames,
		"action_low":        d.ActionLow,
		"action_high":       d.ActionHigh,
	})
	if err != nil {
		return nil, err
	}
	vector := func(size int) arrow.DataType {
		return arrow.FixedSizeListOfNonNullable(int32(size), arrow.PrimitiveTypes.Float32)
	}
	fields := []arrow.Field{
		{Name: "episode", Type: arrow.PrimitiveTypes.Int64},
		{Name: "observation", Type: vector(d.ObservationSize())},
		{Name: "action", Type: vector(d.ActionSize())},
		{Name: "reward", Type: arrow.PrimitiveTypes.Float32},
		{Name: "next_observation", Type: vector(d.ObservationSize())},
		{Name: "terminated", Type: arrow.FixedWidthTypes.Boolean},
		{Name: "truncated", Type: arrow.FixedWidthTypes.Boolean},
	}
	if d.Times != nil {
		fields = append(fields, arrow.Field{Name: "time", Type: arrow.PrimitiveTypes.Float64})
	}
	if slices.ContainsFunc(d.Episodes, func(e Episode) bool { return e.Midway && d.Usable(e) > 0 }) {
		fields = append(fields, arrow.Field{Name: "midway", Type: arrow.FixedWidthTypes.Boolean})
	}
	metadata := arrow.MetadataFrom(map[string]string{"sactrain": string(description)})
	return arrow.NewSchema(fields, &metadata), nil
}

func writeTransitions(writer batchWriter, schema *arrow.Schema, d *Dataset) error {
	builder := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	defer builder.Release()
	batchRows := max(1, writeBatchValues/(2*d.ObservationSize()+d.ActionSize()+1))
	left := d.Transitions()
	for index, e := range d.Episodes {
		for step := range d.Usable(e) {
			appendTransition(builder, d, index, step)
			if left--; left > 0 && builder.Field(0).Len() < batchRows {
				continue
			}
			batch := builder.NewRecordBatch()
			err := writer.Write(batch)
			batch.Release()
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// appendTransition fills the columns in the order of nativeSchema.
func appendTransition(builder *array.RecordBuilder, d *Dataset, episode, step int) {
	e := d.Episodes[episode]
	row, last := e.Start+step, step == d.Usable(e)-1
	next := d.Observation(min(row+1, e.Start+e.Steps-1))
	if d.NextObservations != nil {
		next = rowOf(d.NextObservations, row, d.ObservationSize())
	}
	columns := builder.Fields()
	columns[0].(*array.Int64Builder).Append(int64(episode))
	appendVector(columns[1], d.Observation(row))
	appendVector(columns[2], d.Action(row))
	columns[3].(*array.Float32Builder).Append(d.Rewards[row])
	appendVector(columns[4], next)
	columns[5].(*array.BooleanBuilder).Append(last && e.Terminal)
	columns[6].(*array.BooleanBuilder).Append(last && !e.Terminal)
	for _, optional := range columns[7:] {
		switch column := optional.(type) {
		case *array.Float64Builder:
			column.Append(d.Times[row])
		case *array.BooleanBuilder:
			column.Append(step == 0 && e.Midway)
		}
	}
}

func appendVector(column array.Builder, values []float32) {
	list := column.(*array.FixedSizeListBuilder)
	list.Append(true)
	list.ValueBuilder().(*array.Float32Builder).AppendValues(values, nil)
}
