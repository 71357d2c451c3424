package settings

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Assignment gives one setting a value: text from the command line, or a TOML value.
type Assignment struct {
	Key   string
	Value any
	// Origin is the file or flag to name in an error.
	Origin string
}

// Apply makes the assignments in order, so that a later one wins.
func Apply(target any, assignments []Assignment) error {
	fields := Fields(target)
	keys := make([]string, len(fields))
	for i, f := range fields {
		keys[i] = f.Key
	}
	for _, a := range assignments {
		i := slices.Index(keys, strings.ReplaceAll(a.Key, "-", "_"))
		if i < 0 {
			hint := Suggest(a.Key, keys)
			if hint == "" {
				hint = ` "sactrain train --help" lists them.`
			}
			return fmt.Errorf("%s: there is no setting %q.%s", a.Origin, a.Key, hint)
		}
		if err := assign(fields[i].value, a.Value); err != nil {
			return fmt.Errorf("%s: %s %w", a.Origin, keys[i], err)
		}
		if err := fields[i].check(); err != nil {
			return fmt.Errorf("%s: %w", a.Origin, err)
		}
	}
	return nil
}

func assign(field reflect.Value, value any) error {
	if _, isTable := value.(map[string]any); isTable {
		return errors.New("takes a value, not a table")
	}
	if field.Kind() == reflect.Slice {
		return assignList(field, value)
	}
	text := Text(value)
	if reflect.ValueOf(value).Kind() == reflect.Slice {
		return fmt.Errorf("takes one value, not the list [%s]", text)
	}
	switch field.Kind() {
	case reflect.Bool:
		on, err := strconv.ParseBool(text)
		if err != nil {
			return fmt.Errorf("must be true or false, not %q", text)
		}
		field.SetBool(on)
	case reflect.Int:
		n, err := ParseInt(text)
		if err != nil {
			return err
		}
		field.SetInt(int64(n))
	case reflect.Float64:
		x, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if err != nil || math.IsNaN(x) || math.IsInf(x, 0) {
			return fmt.Errorf("must be a number, not %q", text)
		}
		field.SetFloat(x)
	default:
		field.SetString(text)
	}
	return nil
}

func assignList(field reflect.Value, value any) error {
	// Names may hold commas, so only numbers are split here.
	if text, ok := value.(string); ok && field.Type().Elem().Kind() != reflect.String {
		value = strings.Split(strings.Trim(text, "[]"), ",")
	}
	items := reflect.ValueOf(value)
	if items.Kind() != reflect.Slice {
		items = reflect.ValueOf([]any{value})
	}
	field.SetZero()
	for i := range items.Len() {
		item := reflect.New(field.Type().Elem()).Elem()
		if err := assign(item, items.Index(i).Interface()); err != nil {
			return err
		}
		field.Set(reflect.Append(field, item))
	}
	return nil
}

// ParseInt reads a whole number as people type it: 1000000, 1_000_000 or 1e6.
func ParseInt(text string) (int, error) {
	x, err := strconv.ParseFloat(strings.ReplaceAll(strings.TrimSpace(text), "_", ""), 64)
	if err != nil || x != math.Trunc(x) || math.Abs(x) >= 1<<53 {
		return 0, fmt.Errorf("must be a whole number below 9e15, not %q", text)
	}
	return int(x), nil
}
