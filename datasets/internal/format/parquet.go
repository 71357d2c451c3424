package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"sactrain/datasets/internal/table"
)

// Scalar columns are decoded a few at a time, block by block, so that the rows they share stay in cache.
const (
	columnsPerTask = 4
	rowsPerBlock   = 4096
)

// parquetTable reads leaf columns directly. It never builds Arrow arrays, nor parses the embedded Arrow schema.
type parquetTable struct {
	path   string
	footer *metadata.FileMetaData
	fields []table.Field
	// starts holds the first row of each row group, and then the number of rows.
	starts []int
}

func openParquet(path string, data []byte) (table.Table, string, error) {
	reader, err := file.NewParquetReader(bytes.NewReader(data), file.WithReadProps(streaming()))
	if err != nil {
		return nil, "", table.Damaged(err)
	}
	t := &parquetTable{path: path, footer: reader.MetaData(), starts: []int{0}}
	if err := t.countRows(); err != nil {
		return nil, "", table.Damaged(err)
	}
	err = t.withReader(func(reader *file.Reader) error {
		for column := range t.footer.Schema.NumColumns() {
			field, err := t.describe(reader, column)
			if err != nil {
				return table.Damaged(err)
			}
			t.fields = append(t.fields, field)
		}
		return nil
	})
	if stored := t.footer.KeyValueMetadata().FindValue(metadataKey); stored != nil {
		return t, *stored, err
	}
	return t, "", err
}

func streaming() *parquet.ReaderProperties {
	properties := parquet.NewReaderProperties(nil)
	properties.BufferedStreamEnabled = true
	return properties
}

// withReader reads through the file, not its mapping, so that decoded pages do not stay resident.
func (t *parquetTable) withReader(use func(*file.Reader) error) error {
	source, err := os.Open(t.path)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	reader, err := file.NewParquetReader(source, file.WithMetadata(t.footer), file.WithReadProps(streaming()))
	if err != nil {
		return table.Damaged(err)
	}
	return use(reader)
}

// countRows checks the footer's counts against each other before anything is sized by them.
func (t *parquetTable) countRows() error {
	for i := range t.footer.NumRowGroups() {
		group := t.footer.RowGroup(i)
		for column := range group.NumColumns() {
			chunk, err := group.ColumnChunk(column)
			if err != nil {
				return err
			}
			if group.NumRows() < 0 || chunk.NumValues() < group.NumRows() {
				return errors.New("a column has fewer values than rows")
			}
		}
		t.starts = append(t.starts, t.Rows()+int(group.NumRows()))
	}
	if t.footer.NumRows > int64(t.Rows()) {
		return errors.New("row groups are missing")
	}
	return nil
}

func (t *parquetTable) describe(reader *file.Reader, index int) (table.Field, error) {
	column := t.footer.Schema.Column(index)
	name, isMap := leafName(column.SchemaNode())
	_, isInteger := column.LogicalType().(schema.IntLogicalType)
	physical := column.PhysicalType()
	field := table.Field{Name: name, Width: 1, Vector: column.MaxRepetitionLevel() > 0}
	field.Integer = isInteger || column.LogicalType().IsNone() && (physical == parquet.Types.Int32 || physical == parquet.Types.Int64)
	switch {
	case len(column.ColumnPath()) > table.MaxDepth:
		field.Unusable = tooDeep
	case isMap:
		field.Unusable = fmt.Sprintf(table.Opaque, "a map")
	case column.MaxRepetitionLevel() >= imageRank, strings.HasSuffix(name, ".bytes"):
		field.Unusable = table.Images
	case column.MaxRepetitionLevel() > 0:
		for group := range reader.NumRowGroups() {
			width, err := firstWidth(reader, group, index)
			if field.Width = max(width, 1); width > 0 || err != nil {
				return field, err
			}
		}
	}
	return field, nil
}

// leafName joins the names of the structs above a leaf, leaving out the levels that only wrap lists.
func leafName(leaf schema.Node) (name string, isMap bool) {
	isList := func(node schema.Node) bool { return node != nil && node.ConvertedType() == schema.ConvertedTypes.List }
	var names []string
	for node := leaf; node.Parent() != nil; node = node.Parent() {
		parent := node.Parent().(*schema.GroupNode)
		isMap = isMap || parent.ConvertedType() == schema.ConvertedTypes.Map
		if !isList(parent) && (!isList(parent.Parent()) || parent.NumFields() > 1) {
			names = append(names, node.Name())
		}
	}
	slices.Reverse(names)
	return strings.Join(names, "."), isMap
}

// firstWidth is the length of the first list in a row group that holds a value, or 0 if none does.
func firstWidth(reader *file.Reader, group, column int) (int, error) {
	leaf, err := openLeaf(reader, group, column)
	if err != nil {
		return 0, err
	}
	defer leaf.close()
	width, filled := 0, false
	for width <= table.MaxWidth {
		levels, _, err := leaf.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return 0, err
		}
		for i := range levels {
			if leaf.repetitions[i] == 0 {
				if filled {
					return width, nil
				}
				width = 0
			}
			width++
			filled = filled || leaf.definitions[i] == leaf.defined
		}
	}
	if !filled {
		return 0, nil
	}
	return width, nil
}

func (t *parquetTable) Fields() []table.Field { return t.fields }
func (t *parquetTable) Rows() int             { return t.starts[len(t.starts)-1] }
func (t *parquetTable) Place(row int) string  { return table.RowPlace(row) }

func (t *parquetTable) Tasks(targets []table.Target) []table.Task {
	var bundles [][]table.Target
	var scalars []table.Target
	for _, target := range targets {
		if target.Width > 1 {
			bundles = append(bundles, []table.Target{target})
		} else {
			scalars = append(scalars, target)
		}
	}
	bundles = slices.AppendSeq(bundles, slices.Chunk(scalars, columnsPerTask))
	var tasks []table.Task
	for group := range len(t.starts) - 1 {
		for _, bundle := range bundles {
			tasks = append(tasks, func() error {
				return t.withReader(func(reader *file.Reader) error { return t.readGroup(reader, group, bundle) })
			})
		}
	}
	return tasks
}

func (t *parquetTable) readGroup(reader *file.Reader, group int, targets []table.Target) error {
	start, end := t.starts[group], t.starts[group+1]
	if start == end {
		return nil
	}
	cursors := make([]*cursor, len(targets))
	for i := range targets {
		leaf, err := openLeaf(reader, group, targets[i].Field)
		if err != nil {
			return table.Damaged(err)
		}
		defer leaf.close()
		cursors[i] = newCursor(leaf, &targets[i], start, end)
	}
	for row := start; row < end; row += rowsPerBlock {
		for _, c := range cursors {
			if err := c.advance(row + rowsPerBlock); err != nil {
				return err
			}
		}
	}
	return nil
}
