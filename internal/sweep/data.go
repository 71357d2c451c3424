package sweep

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"sactrain/datasets"
	"sactrain/internal/settings"
)

type dataset struct {
	name     string
	paths    []string
	settings []settings.Assignment
}

func readDatasets(value any, request Request) ([]dataset, error) {
	entries, dir := asList(value), cmp.Or(request.DataDir, filepath.Dir(request.File))
	if len(request.Data) > 0 {
		entries, dir = nil, "."
		for _, paths := range request.Data {
			entries = append(entries, paths)
		}
	}
	if len(entries) == 0 {
		return nil, fmt.Errorf(`there is no data. Add a line such as data = ["logs/"] above the first [section], or give DATA after the file's name`)
	}
	datasets, taken := make([]dataset, len(entries)), map[string]bool{}
	for i, entry := range entries {
		var err error
		if datasets[i], err = readDataset(entry, dir); err != nil {
			return nil, fmt.Errorf("data entry %d: %w", i+1, err)
		}
		if taken[datasets[i].name] {
			return nil, fmt.Errorf("two datasets are called %q. Give each a [[data]] table with its own name and path", datasets[i].name)
		}
		taken[datasets[i].name] = true
	}
	return datasets, nil
}

func readDataset(entry any, dir string) (d dataset, err error) {
	fields, isTable := entry.(table)
	if !isTable {
		fields = table{"path": entry}
	}
	if d.paths, err = asTexts(take(fields, "path"), "path"); err != nil {
		return d, err
	}
	name := ""
	for i, path := range d.paths {
		var pathName string
		if d.paths[i], pathName, err = locate(path, dir); err != nil {
			return d, err
		}
		name = cmp.Or(name, pathName)
	}
	d.name, err = asName(cmp.Or(take(fields, "name"), any(name)))
	d.settings = settings.FromTable(fields, fmt.Sprintf("dataset %q", d.name))
	return d, err
}

// locate makes a path absolute, since the trials may run elsewhere, and gives it a name.
func locate(path, dir string) (absolute, name string, err error) {
	if isBuiltin(path) || filepath.IsAbs(path) {
		return path, nameOfPath(path), nil
	}
	if _, err := os.Stat(filepath.Join(dir, path)); err != nil && datasets.MinariFolder(path) != "" {
		absolute, err = filepath.Abs(datasets.MinariFolder(path))
		return absolute, path, err
	}
	absolute, err = filepath.Abs(filepath.Join(dir, path))
	return absolute, nameOfPath(absolute), err
}

const builtinPrefix = "builtin:"

func isBuiltin(path string) bool { return strings.HasPrefix(path, builtinPrefix) }

// nameOfPath is a file's name without its ending, or for a glob its folder's.
func nameOfPath(path string) string {
	if strings.ContainsAny(filepath.Base(path), "*?") {
		return filepath.Base(filepath.Dir(path))
	}
	return stem(strings.TrimPrefix(path, builtinPrefix))
}

func stem(path string) string {
	return cmp.Or(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), filepath.Base(path))
}
