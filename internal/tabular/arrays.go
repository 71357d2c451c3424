package tabular

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// axis is what a list's entries stand for, and how many there must be; 0 allows any number.
type axis struct {
	name string
	size int
}

// list reads a TOML array. An error names the entry, counting from 1.
func list[T any](value any, along axis, read func(any) (T, error)) ([]T, error) {
	entries, _ := value.([]any)
	if len(entries) == 0 {
		return nil, fmt.Errorf("found %v. Give a list in brackets, with an entry for each %s", value, along.name)
	}
	if along.size != 0 && len(entries) != along.size {
		return nil, fmt.Errorf("the list has length %d. Give %d entries, one for each %s", len(entries), along.size, along.name)
	}
	values := make([]T, len(entries))
	for i, entry := range entries {
		var err error
		if values[i], err = read(entry); err != nil {
			return nil, fmt.Errorf("%s %d: %w", along.name, i+1, err)
		}
	}
	return values, nil
}

func matrix(value any, down, across axis) (*mat.Dense, error) {
	rows, err := list(value, down, func(value any) ([]float64, error) {
		row, err := list(value, across, number)
		across.size = len(row)
		return row, err
	})
	if err != nil {
		return nil, err
	}
	return mat.NewDense(len(rows), across.size, slices.Concat(rows...)), nil
}

func number(value any) (float64, error) {
	switch n := value.(type) {
	case int64:
		return float64(n), nil
	case float64:
		if !math.IsNaN(n) && !math.IsInf(n, 0) {
			return n, nil
		}
	}
	return 0, fmt.Errorf("found %v. Give a finite number, without quotes", value)
}
