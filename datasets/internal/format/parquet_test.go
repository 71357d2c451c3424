package format

import (
	"encoding/json"
	"errors"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"sactrain/datasets/internal/memory"
	"sactrain/datasets/internal/table"
)

// pyarrowColumns prints each numeric column as rows of flattened values, with null for NaN.
const pyarrowColumns = `
import json, sys
import pyarrow as pa, pyarrow.parquet as pq
def flat(v):
    return [x for item in v for x in flat(item)] if isinstance(v, list) else [None if v is None or v != v else float(v)]
def numeric(t):
    if pa.types.is_list(t):
        return numeric(t.value_type)
    return any(test(t) for test in (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean))
tables = {path: pq.read_table(path).flatten() for path in sys.argv[1:]}
json.dump({path: {name: [flat(v) for v in t[name].to_pylist()] for name in t.column_names if numeric(t[name].type)}
           for path, t in tables.items()}, sys.stdout)
`

func TestParquetColumnsEqualPyarrows(t *testing.T) {
	root, python := os.Getenv("SACTRAIN_TESTDATA"), os.Getenv("SACTRAIN_PYTHON")
	if root == "" || python == "" {
		t.Skip("SACTRAIN_TESTDATA and SACTRAIN_PYTHON are not both set")
	}
	paths, _ := filepath.Glob(filepath.Join(root, "parquet-testing", "*.parquet"))
	output, err := exec.Command(python, append([]string{"-c", pyarrowColumns}, paths...)...).Output()
	var files map[string]map[string][][]*float64
	if err := errors.Join(err, json.Unmarshal(output, &files)); err != nil || len(files) == 0 {
		t.Fatalf("pyarrow read %d files: %v", len(files), err)
	}
	arena := memory.NewArena(1<<30, t.TempDir())
	defer func() { _ = arena.Close() }()
	for path, columns := range files {
		file, err := (&Opener{Arena: arena}).Open(path)
		if err != nil {
			t.Error(err)
			continue
		}
		for name, rows := range columns {
			t.Run(filepath.Base(path)+"/"+name, func(t *testing.T) { compareColumn(t, file.Table, name, rows) })
		}
	}
}

func compareColumn(t *testing.T, source table.Table, name string, rows [][]*float64) {
	index := slices.IndexFunc(source.Fields(), func(field table.Field) bool { return field.Name == name })
	if index < 0 || source.Rows() != len(rows) {
		t.Fatalf("%d rows of %v, want %d", source.Rows(), source.Fields(), len(rows))
	}
	width := source.Fields()[index].Width
	target := table.Target{Field: index, Width: width, Doubles: make([]float64, len(rows)*width)}
	tasks := source.Tasks([]table.Target{target})
	err := table.Each(len(tasks), func(i int) error { return tasks[i]() })
	ragged := slices.IndexFunc(rows, func(row []*float64) bool { return len(row) != width && len(row) > 0 && (len(row) > 1 || row[0] != nil) })
	if cell, refused := errors.AsType[*table.CellError](err); refused && cell.Row == ragged {
		return
	}
	if err != nil || ragged >= 0 {
		t.Fatalf("error %v; the first ragged row is %d", err, ragged)
	}
	for cell, got := range target.Doubles {
		want := math.NaN()
		if row := rows[cell/width]; len(row) == width && row[cell%width] != nil {
			want = *row[cell%width]
		}
		if got != want && (!math.IsNaN(got) || !math.IsNaN(want)) {
			t.Fatalf("cell %d is %v, want %v", cell, got, want)
		}
	}
}

func TestHalfPrecisionSubnormals(t *testing.T) {
	for bits, want := range map[uint16]float64{0x0001: 0x1p-24, 0x83ff: -1023 * 0x1p-24, 0x3c00: 1, 0x7bff: 65504} {
		if got := table.Half(bits); got != want {
			t.Errorf("%#04x is %v, want %v", bits, got, want)
		}
	}
}
