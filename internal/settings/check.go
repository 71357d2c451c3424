package settings

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Check refuses values outside their fields' range and oneof tags.
func Check(target any) error {
	for _, f := range Fields(target) {
		if err := f.check(); err != nil {
			return err
		}
	}
	return nil
}

func (f Field) check() error {
	if tag := f.tag.Get("oneof"); tag != "" {
		if choices := strings.Split(tag, ","); !slices.Contains(choices, f.String()) {
			return fmt.Errorf("%s is %q, but must be one of %s", f.Key, f.String(), f.Allowed())
		}
	}
	if interval := f.tag.Get("range"); interval != "" && !within(f.value, interval) {
		return fmt.Errorf("%s is %s, but must lie in %s", f.Key, f.String(), f.Allowed())
	}
	return nil
}

// within tests a number, or each of a list, against an interval such as "(0,1]".
func within(value reflect.Value, interval string) bool {
	if value.Kind() == reflect.Slice {
		for i := range value.Len() {
			if !within(value.Index(i), interval) {
				return false
			}
		}
		return true
	}
	x := value.Convert(reflect.TypeFor[float64]()).Float()
	lowText, highText, _ := strings.Cut(interval[1:len(interval)-1], ",")
	low, _ := strconv.ParseFloat(lowText, 64)
	high, _ := strconv.ParseFloat(highText, 64)
	return (x > low || x == low && strings.HasPrefix(interval, "[")) &&
		(x < high || x == high && strings.HasSuffix(interval, "]"))
}
