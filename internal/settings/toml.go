package settings

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadTOML decodes a TOML file into a table, naming the line of a syntax error.
func ReadTOML(path string) (map[string]any, error) {
	contents, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var table map[string]any
	text := transform.NewReader(bytes.NewReader(contents), unicode.BOMOverride(transform.Nop))
	err = toml.NewDecoder(text).Decode(&table)
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		return nil, fmt.Errorf("%s, line %d: %w. Write each setting as key = value, with text in quotes", path, line, err)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return table, nil
}

// FromTable turns a TOML table into assignments, in key order.
func FromTable(table map[string]any, origin string) []Assignment {
	var assignments []Assignment
	for _, key := range slices.Sorted(maps.Keys(table)) {
		assignments = append(assignments, Assignment{key, table[key], origin})
	}
	return assignments
}

// Table returns every setting of target by key.
func Table(target any) map[string]any {
	table := map[string]any{}
	for _, f := range Fields(target) {
		table[f.Key] = f.value.Interface()
	}
	return table
}

// Encode writes every setting of target as TOML, in the order of its fields.
func Encode(target any) ([]byte, error) {
	var text bytes.Buffer
	for _, f := range Fields(target) {
		if err := toml.NewEncoder(&text).Encode(map[string]any{f.Key: f.value.Interface()}); err != nil {
			return nil, err
		}
	}
	return text.Bytes(), nil
}
