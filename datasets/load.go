package datasets

import "errors"

// Load reads files, folders or globs as one dataset. Close it when done.
func Load(paths []string, options Options) (*Dataset, error) {
	return nil, errors.New("no reader for these files")
}

// Close releases the mapped files, after which the columns must not be read.
func (d *Dataset) Close() error { return nil }
