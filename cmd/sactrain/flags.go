package main

import (
	"github.com/alecthomas/kong"

	"sactrain/datasets"
	"sactrain/internal/fault"
	"sactrain/internal/logs"
	"sactrain/internal/settings"
)

// settingFlags are the three ways to give settings. Later ones win: the file, the flags, then --set.
type settingFlags struct {
	Config string   `placeholder:"FILE.toml" help:"Read settings from a TOML file. A key is a flag's name with underscores."`
	Set    []string `placeholder:"KEY=VALUE" sep:"none" help:"Give a setting by its key. May be repeated."`
	kong.Plugins
}

// newDataFlags has a flag for each option of the data reader.
func newDataFlags() settingFlags {
	return settingFlags{Plugins: kong.Plugins{settings.NewFlags(&datasets.Options{}, "Reading the data")}}
}

func (f settingFlags) assignments() ([]settings.Assignment, error) {
	var all []settings.Assignment
	if f.Config != "" {
		table, err := settings.ReadTOML(f.Config)
		if err != nil {
			return nil, fault.Input(err)
		}
		all = settings.FromTable(table, f.Config)
	}
	all = append(all, settings.FromFlags(f.Plugins...)...)
	pairs, err := settings.FromPairs(f.Set)
	return append(all, pairs...), fault.Input(err)
}

// load reads DATA as the settings say. The caller closes the dataset.
func (f settingFlags) load(paths []string) (*datasets.Dataset, error) {
	assignments, err := f.assignments()
	if err != nil {
		return nil, err
	}
	var options datasets.Options
	if err := settings.Apply(&options, assignments); err != nil {
		return nil, fault.Input(err)
	}
	data, err := logs.Load(paths, options)
	return data, fault.Input(err)
}
