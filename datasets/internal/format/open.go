// Package format opens files as tables or as named arrays. It knows nothing of what the columns mean.
package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"sactrain/datasets/internal/memory"
	"sactrain/datasets/internal/table"
)

// The formats, by the names that users see.
const (
	Parquet = "Parquet"
	Arrow   = "Arrow"
	CSV     = "CSV"
	JSON    = "JSON Lines"
	NPZ     = "NPZ"
	HDF5    = "HDF5"
)

const metadataKey = "sactrain"

var (
	extensions = map[string]string{
		".parquet": Parquet, ".parq": Parquet, ".pq": Parquet,
		".arrow": Arrow, ".arrows": Arrow, ".feather": Arrow, ".ipc": Arrow,
		".csv": CSV, ".tsv": CSV, ".jsonl": JSON, ".ndjson": JSON, ".json": JSON,
		".npz": NPZ, ".h5": HDF5, ".hdf5": HDF5, ".hdf": HDF5,
	}
	signatures = map[string]string{
		"PAR1\x15": Parquet, "ARROW1": Arrow, "\xff\xff\xff\xff": Arrow, "PK\x03\x04": NPZ, "\x89HDF": HDF5,
	}
	errEmpty = errors.New("the file is empty. Export it again, or leave it out")
)

// File is an open file. It has either a Table or Arrays.
type File struct {
	Path, Format string
	Table        table.Table
	Arrays       Arrays
	// Metadata is the description that sactrain stored in the file, if it wrote it.
	Metadata string
}

// Opener opens files, which stay readable until it and its arena are closed.
type Opener struct {
	Arena  *memory.Arena
	Python string
	// Notation, if Point or Comma, overrides what a CSV file's numbers suggest.
	Notation table.Notation
	// Expected reports whether a column name is one being looked for. It tells a header from a title.
	Expected func(name string) bool

	hdf5 hdf5Process
}

// ByExtension returns the format that a file's name suggests, or "".
func ByExtension(path string) string {
	return extensions[filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))]
}

// Open reads as much of a file as it takes to know its columns and its length.
func (o *Opener) Open(path string) (*File, error) {
	file := &File{Path: path}
	if err := table.Guard(func() error { return o.open(file) }); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return file, nil
}

// Close ends the helper process, if one was started.
func (o *Opener) Close() { o.hdf5.stop() }

func (o *Opener) open(file *File) error {
	data, err := o.contents(file.Path)
	if err != nil {
		return err
	}
	file.Format = ByExtension(file.Path)
	for signature, format := range signatures {
		if bytes.HasPrefix(data, []byte(signature)) {
			file.Format = format
		}
	}
	switch file.Format {
	case Parquet:
		file.Table, file.Metadata, err = openParquet(file.Path, data)
	case Arrow:
		file.Table, file.Metadata, err = openArrow(data)
	case NPZ:
		file.Arrays, err = openNPZ(data, o.Arena)
	case HDF5:
		file.Arrays, err = o.hdf5.open(o.Python, file.Path)
	default:
		err = o.openText(file, data)
	}
	return err
}

func (o *Opener) contents(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return o.Arena.Keep(file)
	case info.Size() == 0:
		return nil, errEmpty
	}
	return o.Arena.MapFile(file)
}

func (o *Opener) openText(file *File, data []byte) error {
	text, err := o.decode(data)
	switch start := strings.TrimLeft(text, " \t\r\n"); {
	case err != nil:
		return err
	case start == "":
		return errEmpty
	case strings.HasPrefix(start, "version https://git-lfs"):
		return errors.New("the file is only a Git LFS pointer. Run git lfs pull")
	case file.Format == JSON || start[0] == '{':
		file.Format = JSON
		file.Table, err = openJSON(text, o.Arena)
	default:
		file.Format = CSV
		file.Table, err = openCSV(text, o.Notation, o.Expected)
	}
	return err
}

// decode returns a file's text, without a copy if it is plain UTF-8.
func (o *Opener) decode(data []byte) (string, error) {
	var stream io.Reader
	switch {
	case bytes.HasPrefix(data, []byte("\x1f\x8b")):
		unzipped, err := gzip.NewReader(bytes.NewReader(data))
		if err != nil {
			return "", table.Damaged(err)
		}
		stream = damageReader{unzipped}
	case bytes.HasPrefix(data, []byte("\xff\xfe")), bytes.HasPrefix(data, []byte("\xfe\xff")):
		stream = bytes.NewReader(data)
	default:
		return strings.TrimPrefix(asString(data), "\ufeff"), nil
	}
	data, err := o.Arena.Keep(transform.NewReader(stream, unicode.BOMOverride(transform.Nop)))
	return asString(data), err
}

// damageReader reports a decompressor's failures as damage.
type damageReader struct{ io.Reader }

func (r damageReader) Read(buffer []byte) (int, error) {
	count, err := r.Reader.Read(buffer)
	if err != nil && !errors.Is(err, io.EOF) {
		err = table.Damaged(err)
	}
	return count, err
}
