package datasets

// Options says how to read a log. The zero value of every field is its default.
type Options struct {
	Observation     []string `toml:"observation" help:"Columns that make up the observation: names, comma lists or globs."`
	Action          []string `toml:"action" help:"Columns that make up the action: names, comma lists or globs."`
	Reward          string   `toml:"reward" help:"Reward column, or an expression over columns."`
	NextObservation []string `toml:"next_observation" help:"Columns of the next observation, or none to take it from the following row."`
	Terminated      string   `toml:"terminated" help:"Column that is true where the task ended, or none."`
	Truncated       string   `toml:"truncated" help:"Column that is true where an episode was cut short, or none."`
	Episode         []string `toml:"episode" help:"Columns that name a row's episode or unit, or none."`
	Order           string   `toml:"order" help:"Column of numbers or time stamps that orders an episode's rows, or none."`
	MaxGap          string   `toml:"max_gap" help:"Split an episode where the order column jumps by more than this: a number, or a duration such as 90s."`
	Missing         string   `toml:"missing" help:"What to do at a missing or non-finite value: error (the default), or drop to leave the row out and split its episode."`
	TimeLimit       string   `toml:"time_limit" help:"Steps after which an end flag means a time-out, or none if every flag is a true end."`

	ActionLow  []float64 `toml:"action_low" help:"Lower bound of the actions: one number, or one for each column."`
	ActionHigh []float64 `toml:"action_high" help:"Upper bound of the actions: one number, or one for each column."`

	Decimal string `toml:"decimal" help:"Decimal mark of a CSV file whose numbers leave it open: point or comma."`
	Dates   string `toml:"dates" help:"Order of dates such as 01/02/2024 when the file leaves it open: dmy or mdy."`

	MemoryLimit int    `toml:"memory_limit" help:"Megabytes of data to hold in memory; a larger log is mapped from a temporary file (default 256)."`
	TempDir     string `toml:"temp_dir" help:"Folder for that temporary file (default: the user's cache folder)."`
	Python      string `toml:"python" help:"Python interpreter for HDF5 files and simulators (default: python3 on PATH)."`
}
