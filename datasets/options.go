package datasets

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"sactrain/datasets/internal/layout"
	"sactrain/datasets/internal/memory"
	"sactrain/datasets/internal/steps"
	"sactrain/datasets/internal/table"
)

// Options says how to read a log. The zero value of every field is its default.
type Options struct {
	Observation     []string `toml:"observation" help:"Columns that make up the observation: names, comma lists or globs."`
	Action          []string `toml:"action" help:"Columns that make up the action: names, comma lists or globs."`
	Reward          string   `toml:"reward" help:"Reward column, or an expression over columns."`
	LogProb         string   `toml:"log_prob" help:"Column of the logging policy's log-density of each action, for importance sampling in eval."`
	NextObservation []string `toml:"next_observation" help:"Columns of the next observation, or none to take it from the following row."`
	Terminated      string   `toml:"terminated" help:"Column that is true where the task ended, or none."`
	Truncated       string   `toml:"truncated" help:"Column that is true where an episode was cut short, or none."`
	Episode         []string `toml:"episode" help:"Columns that name a row's episode or unit, or none."`
	ExactIDs        bool     `toml:"exact_ids" help:"Accept episode ids that differ only in letter case as different episodes."`
	Order           string   `toml:"order" help:"Column of numbers or time stamps that orders an episode's rows, or none."`
	MaxGap          string   `toml:"max_gap" help:"Split an episode where the order column jumps by more than this: a number, or a duration such as 90s."`
	Missing         string   `toml:"missing" help:"What to do at a missing or non-finite value: error (the default), or drop to leave the row out and split its episode."`
	TimeLimit       string   `toml:"time_limit" help:"Steps after which an end flag means a time-out, or none if every flag is a true end."`

	ActionLow  []float64 `toml:"action_low" help:"Lower bound of the actions: one number, or one for each column."`
	ActionHigh []float64 `toml:"action_high" help:"Upper bound of the actions: one number, or one for each column."`

	Decimal string `toml:"decimal" help:"Decimal mark of a CSV file whose numbers leave it open: point or comma."`
	Dates   string `toml:"dates" help:"Order of dates such as 01/02/2024 when the file leaves it open: dmy or mdy."`

	MemoryLimit int    `toml:"memory_limit" range:"[0,2e9]" help:"Megabytes of data to hold in memory; a larger log is mapped from a temporary file (default: 2048, or a third of the memory if that is less)."`
	TempDir     string `toml:"temp_dir" help:"Folder for that temporary file (default: the user's cache folder)."`
	Python      string `toml:"python" help:"Python interpreter for HDF5 files and simulators (default: python3 on PATH)."`
}

func (o Options) request() layout.Request {
	request := layout.Request{
		layout.Observation: o.Observation, layout.Action: o.Action, layout.NextObservation: o.NextObservation,
		layout.Episode: o.Episode, layout.Reward: {o.Reward}, layout.Order: {o.Order},
		layout.Terminated: {o.Terminated}, layout.Truncated: {o.Truncated}, layout.LogProb: {o.LogProb},
	}
	maps.DeleteFunc(request, func(_ layout.Role, names []string) bool { return strings.Join(names, "") == "" })
	return request
}

func (o Options) settings() (steps.Settings, error) {
	drop, missingErr := choose("--missing", o.Missing, map[string]bool{"error": false, "drop": true})
	dates, datesErr := choose("--dates", o.Dates, map[string]table.DateOrder{"dmy": table.DayFirst, "mdy": table.MonthFirst})
	gap, gapErr := o.maxGap()
	limit, limitErr := o.timeLimit()
	settings := steps.Settings{
		DropMissing: drop, ExactIDs: o.ExactIDs, Dates: dates, MaxGap: gap, TimeLimit: limit,
		AskedLow: o.ActionLow, AskedHigh: o.ActionHigh, AskedEpisodes: o.request()[layout.Episode] != nil,
	}
	return settings, errors.Join(missingErr, datesErr, gapErr, limitErr)
}

func (o Options) notation() (table.Notation, error) {
	return choose("--decimal", o.Decimal, map[string]table.Notation{"point": table.Point, "comma": table.Comma})
}

func choose[T any](flag, text string, choices map[string]T) (T, error) {
	choice, known := choices[strings.ToLower(text)]
	if !known && text != "" {
		return choice, fmt.Errorf("%s is %q, but must be %s", flag, text, strings.Join(slices.Sorted(maps.Keys(choices)), " or "))
	}
	return choice, nil
}

func (o Options) maxGap() (float64, error) {
	gap, _ := strconv.ParseFloat(o.MaxGap, 64)
	if duration, err := time.ParseDuration(o.MaxGap); err == nil {
		gap = duration.Seconds()
	}
	if o.MaxGap == "" || gap > 0 {
		return gap, nil
	}
	return 0, fmt.Errorf("--max-gap is %q, but must be a positive number, or a duration such as 90s, 15m or 24h", o.MaxGap)
}

func (o Options) timeLimit() (int, error) {
	if strings.EqualFold(o.TimeLimit, "none") {
		return steps.NoTimeLimit, nil
	}
	limit, _ := strconv.ParseFloat(o.TimeLimit, 64)
	if o.TimeLimit == "" || limit >= 1 && limit <= table.MaxRows && limit == math.Trunc(limit) {
		return int(limit), nil
	}
	return 0, fmt.Errorf("--time-limit is %q, but must be a number of steps, or none", o.TimeLimit)
}

func (o Options) memoryLimit() int64 {
	if o.MemoryLimit == 0 {
		return memory.DefaultLimit()
	}
	return int64(max(0, min(o.MemoryLimit, math.MaxInt32))) << 20
}
