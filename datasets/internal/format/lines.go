package format

import (
	"fmt"
	"strings"
	"unsafe"

	"sactrain/datasets/internal/table"
)

const bytesPerChunk = 256 << 10

var (
	tooDeep    = fmt.Sprintf("is nested more than %d levels deep. Flatten it", table.MaxDepth)
	errTooLong = fmt.Errorf("the line is longer than the limit of %d MB. Write one step on each line", table.MaxLine>>20)
)

// asString views bytes that will not change as a string.
func asString(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

// lines divides text into chunks of whole records, which can then be parsed in parallel.
type lines struct {
	text string
	// cut returns the first record of some text, and the text after it.
	cut func(text string) (record, rest string, err error)
	// isRow is false for a record that holds no data.
	isRow  func(record string) bool
	chunks []chunk
	rows   int
}

type chunk struct{ start, end, firstRow int }

// cutLine ends a line at LF, CRLF or CR.
func cutLine(text string) (line, rest string, err error) {
	// The search widens by steps, so that a file with only one kind of line end is not scanned to its end for the other.
	for size := 1024; ; size *= 4 {
		line, _, found := strings.Cut(text[:min(size, len(text), table.MaxLine+1)], "\n")
		if end := strings.IndexByte(line, '\r'); end >= 0 {
			return line[:end], strings.TrimPrefix(text[end+1:], "\n"), nil
		}
		switch {
		case found:
			return line, text[len(line)+1:], nil
		case len(line) > table.MaxLine:
			return "", "", errTooLong
		case len(line) == len(text):
			return line, "", nil
		}
	}
}

// index finds the records from an offset on.
func (l *lines) index(offset int) error {
	current := chunk{start: offset}
	for offset < len(l.text) {
		record, rest, err := l.cut(l.text[offset:])
		if err != nil {
			return l.errorAt(offset, err)
		}
		if l.isRow(record) {
			l.rows++
		}
		if offset = len(l.text) - len(rest); offset-current.start >= bytesPerChunk || rest == "" {
			current.end = offset
			l.chunks = append(l.chunks, current)
			current = chunk{start: offset, firstRow: l.rows}
		}
	}
	return nil
}

// each visits a chunk's rows.
func (l *lines) each(c chunk, visit func(row, offset int, record string) error) error {
	for row, text := c.firstRow, l.text[c.start:c.end]; text != ""; {
		record, rest, _ := l.cut(text)
		if l.isRow(record) {
			if err := visit(row, c.end-len(text), record); err != nil {
				return err
			}
			row++
		}
		text = rest
	}
	return nil
}

func (l *lines) tasks(read func(chunk) error) []table.Task {
	tasks := make([]table.Task, len(l.chunks))
	for i, c := range l.chunks {
		tasks[i] = func() error { return read(c) }
	}
	return tasks
}

func (l *lines) lineAt(offset int) int {
	before := l.text[:offset]
	return 1 + strings.Count(before, "\n") + strings.Count(before, "\r") - strings.Count(before, "\r\n")
}

func (l *lines) errorAt(offset int, err error) error {
	return fmt.Errorf("line %d: %w", l.lineAt(offset), err)
}

func (l *lines) Rows() int { return l.rows }

func (l *lines) Place(wanted int) string {
	var home chunk
	for _, c := range l.chunks {
		if c.firstRow <= wanted {
			home = c
		}
	}
	found := home.start
	_ = l.each(home, func(row, offset int, _ string) error {
		if row == wanted {
			found = offset
		}
		return nil
	})
	return fmt.Sprintf("line %d", l.lineAt(found))
}

// vectorItems splits a vector as Python, NumPy or JSON prints it. It returns nil for other text.
func vectorItems(text string) []string {
	if text = strings.TrimSpace(text); !strings.HasPrefix(text, "[") || !strings.HasSuffix(text, "]") {
		return nil
	}
	return strings.FieldsFunc(text, func(r rune) bool { return r <= ' ' || r == ',' || r == '[' || r == ']' || r == '"' })
}

// putText stores a row's scalar or vector.
func putText(target *table.Target, row int, text string, notation table.Notation) error {
	if target.Width == 1 && (!strings.HasPrefix(text, "[") || target.Keys != nil) {
		return target.SetText(row, text, notation)
	}
	items := vectorItems(text)
	if len(items) == 0 && !strings.ContainsAny(text, "0123456789") {
		target.SetMissing(row*target.Width, target.Width)
		return nil
	}
	if len(items) != target.Width {
		return target.Ragged(row)
	}
	for i, item := range items {
		if err := target.SetText(row*target.Width+i, item, table.Point); err != nil {
			return err
		}
	}
	return nil
}
