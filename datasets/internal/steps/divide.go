package steps

import (
	"fmt"
	"slices"

	"sactrain/datasets/internal/layout"
)

// Reasons why a row is not a transition.
const (
	droppedMissing = "missing value"
	droppedLast    = "no next observation"
)

// link is how a row relates to the one before it.
type link int

const (
	continues link = iota
	// resumes is the same run of the task, after steps that were not logged.
	resumes
	begins
)

func (b *builder) asRead(row int) int {
	if b.source == nil {
		return row
	}
	return int(b.source[row])
}

func (b *builder) linkTo(row int) link {
	if row == 0 || row == b.Rows {
		return begins
	}
	before, current := b.asRead(row-1), b.asRead(row)
	flagged := b.marks[row-1]&(terminated|truncated) != 0 && !b.log.FlagsAtEnd
	switch {
	case b.marks[row]&midway != 0:
		return resumes
	case flagged, b.marks[row]&starts != 0, b.compareUnits(before, current) != 0:
		return begins
	case b.MaxGap > 0 && b.exceedsGap(b.order[row-1], b.order[row]):
		return resumes
	case b.renumbered && current != before+1 && !b.sortsByOrder() && !b.follows(row):
		return begins
	}
	return continues
}

// exceedsGap allows for rounding, so that steps of 0.1 do not exceed a gap of 0.1.
func (b *builder) exceedsGap(earlier, later float64) bool {
	return later-earlier > b.MaxGap*(1+1e-9)+max(later, -earlier)*0x1p-51
}

// follows reports whether a row's observation is the stored next observation of the row before it.
func (b *builder) follows(row int) bool {
	width := b.width(layout.Observation)
	return b.NextObservations != nil && slices.Equal(rowOf(b.NextObservations, row-1, width), rowOf(b.Observations, row, width))
}

// divide makes the episodes.
func (b *builder) divide() error {
	b.Dropped = map[string]int{}
	loneFlag := b.has(layout.Terminated) && !b.has(layout.Truncated)
	// With nothing else to mark time-outs, the limit itself ends episodes.
	limitEnds := b.TimeLimit > 0 && b.ids == nil && !b.has(layout.Truncated) && !b.has(layout.Start) && !b.log.WholeEpisodes
	var lengths lengthRecord
	start, elapsed := 0, 0
	isMidway := b.marks[0]&midway != 0
	for row := range b.Rows {
		elapsed++
		next := b.linkTo(row + 1)
		if limitEnds && elapsed == b.TimeLimit {
			next = begins
		}
		dropped := b.marks[row]&missing != 0
		if next == continues && !dropped {
			continue
		}
		terminal := b.isTerminal(row) && (!loneFlag || b.TimeLimit <= 0 || elapsed < b.TimeLimit)
		if dropped {
			b.Dropped[droppedMissing]++
			b.add(Episode{Start: start, Steps: row - start, Midway: isMidway})
		} else {
			b.add(Episode{Start: start, Steps: row + 1 - start, Terminal: terminal, Midway: isMidway})
		}
		if start, isMidway = row+1, next != begins; next == begins {
			lengths.add(elapsed, terminal)
			elapsed = 0
		}
	}
	if loneFlag && b.TimeLimit == 0 && lengths.longest > 1 && lengths.flagged > 1 {
		b.Ambiguous = fmt.Errorf("%s: column %q is the only end flag, and it is true at step %d, the longest length, in %d episodes. "+
			"Pass --time-limit %[3]d if those are time-outs, or --time-limit none if the task really ended",
			b.first.Path, b.first.FieldNames(layout.Terminated)[0], lengths.longest, lengths.flagged)
	}
	return nil
}

func (b *builder) isTerminal(row int) bool {
	return b.marks[row]&terminated != 0 && (!b.first.DoneFlag || b.marks[row]&truncated == 0)
}

func (b *builder) add(episode Episode) {
	if episode.Steps == 0 {
		return
	}
	if b.NextObservations == nil && !episode.Terminal {
		b.Dropped[droppedLast]++
	}
	b.Episodes = append(b.Episodes, episode)
}

// lengthRecord counts the episodes that are flagged at the longest length.
type lengthRecord struct{ longest, flagged int }

func (r *lengthRecord) add(length int, flagged bool) {
	if length > r.longest {
		*r = lengthRecord{longest: length}
	}
	if length == r.longest && flagged {
		r.flagged++
	}
}
