// Package tensorfile stores policies and checkpoints: float32 safetensors files
// with a format version and a checksum in their metadata.
package tensorfile

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"

	"github.com/nlpodyssey/safetensors"

	"sactrain/internal/atomicfile"
)

// Version is the format that this release writes. It reads that and every earlier one.
const Version = 1

const (
	versionKey  = "sactrain_format"
	checksumKey = "sha256"
)

// ErrDamaged marks a file that is not as it was written.
var ErrDamaged = errors.New("is damaged, or is not a sactrain policy or checkpoint")

// Tensor is an array in row-major order.
type Tensor struct {
	Shape []int
	Data  []float32
}

// File is the contents of one file.
type File struct {
	Metadata map[string]string
	Tensors  map[string]Tensor
}

// New returns an empty file.
func New() File { return File{map[string]string{}, map[string]Tensor{}} }

// Write stores f atomically. Equal contents give equal bytes.
func (f File) Write(path string) error {
	views := map[string]safetensors.TensorView{}
	for name, t := range f.Tensors {
		shape := make([]uint64, len(t.Shape))
		for i, size := range t.Shape {
			shape[i] = uint64(size)
		}
		data, err := binary.Append(nil, binary.LittleEndian, t.Data)
		if err != nil {
			return err
		}
		if views[name], err = safetensors.NewTensorView(safetensors.F32, shape, data); err != nil {
			return err
		}
	}
	metadata := maps.Clone(f.Metadata)
	metadata[versionKey] = strconv.Itoa(Version)
	metadata[checksumKey] = checksum(metadata, views)
	return atomicfile.Write(path, func(w io.Writer) error { return safetensors.SerializeToWriter(views, metadata, w) })
}

// Read loads a file and verifies its checksum.
func Read(path string) (File, error) {
	contents, err := os.ReadFile(path)
	if err != nil {
		return File{}, err
	}
	metadata, views, err := parse(contents)
	if err != nil {
		return File{}, fmt.Errorf("%s %w (%w). Use another copy or an earlier checkpoint", path, ErrDamaged, err)
	}
	if version, err := strconv.Atoi(metadata[versionKey]); err != nil || version > Version {
		return File{}, fmt.Errorf("%s has format version %s, and this release reads up to %d. Upgrade sactrain",
			path, metadata[versionKey], Version)
	}
	delete(metadata, versionKey)
	delete(metadata, checksumKey)
	f := File{metadata, map[string]Tensor{}}
	for name, view := range views {
		t := Tensor{Data: make([]float32, view.DataLen()/4)}
		for _, size := range view.Shape() {
			t.Shape = append(t.Shape, int(size))
		}
		if _, err := binary.Decode(view.Data(), binary.LittleEndian, t.Data); err != nil {
			return File{}, err
		}
		f.Tensors[name] = t
	}
	return f, nil
}

func parse(contents []byte) (metadata map[string]string, views map[string]safetensors.TensorView, err error) {
	defer func() {
		if recover() != nil { // the library trusts parts of the header
			err = errors.New("its header is malformed")
		}
	}()
	_, header, err := safetensors.ReadMetadata(contents)
	if err != nil {
		return nil, nil, err
	}
	tensors, err := safetensors.Deserialize(contents)
	if err != nil {
		return nil, nil, err
	}
	metadata, views = header.Metadata(), map[string]safetensors.TensorView{}
	for _, t := range tensors.Tensors() {
		if t.TensorView.DType() != safetensors.F32 {
			return nil, nil, fmt.Errorf("%s is not float32", t.Name)
		}
		views[t.Name] = t.TensorView
	}
	if metadata[checksumKey] != checksum(metadata, views) {
		return nil, nil, errors.New("its checksum does not match")
	}
	return metadata, views, nil
}

// checksum covers the other metadata and every tensor's name, shape and values, in name order.
func checksum(metadata map[string]string, views map[string]safetensors.TensorView) string {
	sum := sha256.New()
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		if key != checksumKey {
			fmt.Fprintf(sum, "%s\x00%s\x00", key, metadata[key])
		}
	}
	for _, name := range slices.Sorted(maps.Keys(views)) {
		fmt.Fprintf(sum, "%s\x00%v\x00", name, views[name].Shape())
		sum.Write(views[name].Data())
	}
	return hex.EncodeToString(sum.Sum(nil))
}
