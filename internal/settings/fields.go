// Package settings fills a tagged struct from TOML files, flags and KEY=VALUE
// pairs, so that the struct is the one definition of every setting:
//
//	type Config struct {
//		Gamma float64 `toml:"gamma" range:"[0,1)" help:"Discount per step."`
//		Algo  string  `toml:"algo" oneof:"sac,sac-kl" help:"Algorithm."`
//	}
//
// Keys are flat: the fields of embedded structs count as the outer struct's own.
package settings

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Field is one setting of a struct.
type Field struct {
	Key   string
	Help  string
	tag   reflect.StructTag
	value reflect.Value
}

// Fields lists the settings of the struct that target points to, in order.
func Fields(target any) []Field {
	var fields []Field
	value := reflect.ValueOf(target).Elem()
	for _, f := range reflect.VisibleFields(value.Type()) {
		if key, _, _ := strings.Cut(f.Tag.Get("toml"), ","); key != "" && key != "-" {
			fields = append(fields, Field{key, f.Tag.Get("help"), f.Tag, value.FieldByIndex(f.Index)})
		}
	}
	return fields
}

// Flag is the field's name on the command line, without the dashes.
func (f Field) Flag() string { return strings.ReplaceAll(f.Key, "_", "-") }

// Allowed describes the values that the field takes, or is empty when its type says it all.
func (f Field) Allowed() string {
	return strings.ReplaceAll(f.tag.Get("oneof")+f.tag.Get("range"), ",", ", ")
}

// String gives the value as a flag would take it.
func (f Field) String() string { return Text(f.value.Interface()) }

// Text writes a setting's value as a flag would take it.
func Text(value any) string {
	list := reflect.ValueOf(value)
	if list.Kind() != reflect.Slice {
		return fmt.Sprint(value)
	}
	items := make([]string, list.Len())
	for i := range items {
		items[i] = fmt.Sprint(list.Index(i).Interface())
	}
	return strings.Join(items, ",")
}

// Change is a setting that differs between two structs.
type Change struct{ Key, Old, New string }

func (c Change) String() string { return fmt.Sprintf("%s was %q and is now %q", c.Key, c.Old, c.New) }

// Changes compares two pointers to structs of one type.
func Changes(before, after any) []Change {
	var changes []Change
	now := Fields(after)
	for i, was := range Fields(before) {
		if was.String() != now[i].String() {
			changes = append(changes, Change{was.Key, was.String(), now[i].String()})
		}
	}
	return changes
}

// Suggest returns ` Did you mean "x"?` for the known name nearest to an unknown one, or "" if none is near.
func Suggest(unknown string, known []string) string {
	unknown = strings.ToLower(unknown)
	best, bestDistance := "", max(2, len(unknown)/3)+1
	for _, name := range known {
		distance := levenshtein.ComputeDistance(unknown, name)
		if len(unknown) > 2 && len(name) > 2 && (strings.Contains(name, unknown) || strings.Contains(unknown, name)) {
			distance = min(distance, 2)
		}
		if distance < bestDistance {
			best, bestDistance = name, distance
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf(" Did you mean %q?", best)
}
