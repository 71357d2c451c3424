package predict

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxLine = 16 << 20

// reader yields one observation a line, by position or, under a header, by name.
type reader struct {
	name      string
	names     []string
	lines     *bufio.Scanner
	line      int
	separator rune
	hasHeader bool
	// columns gives each observation's field, of the width that every line has.
	columns     []int
	width       int
	fields      []string
	observation []float32
}

func newReader(name string, in io.Reader, names []string) *reader {
	lines := bufio.NewScanner(transform.NewReader(in, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(make([]byte, 1<<16), maxLine)
	return &reader{name: name, names: names, lines: lines, observation: make([]float32, len(names))}
}

func (r *reader) errorf(format string, args ...any) error {
	return fmt.Errorf("%s, line %d: %w", r.name, r.line, fmt.Errorf(format, args...))
}

// next returns the next observation, and whether a blank line came before it.
func (r *reader) next() (observation []float32, newEpisode bool, err error) {
	for r.line++; r.lines.Scan(); r.line++ {
		text := r.lines.Text()
		if strings.Trim(text, " \t,;") == "" {
			newEpisode = true
			continue
		}
		if r.columns == nil {
			if err := r.readLayout(text); err != nil {
				return nil, false, err
			}
			if r.hasHeader {
				continue
			}
		}
		return r.observation, newEpisode, r.parse(text)
	}
	if errors.Is(r.lines.Err(), bufio.ErrTooLong) {
		return nil, false, r.errorf("the line is longer than %d MB. Give one observation a line", maxLine>>20)
	}
	if err := r.lines.Err(); err != nil {
		return nil, false, err
	}
	return nil, false, io.EOF
}

// readLayout takes the separator and the columns from the first line. The comma
// is tried last, since with the other separators it may be a decimal mark.
func (r *reader) readLayout(text string) error {
	if strings.ContainsRune(text, 0) || strings.HasPrefix(text, "PAR1\x15") || strings.HasPrefix(text, "\x89HDF") {
		return r.errorf("it is not text, and predict reads only CSV. Save the observations as CSV, one to a line")
	}
	var best error
	most := 0
	for _, r.separator = range "\t;," {
		err := r.split(text)
		if err == nil {
			err = r.findColumns()
		}
		if err == nil {
			return nil
		}
		if len(r.fields) > most || best == nil {
			best, most = err, len(r.fields)
		}
	}
	return best
}

func (r *reader) findColumns() error {
	isName := func(field string) bool {
		_, err := r.number(field)
		return field != "" && errors.Is(err, strconv.ErrSyntax)
	}
	header := slices.ContainsFunc(r.fields, isName)
	columns := make([]int, len(r.names))
	for j, name := range r.names {
		if columns[j] = j; !header {
			continue
		}
		matches := r.fieldsNamed(name)
		if len(matches) == 0 {
			return r.errorf("the header has no column %q. It must name %s, or be left out", name, listed(r.names))
		}
		if len(matches) > 1 {
			return r.errorf("the header has column %q twice. Remove one", name)
		}
		columns[j] = matches[0]
	}
	if !header && len(r.fields) != len(r.names) {
		return r.errorf("there are %d values, but the policy takes %d: %s. Give those, or add a header",
			len(r.fields), len(r.names), listed(r.names))
	}
	r.columns, r.width, r.hasHeader = columns, len(r.fields), header
	return nil
}

// fieldsNamed finds a name exactly or, failing that, in any letter case.
func (r *reader) fieldsNamed(name string) []int {
	var exact, loose []int
	for i, field := range r.fields {
		if field == name {
			exact = append(exact, i)
		} else if strings.EqualFold(field, strings.TrimSpace(name)) {
			loose = append(loose, i)
		}
	}
	if exact != nil {
		return exact
	}
	return loose
}

func (r *reader) split(text string) error {
	r.fields = r.fields[:0]
	if strings.Contains(text, `"`) {
		quoted := csv.NewReader(strings.NewReader(text))
		quoted.Comma, quoted.TrimLeadingSpace = r.separator, r.separator != '\t'
		var err error
		if r.fields, err = quoted.Read(); err != nil {
			return r.errorf("%w. Check its quotes", errors.Unwrap(err))
		}
	} else {
		r.fields = slices.AppendSeq(r.fields, strings.SplitSeq(text, string(r.separator)))
	}
	for i, field := range r.fields {
		r.fields[i] = strings.TrimSpace(field)
	}
	return nil
}

func (r *reader) parse(text string) error {
	if err := r.split(text); err != nil {
		return err
	}
	if len(r.fields) != r.width {
		return r.errorf("there are %d values, but the first line has %d. Give every line the same columns", len(r.fields), r.width)
	}
	for j, column := range r.columns {
		value, err := r.number(r.fields[column])
		if err != nil {
			return r.errorf("column %q holds %.40q, which is not a float32 number. Correct it", r.names[j], r.fields[column])
		}
		r.observation[j] = float32(value)
	}
	return nil
}

func (r *reader) number(field string) (float64, error) {
	if r.separator != ',' && r.several() {
		field = strings.Replace(field, ",", ".", 1)
	}
	value, err := strconv.ParseFloat(field, 32)
	if errors.Is(err, strconv.ErrSyntax) {
		if flag, notFlag := strconv.ParseBool(field); notFlag == nil && len(field) > 1 {
			return map[bool]float64{true: 1}[flag], nil
		}
	}
	return value, err
}

// several reports whether the line has a separator. Without one, "1,5" might be two values.
func (r *reader) several() bool { return len(r.fields) > 1 }

func listed(names []string) string {
	const most = 12
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
