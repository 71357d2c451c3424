package table

import (
	"errors"
	"math"
	"regexp"
	"strings"
	"sync/atomic"
	"time"
)

// DateOrder is the order of day and month in a date such as 01/02/2024.
type DateOrder int

// The orders of a date. OpenOrder leaves it to the dates themselves.
const (
	OpenOrder DateOrder = iota
	DayFirst
	MonthFirst
)

// Clock reads time stamps as seconds since 1970, in UTC where they give no offset.
// It is safe for concurrent use.
type Clock struct {
	Order DateOrder
	// Optional takes text that is no time stamp for a missing value.
	Optional bool

	dayFirst, monthFirst atomic.Bool
	open                 atomic.Pointer[string]
	// lastLayout is tried first, since a column nearly always keeps to one.
	lastLayout atomic.Int32
}

var (
	errNotTime = errors.New("which is neither a number nor a time stamp. Write it as in 2024-03-01 12:30:00")

	yearLastDate = regexp.MustCompile(`^(\d\d?)([/.-])(\d\d?)[/.-](\d{4}|\d\d)\b,?`)
	timeLayouts  = combineLayouts()
)

func combineLayouts() []string {
	var layouts []string
	for _, date := range []string{"2006-1-2", "2006/1/2", "2006.1.2", "06-1-2", "2-Jan-2006", "2-Jan-06", "2 Jan 2006", "2 January 2006", "Jan 2, 2006", "January 2, 2006"} {
		layouts = append(layouts, date)
		for _, clock := range []string{" 15:04:05", "T15:04:05", " 15:04", "T15:04", " 3:04:05 PM", " 3:04 PM"} {
			for _, zone := range []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " UTC", " GMT"} {
				layouts = append(layouts, date+clock+zone)
			}
		}
	}
	return append(layouts, "20060102T150405", "20060102T150405Z0700", "15:04:05", "15:04")
}

// parse reads text that failed as a number with numberErr.
func (c *Clock) parse(text string, numberErr error) (float64, error) {
	seconds, ok := c.stamp(strings.ToUpper(strings.Join(strings.Fields(text), " ")))
	switch {
	case ok:
		return seconds, nil
	case c.Optional:
		return math.NaN(), nil
	case errors.Is(numberErr, errNotNumber):
		return 0, errNotTime
	}
	return 0, numberErr
}

func (c *Clock) stamp(text string) (float64, bool) {
	date := yearLastDate.FindStringSubmatch(text)
	if date == nil {
		return c.yearFirst(text)
	}
	first, mark, second, year, rest := date[1], date[2], date[3], date[4], text[len(date[0]):]
	dayFirst, monthFirst := year+"-"+second+"-"+first+rest, year+"-"+first+"-"+second+rest
	switch {
	case c.Order == MonthFirst:
		return c.yearFirst(monthFirst)
	case c.Order == DayFirst, mark == ".":
		return c.yearFirst(dayFirst)
	case NaturalOrder(strings.TrimLeft(second, "0"), "12") > 0:
		c.monthFirst.Store(true)
		return c.yearFirst(monthFirst)
	case NaturalOrder(strings.TrimLeft(first, "0"), "12") > 0:
		c.dayFirst.Store(true)
	case first != second && c.open.Load() == nil:
		c.open.Store(new(strings.Clone(text)))
	}
	return c.yearFirst(dayFirst)
}

func (c *Clock) yearFirst(text string) (float64, bool) {
	start := int(c.lastLayout.Load())
	for i := range timeLayouts {
		layout := (start + i) % len(timeLayouts)
		if moment, err := time.Parse(timeLayouts[layout], text); err == nil {
			if i > 0 {
				c.lastLayout.Store(int32(layout))
			}
			return float64(moment.Unix()) + float64(moment.Nanosecond())/1e9, true
		}
	}
	return 0, false
}

// Settle decides the order of day and month once a column has been read. Dates that could be
// either were read day first, so again is true if the column has to be read once more.
func (c *Clock) Settle() (again bool, err error) {
	const wayOut = "Pass --dates dmy or --dates mdy"
	switch open := c.open.Load(); {
	case c.dayFirst.Load() && c.monthFirst.Load():
		return false, errors.New("has dates with the day first and dates with the month first. Write them all one way")
	case c.monthFirst.Load():
		c.Order = MonthFirst
		return open != nil, nil
	case open != nil && !c.dayFirst.Load():
		return false, errors.New("holds dates such as " + Quote(*open) + ", which could have the day or the month first. " + wayOut)
	}
	return false, nil
}
