// Package sweep trains every variant of a config on every dataset with every seed,
// in one process or many, into a folder that remembers what is done.
package sweep

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"sactrain/internal/fault"
	"sactrain/internal/settings"
)

// Request is a sweep file and what the command line changes in it.
type Request struct {
	File string
	// Data, unless empty, replaces the file's datasets. Each entry lists the paths of one.
	Data [][]string
	// DataDir is where the file's relative paths start; "" means the file's own folder.
	DataDir string
	// Seeds, unless 0, replaces the file's.
	Seeds int
	// Settings override the base and the datasets' settings, but not the variants'.
	Settings []settings.Assignment
}

type table = map[string]any

// design is a sweep file's contents.
type design struct {
	base     []settings.Assignment
	datasets []dataset
	variants []variant
	seeds    []int
	offline  bool
}

const defaultSeeds = 5

var sections = []string{"data", "seeds", "offline", "base", "variant", "grid", "random"}

// Read expands a sweep file into trials, and checks the settings of each.
func Read(request Request) (*Plan, error) {
	file, err := settings.ReadTOML(request.File)
	if err != nil {
		return nil, fault.Input(err)
	}
	d, err := readDesign(file, request)
	var plan *Plan
	if err == nil {
		plan, err = d.plan(request.Settings)
	}
	if err != nil {
		return nil, fault.Inputf("%s: %w", request.File, err)
	}
	plan.Name = stem(request.File)
	return plan, nil
}

func readDesign(file table, request Request) (d design, err error) {
	for _, key := range slices.Sorted(maps.Keys(file)) {
		if !slices.Contains(sections, key) {
			return d, fmt.Errorf("there is no section %q.%s A sweep has %s; settings go under [base]",
				key, settings.Suggest(key, sections), strings.Join(sections, ", "))
		}
	}
	base, err := asTable(file["base"], "base")
	if err != nil {
		return d, err
	}
	d.base = settings.FromTable(base, "[base]")
	if value, given := file["offline"]; given {
		if d.offline, given = value.(bool); !given {
			return d, fmt.Errorf("offline is %v, but must be true or false, without quotes", value)
		}
	}
	if request.Seeds > 0 {
		file["seeds"] = request.Seeds
	}
	if d.seeds, err = readSeeds(cmp.Or(file["seeds"], any(defaultSeeds))); err != nil {
		return d, err
	}
	if d.datasets, err = readDatasets(file["data"], request); err != nil {
		return d, err
	}
	d.variants, err = readVariants(file)
	return d, err
}

// readSeeds takes a count, which means 0 and up, or a list.
func readSeeds(value any) ([]int, error) {
	var seeds []int
	for _, item := range asList(value) {
		seed, err := settings.ParseInt(settings.Text(item))
		if err != nil || seed < 0 {
			return nil, fmt.Errorf("seeds holds %v. Give a count such as 5, or a list such as [0, 1, 2]", item)
		}
		seeds = append(seeds, seed)
	}
	if _, listed := value.([]any); !listed {
		count := seeds[0]
		if count > mostTrials {
			return nil, errTooMany
		}
		seeds = make([]int, count)
		for i := range seeds {
			seeds[i] = i
		}
	}
	if len(seeds) == 0 {
		return nil, fmt.Errorf("seeds = %v gives no seed. Give a count such as 5, or a list such as [0, 1, 2]", value)
	}
	slices.Sort(seeds)
	return slices.Compact(seeds), nil
}

// take removes a key that is the sweep's own, so that only settings are left.
func take(fields table, key string) any {
	defer delete(fields, key)
	return fields[key]
}

func asList(value any) []any {
	if list, ok := value.([]any); ok || value == nil {
		return list
	}
	return []any{value}
}

func asTable(value any, name string) (table, error) {
	fields, ok := value.(table)
	if !ok && value != nil {
		return nil, fmt.Errorf("%s must be a table. Write [%[1]s] on a line, and its keys below", name)
	}
	return fields, nil
}

func asTexts(value any, key string) ([]string, error) {
	if texts, ok := value.([]string); ok {
		return slices.Clone(texts), nil
	}
	var texts []string
	for _, item := range asList(value) {
		text, _ := item.(string)
		texts = append(texts, text)
	}
	if len(texts) == 0 || slices.Contains(texts, "") {
		return nil, fmt.Errorf("%s must be text in quotes, or a list of such", key)
	}
	return texts, nil
}

func asName(value any) (string, error) {
	name, _ := value.(string)
	if name == "" || strings.ContainsFunc(name, func(r rune) bool { return !strconv.IsGraphic(r) }) {
		return "", fmt.Errorf(`name must be one line of printable text, such as name = "wide", and not %#v`, cmp.Or(value, any("")))
	}
	return name, nil
}
