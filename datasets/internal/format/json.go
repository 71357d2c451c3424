package format

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unsafe"

	"sactrain/datasets/internal/memory"
	"sactrain/datasets/internal/table"
)

// pythonConstants finds strings, so as to skip them, and the bare words that Python writes into JSON.
var pythonConstants = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|NaN|-?Infinity`)

// jsonTable has one object a line. Its fields are the keys of all lines, in natural order.
type jsonTable struct {
	lines
	fields []table.Field
	// listed is true when the file was one array, whose lines are not the table's.
	listed bool
}

func openJSON(text string, arena *memory.Arena) (table.Table, error) {
	t := &jsonTable{listed: strings.HasPrefix(strings.TrimSpace(text), "[")}
	if t.listed {
		flat, err := arena.Keep(&arrayLines{decoder: json.NewDecoder(strings.NewReader(text))})
		if err != nil {
			return nil, err
		}
		text = asString(flat)
	}
	t.lines = lines{text: text, cut: cutLine, isRow: func(line string) bool { return strings.TrimSpace(line) != "" }}
	if err := t.index(0); err != nil {
		return nil, err
	}
	found := make([]map[string]table.Field, len(t.chunks))
	if err := table.Each(len(t.chunks), func(i int) (err error) {
		found[i], err = t.survey(t.chunks[i])
		return err
	}); err != nil {
		return nil, err
	}
	t.collect(found)
	return t, nil
}

// survey validates a chunk, and returns each key as its first value shows it. With no value, its width is 0.
func (t *jsonTable) survey(c chunk) (map[string]table.Field, error) {
	fields := map[string]table.Field{}
	var walker jsonWalker
	return fields, t.each(c, func(_, offset int, line string) error {
		err := validateObject(line)
		if err == nil {
			err = walker.walk(line, func(name []byte, value string) error {
				if fields[string(name)].Width == 0 {
					fields[string(name)] = jsonField(string(name), value)
				}
				return nil
			})
		}
		if err != nil {
			return t.errorAt(offset, err)
		}
		return nil
	})
}

func jsonField(name, value string) table.Field {
	if items := vectorItems(value); items != nil || value == "" {
		return table.Field{Name: name, Width: len(items), Vector: true}
	}
	return table.Field{Name: name, Width: 1}
}

func validateObject(line string) error {
	if !json.Valid(unsafe.Slice(unsafe.StringData(line), len(line))) {
		if err := json.Unmarshal(StrictJSON(line), new(json.RawMessage)); err != nil {
			return fmt.Errorf("it is not valid JSON (%w). Write one whole object on each line", err)
		}
	}
	if !strings.HasPrefix(strings.TrimSpace(line), "{") {
		return errors.New("it is not a JSON object. Write one object on each line")
	}
	return nil
}

// StrictJSON turns the NaN and Infinity that Python writes into null.
func StrictJSON(text string) []byte {
	return []byte(pythonConstants.ReplaceAllStringFunc(text, func(match string) string {
		if match[0] == '"' {
			return match
		}
		return "null"
	}))
}

func (t *jsonTable) collect(found []map[string]table.Field) {
	fields, parents := map[string]table.Field{}, map[string]bool{}
	for _, chunk := range found {
		for name, field := range chunk {
			if fields[name].Width == 0 {
				fields[name] = field
			}
			parents[name[:max(strings.LastIndexByte(name, '.'), 0)]] = true
		}
	}
	for _, name := range slices.SortedFunc(maps.Keys(fields), table.NaturalOrder) {
		// A null in place of an object is no field of its own.
		if field := fields[name]; field.Width > 0 || !parents[name] {
			field.Width = max(field.Width, 1)
			t.fields = append(t.fields, field)
		}
	}
}

func (t *jsonTable) Fields() []table.Field { return t.fields }

func (t *jsonTable) Place(row int) string {
	if t.listed {
		return table.RowPlace(row)
	}
	return t.lines.Place(row)
}

func (t *jsonTable) Tasks(targets []table.Target) []table.Task {
	wanted := map[string][]int{}
	for i, target := range targets {
		name := t.fields[target.Field].Name
		wanted[name] = append(wanted[name], i)
	}
	return t.tasks(func(c chunk) error {
		var walker jsonWalker
		values := make([]string, len(targets))
		return t.each(c, func(row, _ int, line string) error {
			clear(values)
			err := walker.walk(line, func(name []byte, value string) error {
				for _, i := range wanted[string(name)] {
					if values[i] != "" && values[i] != value {
						return targets[i].Fault(row, "appears twice. Keep one")
					}
					values[i] = value
				}
				return nil
			})
			for i := 0; i < len(targets) && err == nil; i++ {
				err = putText(&targets[i], row, values[i], table.LikelyPoint)
			}
			return err
		})
	})
}

// arrayLines reads a JSON array as one element a line.
type arrayLines struct {
	decoder *json.Decoder
	pending bytes.Buffer
}

func (a *arrayLines) Read(buffer []byte) (int, error) {
	if a.pending.Len() == 0 {
		if err := a.next(); err != nil {
			return 0, err
		}
	}
	return a.pending.Read(buffer)
}

func (a *arrayLines) next() (err error) {
	if a.decoder.InputOffset() == 0 {
		_, err = a.decoder.Token()
	}
	var element json.RawMessage
	if err == nil && a.decoder.More() {
		if err = a.decoder.Decode(&element); err == nil {
			err = json.Compact(&a.pending, element)
			a.pending.WriteByte('\n')
		}
	} else if _, err = a.decoder.Token(); err == nil {
		if !a.decoder.More() {
			return io.EOF
		}
		err = errors.New("more follows the first array")
	}
	if err != nil {
		return fmt.Errorf("it is not one JSON array of objects (%w, near byte %d). Write one object on each line", err, a.decoder.InputOffset())
	}
	return nil
}
