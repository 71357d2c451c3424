package format

import (
	"archive/zip"
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	"codeberg.org/sbinet/npyio/npy"

	"sactrain/datasets/internal/memory"
	"sactrain/datasets/internal/table"
)

func openNPZ(data []byte, arena *memory.Arena) (Arrays, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, table.Damaged(err)
	}
	arrays := Arrays{}
	for _, entry := range archive.File {
		if name, isArray := strings.CutSuffix(entry.Name, ".npy"); isArray {
			if arrays[name], err = openNPY(entry, arena); err != nil {
				return nil, table.Damaged(err)
			}
		}
	}
	if len(arrays) == 0 {
		return nil, errors.New("this is a ZIP file or a workbook with no NumPy arrays in it. Unpack it, or save the sheet as CSV")
	}
	return arrays, nil
}

// readNPYHeader leaves the stream at the first value.
func readNPYHeader(entry *zip.File) (npy.Header, io.Reader, error) {
	source, err := entry.Open()
	if err != nil {
		return npy.Header{}, nil, err
	}
	stream := bufio.NewReader(source)
	if start, _ := stream.Peek(12); len(start) == 12 && start[6] > 1 && binary.LittleEndian.Uint32(start[8:]) > table.MaxLine {
		return npy.Header{}, nil, npy.ErrInvalidNumPyFormat
	}
	reader, err := npy.NewReader(stream)
	if err != nil {
		return npy.Header{}, nil, err
	}
	return reader.Header, stream, nil
}

func openNPY(entry *zip.File, arena *memory.Arena) (Array, error) {
	header, _, err := readNPYHeader(entry)
	if err != nil {
		return Array{}, err
	}
	array := Array{Shape: header.Descr.Shape, dtype: strings.Trim(header.Descr.Type, "'")}
	if len(array.dtype) < 2 || slices.ContainsFunc(array.Shape, func(size int) bool { return size < 0 }) {
		return Array{}, npy.ErrInvalidNumPyFormat
	}
	rowSize := array.width() * array.itemSize()
	if float64(array.Rows())*float64(rowSize) > float64(entry.UncompressedSize64) {
		return Array{}, io.ErrUnexpectedEOF
	}
	// Reading an entry to its end also verifies its checksum.
	contents := sync.OnceValues(func() ([]byte, error) {
		_, stream, err := readNPYHeader(entry)
		if err != nil {
			return nil, table.Damaged(err)
		}
		return arena.Keep(damageReader{stream})
	})
	array.read = func(from, to int) ([]byte, error) {
		data, err := contents()
		switch {
		case err != nil:
			return nil, err
		case header.Descr.Fortran:
			return array.fortranRows(data, from, to), nil
		}
		return bytes.Clone(data[from*rowSize : to*rowSize : len(data)]), nil
	}
	return array, nil
}

// fortranRows gathers rows from data in which the first axis varies fastest.
func (a Array) fortranRows(data []byte, from, to int) []byte {
	width, size := a.width(), a.itemSize()
	rows := make([]byte, (to-from)*width*size)
	for place := range width {
		column, rest := 0, place
		for _, length := range slices.Backward(a.rowShape()) {
			column, rest = column*length+rest%length, rest/length
		}
		for row := from; row < to; row++ {
			copy(rows[((row-from)*width+place)*size:][:size], data[(column*a.Rows()+row)*size:])
		}
	}
	return rows
}
