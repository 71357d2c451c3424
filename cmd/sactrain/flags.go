package main

import (
	"cmp"

	"github.com/alecthomas/kong"

	"sactrain/datasets"
	"sactrain/internal/fault"
	"sactrain/internal/logs"
	"sactrain/internal/run"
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

func (f settingFlags) assignments() (fromFile, given []settings.Assignment, err error) {
	if f.Config != "" {
		table, err := settings.ReadTOML(f.Config)
		if err != nil {
			return nil, nil, fault.Input(err)
		}
		fromFile = settings.FromTable(table, f.Config)
	}
	pairs, err := settings.FromPairs(f.Set)
	return fromFile, append(settings.FromFlags(f.Plugins...), pairs...), fault.Input(err)
}

// reading changes some options as the settings say. The file may hold those of training too, so that one serves every command.
func (f settingFlags) reading(options datasets.Options) (datasets.Options, error) {
	fromFile, given, err := f.assignments()
	if err != nil {
		return options, err
	}
	config := run.Config{Reading: options}
	err = cmp.Or(settings.Apply(&config, fromFile), settings.Apply(&config.Reading, given))
	return config.Reading, fault.Input(err)
}

// load reads DATA as the settings say. The caller closes the dataset.
func (f settingFlags) load(paths []string) (*datasets.Dataset, error) {
	options, err := f.reading(datasets.Options{})
	if err != nil {
		return nil, err
	}
	data, err := logs.Load(paths, options)
	return data, fault.Input(err)
}
