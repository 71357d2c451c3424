package format

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"sactrain/datasets/internal/table"
)

var (
	errOpenQuote = errors.New("a quote opens here and is never closed. Close it, or export the file again")
	totalsLabel  = regexp.MustCompile(`(?i)^[\s,;|"]*(grand total|totals?|sum|summe|gesamt|average|mean):?"?\s*[,;|\t]`)
)

// csvTable is delimited text. encoding/csv can neither start in the middle of a file nor
// split a record without copying it, so records are split here.
type csvTable struct {
	lines
	dialect
	header   string
	fields   []table.Field
	notation table.Notation
}

// dialect is a separator. Quoting follows RFC 4180, with spaces allowed around the quotes.
type dialect byte

func openCSV(text string, notation table.Notation, expected func(string) bool) (table.Table, error) {
	header, err := findHeader(text, expected)
	if err != nil {
		return nil, err
	}
	t := &csvTable{dialect: header.dialect, header: header.record, notation: notation}
	t.lines = lines{text: withoutTotals(text), cut: t.cutRecord, isRow: t.holdsData}
	for _, name := range header.names {
		t.fields = append(t.fields, table.Field{Name: name, Width: 1})
	}
	if err := t.index(t.skipUnits(header.end)); err != nil {
		return nil, err
	}
	t.survey()
	return t, nil
}

// withoutTotals removes a spreadsheet's closing row of sums.
func withoutTotals(text string) string {
	body := strings.TrimRight(text, " \t\r\n,;|\x1a")
	start := strings.LastIndexAny(body, "\r\n") + 1
	if label := totalsLabel.FindString(body[start:]); label != "" && !strings.Contains(text[:start], "\n"+label) {
		return text[:start]
	}
	return strings.TrimSuffix(text, "\x1a")
}

// skipUnits passes over rows of units or descriptions below the header.
func (t *csvTable) skipUnits(offset int) int {
	for range 3 {
		if offset >= len(t.text) {
			break
		}
		record, rest, err := t.cutRecord(t.text[offset:])
		if err != nil || slices.ContainsFunc(t.split(nil, record), isValue) {
			break
		}
		offset = len(t.text) - len(rest)
	}
	return offset
}

func isValue(cell string) bool {
	return table.IsNumber(cell) || slices.ContainsFunc(vectorItems(cell), table.IsNumber)
}

// holdsData is false for empty rows, rules, comments, and the header again in joined files.
func (t *csvTable) holdsData(record string) bool {
	if strings.HasPrefix(record, "#") {
		return len(t.split(nil, record)) >= len(t.fields) && !strings.HasPrefix(record, "# ")
	}
	return strings.TrimLeft(record, " \t\",;|-=") != "" && !strings.HasPrefix(record, "```") && strings.TrimPrefix(record, "\ufeff") != t.header
}

// cutRecord takes as many lines as it needs to close a quoted cell.
func (d dialect) cutRecord(text string) (record, rest string, err error) {
	record, rest, err = cutLine(text)
	for position := 0; err == nil; {
		quote := strings.IndexByte(record[position:], '"')
		if quote < 0 {
			break
		}
		before := strings.TrimRight(record[:position+quote], " ")
		if position += quote + 1; before != "" && before[len(before)-1] != byte(d) {
			continue
		}
		length := closingQuote(text[position:min(len(text), table.MaxLine)])
		if length < 0 {
			return "", "", errOpenQuote
		}
		if position += length + 1; position > len(record) {
			record, rest, err = cutLine(text[position:])
			// Two stray quotes must not swallow the lines between them.
			if after := strings.TrimLeft(record, " "); after != "" && after[0] != byte(d) {
				return "", "", errOpenQuote
			}
			if record = text[:position+len(record)]; len(record) > table.MaxLine {
				err = errTooLong
			}
		}
	}
	return record, rest, err
}

func closingQuote(text string) int {
	for position := 0; ; position += 2 {
		quote := strings.IndexByte(text[position:], '"')
		if quote < 0 {
			return -1
		}
		if position += quote; !strings.HasPrefix(text[position+1:], `"`) {
			return position
		}
	}
}

// split appends a record's cells, without the quotes and spaces around them.
func (d dialect) split(cells []string, record string) []string {
	for {
		for record != "" && record[0] == ' ' {
			record = record[1:]
		}
		quoted := -1
		if record != "" && record[0] == '"' {
			quoted = closingQuote(record[1:])
		}
		end := strings.IndexByte(record[quoted+1:], byte(d))
		cell := record
		if end >= 0 {
			cell, record = record[:quoted+1+end], record[quoted+2+end:]
		}
		for cell != "" && cell[len(cell)-1] == ' ' {
			cell = cell[:len(cell)-1]
		}
		if quoted >= 0 && len(cell) == quoted+2 {
			cell = strings.ReplaceAll(cell[1:quoted+1], `""`, `"`)
		}
		if cells = append(cells, cell); end < 0 {
			return cells
		}
	}
}

func (t *csvTable) Fields() []table.Field { return t.fields }

func (t *csvTable) Tasks(targets []table.Target) []table.Task {
	return t.tasks(func(c chunk) error {
		var cells []string
		return t.each(c, func(row, offset int, record string) error {
			if cells = t.split(cells[:0], record); !t.fits(cells) {
				return t.errorAt(offset, fmt.Errorf("it has %d cells, but the header has %d. Correct the line, or export the file again",
					len(cells), len(t.fields)))
			}
			for i := range targets {
				if err := putText(&targets[i], row, cells[targets[i].Field], t.notation); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

// fits allows empty cells after the last column.
func (t *csvTable) fits(cells []string) bool {
	return len(cells) >= len(t.fields) && !slices.ContainsFunc(cells[len(t.fields):], func(cell string) bool { return cell != "" })
}
