package format

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"sactrain/datasets/internal/table"
)

const (
	// headerRecords is how far down a file its header may be.
	headerRecords = 100
	// A file's notation and vector widths come from the first surveyRows rows of up to surveyChunks chunks.
	surveyRows   = 32
	surveyChunks = 8
)

type header struct {
	dialect dialect
	record  string
	names   []string
	end     int
	// expected and distinct count the names that are being looked for, and the different names.
	expected, distinct int
}

// findHeader picks the separator and the row that give the most expected names, or else the most names.
func findHeader(text string, expected func(string) bool) (header, error) {
	if _, _, err := cutLine(text); err != nil {
		return header{}, fmt.Errorf("line 1: %w", err)
	}
	if strings.ContainsRune(text[:min(len(text), 64)], 0) {
		return header{}, errors.New("this is not a format that sactrain reads. Save it as Parquet, Arrow, CSV, JSON Lines, NPZ or HDF5")
	}
	var best header
	for _, separator := range []dialect{',', ';', '\t', '|'} {
		rest := text
		for range headerRecords {
			candidate := header{dialect: separator}
			var err error
			if candidate.record, rest, err = separator.cutRecord(rest); err != nil {
				break
			}
			candidate.end = len(text) - len(rest)
			candidate.readNames(expected)
			// One lone name, as in a line "Episode,12" above the table, does not outweigh a row of names.
			if cmp.Or(cmp.Compare(candidate.weight(), best.weight()), cmp.Compare(candidate.distinct, best.distinct)) > 0 {
				best = candidate
			}
		}
	}
	if best.distinct < 2 {
		return best, errors.New("no header row was found. Start the table with a line of column names, separated by commas, semicolons or tabs")
	}
	return best, nil
}

func (h *header) weight() int {
	if h.expected < 2 {
		return 0
	}
	return h.expected
}

func (h *header) readNames(expected func(string) bool) {
	h.names = h.dialect.split(nil, strings.TrimPrefix(h.record, "# "))
	seen := map[string]bool{}
	for i, name := range h.names {
		name = strings.ToValidUTF8(strings.Clone(strings.TrimSpace(name)), "\ufffd")
		h.names[i] = name
		if seen[name] || strings.Trim(name, "0123456789+-.,;|\t eE[]\"") == "" {
			continue
		}
		seen[name] = true
		if h.distinct++; expected(name) {
			h.expected++
		}
	}
	for len(h.names) > 0 && h.names[len(h.names)-1] == "" {
		h.names = h.names[:len(h.names)-1]
	}
}

// survey finds the decimal mark, and the columns whose cells hold whole vectors.
func (t *csvTable) survey() {
	seen := map[table.Notation]bool{}
	for chunks := range slices.Chunk(t.chunks, len(t.chunks)/surveyChunks+1) {
		_ = t.each(chunks[0], func(row, _ int, record string) error {
			cells := t.split(nil, record)
			for i, cell := range cells[:min(len(cells), len(t.fields))] {
				if items := vectorItems(cell); !t.fields[i].Vector && len(items) > 0 {
					t.fields[i].Width, t.fields[i].Vector = len(items), true
				}
				seen[table.Evidence(cell)] = true
			}
			if row >= chunks[0].firstRow+surveyRows && (seen[table.Point] || seen[table.Comma]) {
				return io.EOF
			}
			return nil
		})
	}
	switch {
	case t.notation == table.Point || t.notation == table.Comma:
	case seen[table.Point] && !seen[table.Comma]:
		t.notation = table.Point
	case seen[table.Comma] && !seen[table.Point]:
		t.notation = table.Comma
	case t.dialect == ';':
		t.notation = table.Undecided
	}
}
