//go:build !windows

package memory

import (
	"errors"
	"os"
)

// createVanishing returns a file with no name, which goes away however the process ends.
func createVanishing(folder string) (*os.File, error) {
	file, err := os.CreateTemp(folder, "sactrain-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
