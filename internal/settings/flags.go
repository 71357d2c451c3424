package settings

import (
	"fmt"
	"reflect"
	"strings"
)

// NewFlags returns a pointer to a struct, tagged for kong, with a flag in the
// given help group for each setting of defaults. The flags hold text and start
// unset, so that FromFlags can tell a typed value from a default.
func NewFlags(defaults any, group string) any {
	var flags []reflect.StructField
	for i, f := range Fields(defaults) {
		help, placeholder := f.Help, "VALUE"
		if choices := f.tag.Get("oneof"); choices != "" {
			help += " One of " + f.Allowed() + "."
		}
		if !f.value.IsZero() {
			placeholder = f.String()
		}
		flag := reflect.StructField{Name: fmt.Sprint("Flag", i), Type: reflect.TypeFor[*string]()}
		extra := fmt.Sprintf("placeholder:%q", placeholder)
		switch f.value.Interface().(type) {
		case bool:
			flag.Type, extra = reflect.TypeFor[*bool](), `negatable:""`
		case []string:
			flag.Type, extra = reflect.TypeFor[*[]string](), `placeholder:"NAMES" sep:"none"`
		}
		help = strings.ReplaceAll(help, "$", "$$")
		flag.Tag = reflect.StructTag(fmt.Sprintf("name:%q help:%q group:%q %s", f.Flag(), help, group, extra))
		flags = append(flags, flag)
	}
	return reflect.New(reflect.StructOf(flags)).Interface()
}

// FromFlags lists the flags that were given, of structs made by NewFlags.
func FromFlags(groups ...any) []Assignment {
	var assignments []Assignment
	for _, group := range groups {
		for flag, value := range reflect.ValueOf(group).Elem().Fields() {
			if !value.IsNil() {
				name := flag.Tag.Get("name")
				key := strings.ReplaceAll(name, "-", "_")
				assignments = append(assignments, Assignment{key, value.Elem().Interface(), "--" + name})
			}
		}
	}
	return assignments
}

// FromPairs reads the KEY=VALUE texts of --set.
func FromPairs(pairs []string) ([]Assignment, error) {
	var assignments []Assignment
	for _, pair := range pairs {
		key, value, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, fmt.Errorf("--set %s: there is no value. Write --set KEY=VALUE", pair)
		}
		key = strings.ReplaceAll(strings.TrimSpace(key), "-", "_")
		assignments = append(assignments, Assignment{key, value, "--set " + pair})
	}
	return assignments, nil
}
