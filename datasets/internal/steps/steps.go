// Package steps reads a log's columns, checks them, puts the rows in order and divides them into episodes.
package steps

import (
	"fmt"
	"sort"

	"sactrain/datasets/internal/layout"
	"sactrain/datasets/internal/memory"
	"sactrain/datasets/internal/table"
)

// NoTimeLimit says that every end flag is a true end.
const NoTimeLimit = -1

// Settings are the user's choices. Zero values mean that none was made.
type Settings struct {
	DropMissing, ExactIDs bool
	MaxGap                float64
	TimeLimit             int
	Dates                 table.DateOrder
	AskedLow, AskedHigh   []float64
	// AskedEpisodes is true when the user named the episode columns, or said that there are none.
	AskedEpisodes bool
}

// Episode is a run of consecutive rows.
type Episode struct {
	Start, Steps     int
	Terminal, Midway bool
}

// Steps is a log in episode order.
type Steps struct {
	Observations, Actions, Rewards, NextObservations []float32
	LogProbs                                         []float32
	Times                                            []float64
	Episodes                                         []Episode
	Low, High                                        []float32
	// Bounds says where Low and High came from.
	Bounds  string
	Rows    int
	Dropped map[string]int
	// Ordered is false when the order column, if any, was not fit for use.
	Ordered   bool
	Ambiguous error
}

// What is known of a row, as bits.
const (
	terminated byte = 1 << iota
	truncated
	starts
	midway
	missing
)

// builder holds what is needed only while loading.
type builder struct {
	Steps
	Settings
	log *layout.Log
	// first stands for every part in what they agree on.
	first layout.Part
	// offsets holds the first row of each part.
	offsets []int

	floats map[layout.Role][]float32
	inputs [][]float64
	ids    [][]uint64
	labels []*table.Labels
	order  []float64
	marks  []byte

	// source holds the row that each row was read as, or is nil when none has moved.
	source []int32
	// apart is true when no episode continues from one part into another.
	apart bool
	// renumbered is true when an id that comes back in a later file may be a new episode.
	renumbered bool
	// restarting is true when the order column counts from the start of each episode.
	restarting bool
}

// Build reads a log. The result lives in the arena kept, and nothing of it in scratch.
func Build(log *layout.Log, settings Settings, kept, scratch *memory.Arena) (*Steps, error) {
	b := &builder{Settings: settings, log: log, first: log.Parts[0]}
	for _, part := range log.Parts {
		b.offsets = append(b.offsets, b.Rows)
		if b.Rows += part.Rows(); part.Rows() < 0 || part.Rows() > table.MaxRows || b.Rows > table.MaxRows {
			return nil, fmt.Errorf("%s: the log has more than the limit of %d rows. Load a part of it", part.Path, table.MaxRows)
		}
	}
	if b.MaxGap > 0 && !b.has(layout.Order) && !b.has(layout.Time) {
		return nil, fmt.Errorf("%s: --max-gap needs a column of times. Name it with --order", b.first.Path)
	}
	if err := b.allocate(kept, scratch); err != nil {
		return nil, err
	}
	for _, stage := range []func() error{b.read, b.check, b.checkSpelling, b.findBounds, b.arrange, b.divide, b.checkTurns} {
		if err := stage(); err != nil {
			return nil, err
		}
	}
	if b.Ordered = b.order != nil; !b.first.Counter {
		b.Times = b.order
	}
	return new(b.Steps), nil
}

func (b *builder) has(role layout.Role) bool { return len(b.first.Roles[role]) > 0 }

func (b *builder) hasFlags() bool {
	return b.has(layout.Terminated) || b.has(layout.Truncated) || b.has(layout.Start)
}

// partOf returns the index of the part that holds a row as read.
func (b *builder) partOf(row int) int { return sort.SearchInts(b.offsets, row+1) - 1 }

// where names the place of a row as read.
func (b *builder) where(row int) string {
	part := b.partOf(row)
	return b.log.Parts[part].Where(row - b.offsets[part])
}

// fault reports a problem with one of the values of a role, in a row as read.
func (b *builder) fault(row int, role layout.Role, value int, problem string) error {
	part := b.log.Parts[b.partOf(row)]
	name := fmt.Sprintf("the %s", role)
	for _, index := range part.Roles[role] {
		field := part.Fields()[index]
		if value < field.Width {
			if name = fmt.Sprintf("column %q", field.Name); field.Width > 1 {
				name += fmt.Sprintf(", at index %d,", value)
			}
			break
		}
		value -= field.Width
	}
	return fmt.Errorf("%s: %s %s", b.where(row), name, problem)
}

// eachBlock runs work over blocks of rows on all cores.
func (b *builder) eachBlock(work func(from, to int) error) error {
	const rowsPerBlock = 8192
	return table.Each((b.Rows+rowsPerBlock-1)/rowsPerBlock, func(i int) error {
		return work(i*rowsPerBlock, min((i+1)*rowsPerBlock, b.Rows))
	})
}

func rowOf[T any](column []T, row, width int) []T { return column[row*width : (row+1)*width] }
