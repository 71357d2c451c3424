package layout

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sactrain/datasets/internal/format"
	"sactrain/datasets/internal/table"
)

// findFiles expands folders and globs in natural order, and names each file once.
func findFiles(paths []string) ([]string, error) {
	if len(paths) == 0 {
		return nil, errors.New("no data was named. Give a file, a folder or a glob")
	}
	var files []string
	for _, path := range paths {
		matches, err := expand(path)
		if err != nil {
			return nil, err
		}
		files = append(files, matches...)
	}
	// A shell expands shard-* with 10 before 2, so the order of the arguments cannot be trusted.
	slices.SortStableFunc(files, table.NaturalOrder)
	seen := map[string]bool{}
	return slices.DeleteFunc(files, func(file string) bool {
		absolute, _ := filepath.Abs(file)
		defer func() { seen[absolute] = true }()
		return seen[absolute]
	}), nil
}

func expand(path string) ([]string, error) {
	matches := []string{path}
	if !exists(path) {
		matches, _ = filepath.Glob(path)
		matches = slices.DeleteFunc(matches, func(match string) bool {
			name := filepath.Base(match)
			return isHidden(name) && name[0] != filepath.Base(path)[0]
		})
	}
	if stored := MinariFolder(path); len(matches) == 0 && stored != "" {
		matches = []string{stored}
	}
	if len(matches) == 0 {
		return nil, fmt.Errorf("%s: no such file, folder or local Minari dataset. Check the name", path)
	}
	var files []string
	for _, match := range matches {
		if !isFolder(match) {
			files = append(files, match)
			continue
		}
		found, err := filesIn(match)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	return files, nil
}

func filesIn(folder string) ([]string, error) {
	files, err := walk(folder, 0)
	if err != nil {
		return nil, err
	}
	// Beside other data, a plain .json file is a description of it.
	isDescription := func(file string) bool { return strings.EqualFold(filepath.Ext(file), ".json") }
	if data := slices.DeleteFunc(slices.Clone(files), isDescription); len(data) > 0 {
		files = data
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%s: the folder has no Parquet, Arrow, CSV, TSV, JSON Lines, NPZ or HDF5 file. Name the files themselves", folder)
	}
	for _, file := range files {
		if format.ByExtension(file) != format.ByExtension(files[0]) {
			return nil, fmt.Errorf("%s: the folder mixes formats, as in %s and %s. Name the files to read, or give a glob", folder, files[0], file)
		}
	}
	return files, nil
}

func walk(folder string, depth int) ([]string, error) {
	if depth > table.MaxDepth {
		return nil, fmt.Errorf("%s: folders are nested more than %d deep. Name the files themselves", folder, table.MaxDepth)
	}
	if exists(filepath.Join(folder, leRobotInfo)) {
		folder = filepath.Join(folder, "data")
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	var files []string
	for _, entry := range entries {
		switch path := filepath.Join(folder, entry.Name()); {
		case isHidden(entry.Name()):
		case isFolder(path):
			below, err := walk(path, depth+1)
			if err != nil {
				return nil, err
			}
			files = append(files, below...)
		case format.ByExtension(path) != "":
			files = append(files, path)
		}
	}
	return files, nil
}

// isHidden is true for the markers and lock files that Spark, macOS and Office leave beside data.
func isHidden(name string) bool { return strings.ContainsAny(name[:1], "._~") }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
