// Package atomicfile writes files that are either whole or absent.
package atomicfile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

const partialSuffix = ".partial"

// Write stores what fill writes at path, replacing any file there. After a
// failure or a crash, path holds its old contents or the new ones, never a part.
func Write(path string, fill func(io.Writer) error) error {
	partial := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+"."+rand.Text()[:8]+partialSuffix)
	err := writeAndSync(partial, fill)
	if err == nil {
		err = os.Rename(partial, path)
	}
	if err == nil {
		return nil
	}
	_ = os.Remove(partial)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Path == partial {
		pathErr.Path = path // the temporary name would only puzzle the reader
		return Explain(pathErr)
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}

// Explain adds the way out to the system's error from writing a file.
func Explain(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot write %s: %w. Check that the folder exists, has free space and may be written", pathErr.Path, pathErr.Err)
	}
	return err
}

// WriteBytes is Write for contents that are already in memory.
func WriteBytes(path string, contents []byte) error {
	return Write(path, func(w io.Writer) error {
		_, err := w.Write(contents)
		return err
	})
}

// RemoveLeftovers deletes the partial files that killed writers left in dir.
// The caller must be the only writer there.
func RemoveLeftovers(dir string) {
	names, _ := fs.Glob(os.DirFS(dir), ".*"+partialSuffix)
	for _, name := range names {
		_ = os.Remove(filepath.Join(dir, name))
	}
}

func writeAndSync(path string, fill func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(file, 1<<16)
	if err = fill(buffered); err == nil {
		err = buffered.Flush()
	}
	if err == nil {
		err = file.Sync()
	}
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	return err
}
