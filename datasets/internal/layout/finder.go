package layout

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"sactrain/datasets/internal/table"
)

// finder looks up a table's fields by name.
type finder struct {
	fields []table.Field
	// folded has each field under its name; members under each struct or group above it; and
	// numbered under its name without the number, so that obs_0 and obs[1] are both under obs.
	folded, members, numbered map[string][]int
	taken                     map[int]bool
}

// fold makes names equal that differ only in case, spaces, underscores or Unicode form.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKC.String(name))
}

// stem folds a name, and removes the number at its end.
func stem(name string) string { return strings.TrimRight(fold(name), "0123456789[].-") }

func newFinder(fields []table.Field) *finder {
	f := &finder{fields: fields, folded: map[string][]int{}, members: map[string][]int{}, numbered: map[string][]int{}, taken: map[int]bool{}}
	for i, field := range fields {
		name := fold(field.Name)
		f.folded[name] = append(f.folded[name], i)
		if stem := stem(name); stem != name {
			f.numbered[stem] = append(f.numbered[stem], i)
		}
		for end, letter := range name {
			if letter == '.' || letter == '/' {
				f.members[name[:end]] = append(f.members[name[:end]], i)
			}
		}
	}
	for _, family := range f.numbered {
		slices.SortStableFunc(family, func(a, b int) int { return table.NaturalOrder(fold(fields[a].Name), fold(fields[b].Name)) })
	}
	return f
}

// named returns the field with a name, else the members of that struct, else that numbered family, else nil.
func (f *finder) named(name string) ([]int, error) {
	key := fold(name)
	found := f.folded[key]
	if exact := slices.DeleteFunc(slices.Clone(found), func(i int) bool { return f.fields[i].Name != name }); len(exact) > 0 {
		found = exact
	}
	switch {
	case key == "":
		return nil, nil
	case len(found) > 1:
		return nil, f.duplicate(found[0])
	case found != nil:
	case len(f.members[key]) > len(f.numbered[key]):
		found = f.members[key]
	default:
		found = f.numbered[key]
	}
	return found, f.distinct(found)
}

func (f *finder) distinct(chosen []int) error {
	seen := map[string]bool{}
	for _, index := range chosen {
		if seen[f.fields[index].Name] {
			return f.duplicate(index)
		}
		seen[f.fields[index].Name] = true
	}
	return nil
}

func (f *finder) duplicate(index int) error {
	return fmt.Errorf("column %q appears more than once. Give each column its own name, and name it once", f.fields[index].Name)
}

// first returns the fields of the first name that has any.
func (f *finder) first(names []string) ([]int, error) {
	for _, name := range names {
		if found, err := f.named(name); found != nil || err != nil {
			return found, err
		}
	}
	return nil, nil
}

// selected resolves names, comma lists and globs. Text that is a column's whole name is never split.
func (f *finder) selected(texts []string) ([]int, error) {
	var chosen []int
	for _, text := range texts {
		found, err := f.named(text)
		switch items := strings.Split(text, ","); {
		case found != nil || err != nil:
		case len(items) > 1:
			found, err = f.selected(slices.DeleteFunc(items, func(item string) bool { return strings.TrimSpace(item) == "" }))
		default:
			found, err = f.matching(strings.TrimSpace(text))
		}
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, found...)
	}
	return chosen, f.distinct(chosen)
}

var globToRegexp = strings.NewReplacer(`\*`, ".*", `\?`, ".", `\[!`, "[^", `\[`, "[", `\]`, "]")

// matching differs from path.Match in that * crosses slashes, which column names such as "kg/h" hold.
func (f *finder) matching(glob string) ([]int, error) {
	var found []int
	pattern := strings.NewReplacer("_", "[_ ]", " ", "[_ ]").Replace(globToRegexp.Replace(regexp.QuoteMeta(glob)))
	if matcher, err := regexp.Compile("(?is)^" + pattern + "$"); err == nil {
		for i, field := range f.fields {
			if !f.taken[i] && field.Name != "" && matcher.MatchString(field.Name) {
				found = append(found, i)
			}
		}
	}
	if found == nil {
		return nil, fmt.Errorf("no column matches %q. %s", glob, f.present())
	}
	return found, nil
}

func (f *finder) take(chosen []int) {
	for _, index := range chosen {
		f.taken[index] = true
	}
}

// successors returns the field that holds each field's next value, or nil unless all have one.
func (f *finder) successors(chosen []int) []int {
	var twins []int
	for _, index := range chosen {
		name := f.fields[index].Name
		twin, _ := f.first([]string{"next_" + name, "next." + name, name + "_next"})
		if len(twin) != 1 || f.fields[twin[0]].Width != f.fields[index].Width {
			return nil
		}
		twins = append(twins, twin[0])
	}
	return twins
}

func (f *finder) scalar(chosen []int) error {
	if width := widthOf(f.fields, chosen); width > 1 {
		return fmt.Errorf("%s has %d values a row, but one is needed. Choose another column", list(namesOf(f.fields, chosen)), width)
	}
	return nil
}

func (f *finder) present() string {
	names := make([]string, len(f.fields))
	for i, field := range f.fields {
		names[i] = field.Name
	}
	return "The columns are " + list(names)
}
