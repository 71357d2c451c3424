// Package layout finds a log's files, and decides which of their columns play which role.
package layout

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"sactrain/datasets/internal/format"
	"sactrain/datasets/internal/table"
)

// Log is a set of files whose columns have been given roles.
type Log struct {
	Files  []string
	Format string
	Traits
	// Parts all have rows, and fill each role with the same columns in the same order.
	Parts []Part
}

// Traits are what a layout says beyond its columns.
type Traits struct {
	Layout string
	// Names may name the values of vector fields.
	Names map[string][]string
	// Low and High are stated action bounds, or nil. They are infinite where there is none.
	Low, High []float64
	// WholeEpisodes is true when each part is one episode.
	WholeEpisodes bool
	// LocalIDs is true when an episode id means nothing outside its file.
	LocalIDs bool
	// FlagsAtEnd is true when an end flag counts only on an episode's last row.
	FlagsAtEnd bool
	// IndexActions is true when small actions stored as integers are indices of choices.
	IndexActions bool
	// usual replaces the usual column names of some roles.
	usual map[Role][]string
	// defaults chooses columns for the roles that the user does not.
	defaults Request
}

// Part is a file, or an episode within a file.
type Part struct {
	Path, Episode string
	table.Table
	Columns
	// Terminal is true when the layout says that the part's last row ended the task.
	Terminal bool
}

// ErrDiscrete refuses a log whose actions are choices.
var ErrDiscrete = errors.New("its actions are discrete choices, and SAC needs continuous ones. Use a trainer for discrete actions")

// A recogniser returns no parts if a file does not have its layout.
type recogniser func(file *format.File) ([]Part, Traits, error)

var recognisers = []recogniser{native, minariArrays, minariTable, leRobot, d3rlpyEpisodes, imitation, plainTable}

// Open finds and opens the files that paths name.
func Open(paths []string, request Request, opener *format.Opener) (*Log, error) {
	files, err := findFiles(paths)
	if err != nil {
		return nil, err
	}
	opener.Expected = request.expected()
	opened := make([]*format.File, len(files))
	if err := table.Each(len(files), func(i int) (err error) {
		opened[i], err = opener.Open(files[i])
		return err
	}); err != nil {
		return nil, err
	}
	log := &Log{Files: files, Format: opened[0].Format}
	for _, file := range opened {
		if err := table.Guard(func() error { return log.add(file, request) }); err != nil {
			return nil, fmt.Errorf("%s: %w", file.Path, err)
		}
	}
	if len(log.Parts) == 0 {
		return nil, fmt.Errorf("%s: there are no rows. Export the log again", files[0])
	}
	return log, nil
}

func recognise(file *format.File, request Request) ([]Part, Traits, error) {
	for _, recognise := range recognisers {
		if parts, traits, err := recognise(file); parts != nil || err != nil {
			return parts, traits, err
		}
	}
	return plainArrays(file, request)
}

func (l *Log) add(file *format.File, request Request) error {
	parts, traits, err := recognise(file, request)
	if err != nil {
		return err
	}
	for _, part := range parts {
		if part.Path = file.Path; part.Rows() == 0 {
			continue
		}
		if part.Columns, err = l.columnsOf(part, request, traits); err != nil {
			return err
		}
		if err := l.merge(traits); err != nil {
			return err
		}
		l.Parts = append(l.Parts, part)
	}
	return nil
}

func (l *Log) columnsOf(part Part, request Request, traits Traits) (Columns, error) {
	if len(l.Parts) > 0 && slices.Equal(part.Fields(), l.Parts[0].Fields()) {
		return l.Parts[0].Columns, nil
	}
	columns, err := assign(part.Fields(), request.withDefaults(traits.defaults), traits.usual)
	if err != nil || len(l.Parts) == 0 {
		return columns, err
	}
	return columns, columns.alignWith(part.Fields(), l.Parts[0])
}

// merge takes on the first part's traits, and widens the bounds to cover later parts'.
func (l *Log) merge(traits Traits) error {
	if len(l.Parts) == 0 {
		l.Traits = traits
		return nil
	}
	if traits.WholeEpisodes != l.WholeEpisodes {
		return fmt.Errorf("it has the layout %q, but %s has %q. Convert them to one layout first", traits.Layout, l.Parts[0].Path, l.Layout)
	}
	for field, names := range traits.Names {
		if known := l.Names[field]; len(known) > 0 && len(names) > 0 && !slices.Equal(known, names) {
			return fmt.Errorf("its %s is made of %s, but that of %s is made of %s. Load only files that agree",
				field, list(names), l.Parts[0].Path, list(known))
		}
	}
	if len(traits.Low) != len(l.Low) {
		l.Low, l.High = nil, nil
	}
	for i := range l.Low {
		l.Low[i], l.High[i] = min(l.Low[i], traits.Low[i]), max(l.High[i], traits.High[i])
	}
	return nil
}

// Where names a row for a message.
func (p Part) Where(row int) string {
	if p.Episode != "" {
		return fmt.Sprintf("%s, episode %s, %s", p.Path, p.Episode, p.Place(row))
	}
	return p.Path + ", " + p.Place(row)
}

// FieldNames lists the columns that fill a role.
func (p Part) FieldNames(role Role) []string { return namesOf(p.Fields(), p.Roles[role]) }

// Width is the number of values in a role.
func (p Part) Width(role Role) int { return widthOf(p.Fields(), p.Roles[role]) }

// ValueNames names each value of the observation or the action.
func (l *Log) ValueNames(role Role) []string {
	part := l.Parts[0]
	sole := len(part.Roles[role]) == 1 && isUsual(role, part.FieldNames(role)[0])
	var names []string
	for _, index := range part.Roles[role] {
		field := part.Fields()[index]
		if stored := l.Names[field.Name]; len(stored) == field.Width {
			names = append(names, stored...)
			continue
		}
		if !field.Vector {
			names = append(names, field.Name)
			continue
		}
		if sole {
			field.Name = string(role)
		}
		for i := range field.Width {
			names = append(names, fmt.Sprintf("%s_%d", field.Name, i))
		}
	}
	return names
}

func namesOf(fields []table.Field, chosen []int) []string {
	names := make([]string, len(chosen))
	for i, index := range chosen {
		names[i] = fields[index].Name
	}
	return names
}

func widthOf(fields []table.Field, chosen []int) int {
	width := 0
	for _, index := range chosen {
		width += fields[index].Width
	}
	return width
}

func list(names []string) string {
	const most = 60
	text := ""
	for i, name := range names {
		if i == most {
			return fmt.Sprintf("%s and %d more", text, len(names)-most)
		}
		if i > 0 {
			text += ", "
		}
		text += table.Quote(name)
	}
	return cmp.Or(text, "no column")
}
