package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"sactrain/datasets/internal/table"
)

// arrowTable is an Arrow IPC file or stream.
type arrowTable struct {
	data   []byte
	fields []table.Field
	// paths holds, for each field, its column's index and then its index in each struct below.
	paths [][]int
	rows  int
}

type batchSource interface {
	Schema() *arrow.Schema
	Read() (arrow.RecordBatch, error)
}

func openArrow(data []byte) (table.Table, string, error) {
	if bytes.HasPrefix(data, []byte("FEA1")) {
		return nil, "", errors.New("this is Feather version 1. Save it again as version 2, which is pyarrow's default")
	}
	rows, err := countArrowRows(data)
	if err != nil {
		return nil, "", err
	}
	t := &arrowTable{data: data, rows: rows}
	source, err := t.source()
	if err != nil {
		return nil, "", table.Damaged(err)
	}
	for i, field := range source.Schema().Fields() {
		t.addFields(field.Name, field.Type, []int{i})
	}
	err = t.eachBatch(func(batch arrow.RecordBatch, _ int) error {
		t.measure(batch)
		if slices.ContainsFunc(t.fields, isUnmeasured) {
			return nil
		}
		return errMeasured
	})
	if errors.Is(err, errMeasured) {
		err = nil
	}
	for i := range t.fields {
		t.fields[i].Width = max(t.fields[i].Width, 1)
	}
	stored, _ := source.Schema().Metadata().GetValue(metadataKey)
	return t, stored, err
}

func (t *arrowTable) source() (batchSource, error) {
	allocator := ipc.WithAllocator(boundedAllocator{limit: maxExpansion * len(t.data)})
	if bytes.HasPrefix(t.data, ipc.Magic) {
		return ipc.NewMappedFileReader(t.data, allocator)
	}
	return ipc.NewReader(bytes.NewReader(t.data), allocator)
}

func (t *arrowTable) eachBatch(use func(batch arrow.RecordBatch, firstRow int) error) error {
	source, err := t.source()
	row := 0
	for err == nil {
		var batch arrow.RecordBatch
		if batch, err = source.Read(); err != nil {
			break
		}
		if slices.ContainsFunc(batch.Columns(), func(c arrow.Array) bool { return int64(c.Len()) != batch.NumRows() }) {
			return table.Damaged("columns differ in length")
		}
		if err := use(batch, row); err != nil {
			return err
		}
		row += int(batch.NumRows())
	}
	if errors.Is(err, io.EOF) && row == t.rows {
		return nil
	}
	return table.Damaged(err)
}

func (t *arrowTable) addFields(name string, kind arrow.DataType, path []int) {
	if members, ok := storageType(kind).(*arrow.StructType); ok {
		for i, member := range members.Fields() {
			t.addFields(name+"."+member.Name, member.Type, append(slices.Clone(path), i))
		}
		return
	}
	rank := 0
	for kind = storageType(kind); kind.ID() != arrow.MAP; rank++ {
		list, ok := kind.(arrow.ListLikeType)
		if !ok {
			break
		}
		kind = storageType(list.Elem())
	}
	field := table.Field{Name: name, Vector: rank > 0, Integer: arrow.IsInteger(kind.ID())}
	if rank >= imageRank {
		field.Unusable = table.Images
	} else if arrow.IsNested(kind.ID()) {
		field.Unusable = fmt.Sprintf(table.Opaque, "values of type "+kind.Name())
	}
	t.fields, t.paths = append(t.fields, field), append(t.paths, path)
}

func storageType(kind arrow.DataType) arrow.DataType {
	if extension, ok := kind.(arrow.ExtensionType); ok {
		return extension.StorageType()
	}
	return kind
}

func storage(values arrow.Array) arrow.Array {
	if extension, ok := values.(array.ExtensionArray); ok {
		return extension.Storage()
	}
	return values
}

var errMeasured = errors.New("every width is known")

func isUnmeasured(field table.Field) bool {
	return field.Vector && field.Width == 0 && field.Unusable == ""
}

// measure takes each field's width from its first row that has values.
func (t *arrowTable) measure(batch arrow.RecordBatch) {
	for i := range t.fields {
		field := &t.fields[i]
		column, _ := t.column(batch, i)
		for row := 0; isUnmeasured(*field) && row < column.Len(); row++ {
			if column.IsValid(row) {
				_, from, to := flatten(column, row, row+1)
				field.Width = to - from
			}
		}
	}
}

// column returns a field's array, and the structs above it.
func (t *arrowTable) column(batch arrow.RecordBatch, field int) (column arrow.Array, parents []arrow.Array) {
	column = storage(batch.Column(t.paths[field][0]))
	for _, member := range t.paths[field][1:] {
		parents = append(parents, column)
		column = storage(column.(*array.Struct).Field(member))
	}
	return column, parents
}

// flatten follows a range of rows down through lists to the values that they hold.
func flatten(values arrow.Array, from, to int) (arrow.Array, int, int) {
	for {
		list, ok := values.(array.ListLike)
		if !ok || from >= to {
			return values, from, to
		}
		start, _ := list.ValueOffsets(from)
		_, end := list.ValueOffsets(to - 1)
		values, from, to = storage(list.ListValues()), int(start), int(end)
	}
}

func (t *arrowTable) Fields() []table.Field { return t.fields }
func (t *arrowTable) Rows() int             { return t.rows }
func (t *arrowTable) Place(row int) string  { return table.RowPlace(row) }

func (t *arrowTable) Tasks(targets []table.Target) []table.Task {
	return []table.Task{func() error {
		return t.eachBatch(func(batch arrow.RecordBatch, firstRow int) error {
			return table.Each(len(targets), func(i int) error {
				column, parents := t.column(batch, targets[i].Field)
				return putArrowColumn(&targets[i], firstRow, column, parents)
			})
		})
	}}
}

func putArrowColumn(target *table.Target, firstRow int, column arrow.Array, parents []arrow.Array) error {
	nullable := slices.DeleteFunc(append(parents, column), func(a arrow.Array) bool { return a.NullN() == 0 })
	if _, isList := column.(array.ListLike); !isList && len(nullable) == 0 {
		return putArrowValues(target, firstRow, column, 0, column.Len())
	}
	for row := range column.Len() {
		cell := (firstRow + row) * target.Width
		values, from, to := flatten(column, row, row+1)
		switch {
		case from == to || slices.ContainsFunc(nullable, func(a arrow.Array) bool { return a.IsNull(row) }):
			target.SetMissing(cell, target.Width)
		case to-from != target.Width:
			return target.Ragged(firstRow + row)
		default:
			if err := putArrowValues(target, cell, values, from, to); err != nil {
				return err
			}
		}
	}
	return nil
}
