package format

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	flatbuffers "github.com/google/flatbuffers/go"

	"sactrain/datasets/internal/table"
)

// Arrow's reader allocates whatever lengths a file states, and running out of memory cannot be
// recovered from. This file checks those lengths first.

// maxExpansion is the most that Zstandard, the stronger of Arrow's codecs, can compress.
const maxExpansion = 1 << 15

// Offsets of members in the vtables of Arrow's File.fbs, Message.fbs and Schema.fbs.
const (
	footerSchema   = 6
	messageHeader  = 8
	rootMetadata   = 12
	schemaFields   = 6
	schemaMetadata = 8
	fieldChildren  = 14
	fieldMetadata  = 16
)

const continuation = "\xff\xff\xff\xff"

func checkArrowFraming(data []byte) error {
	var description []byte
	slot := flatbuffers.VOffsetT(messageHeader)
	switch {
	case bytes.HasPrefix(data, ipc.Magic) && bytes.HasSuffix(data[1:], ipc.Magic):
		end := len(data) - len(ipc.Magic) - 4
		description, slot = data[end-int(binary.LittleEndian.Uint32(data[end:])):end], footerSchema
	// Without its end marker, a stream cut between batches would load short.
	case bytes.HasPrefix(data, []byte(continuation)) && bytes.HasSuffix(data, []byte(continuation+"\x00\x00\x00\x00")):
		description = data[8:][:binary.LittleEndian.Uint32(data[4:])]
	default:
		return table.Damaged("it does not start and end as Arrow data does")
	}
	root := flatbuffers.Table{Bytes: description, Pos: flatbuffers.GetUOffsetT(description)}
	var schema flatbuffers.Table
	root.Union(&schema, flatbuffers.UOffsetT(root.Offset(slot)))
	budget := len(description)
	if _, err := vectorLength(root, rootMetadata, &budget); err != nil {
		return err
	}
	return checkFields(schema, schemaFields, schemaMetadata, 0, &budget)
}

func checkFields(parent flatbuffers.Table, children, metadata flatbuffers.VOffsetT, depth int, budget *int) error {
	if depth > table.MaxDepth {
		return errors.New("a column " + tooDeep)
	}
	if _, err := vectorLength(parent, metadata, budget); err != nil {
		return err
	}
	count, err := vectorLength(parent, children, budget)
	for i := 0; i < count && err == nil; i++ {
		entry := parent.Vector(flatbuffers.UOffsetT(parent.Offset(children))) + flatbuffers.UOffsetT(4*i)
		child := flatbuffers.Table{Bytes: parent.Bytes, Pos: parent.Indirect(entry)}
		err = checkFields(child, fieldChildren, fieldMetadata, depth+1, budget)
	}
	return err
}

// vectorLength charges a vector to a budget of bytes, which the entries of a sound schema cannot exceed.
func vectorLength(parent flatbuffers.Table, slot flatbuffers.VOffsetT, budget *int) (int, error) {
	offset := parent.Offset(slot)
	if offset == 0 {
		return 0, nil
	}
	count := parent.VectorLen(flatbuffers.UOffsetT(offset))
	if *budget -= 4 * count; *budget < 0 {
		return 0, table.Damaged("its schema lists more entries than it holds")
	}
	return count, nil
}

// boundedAllocator panics, which Arrow's reader turns into an error, when asked for more than a file can hold.
type boundedAllocator struct{ limit int }

func (a boundedAllocator) Allocate(size int) []byte {
	const largestBuffer = 4 << 30
	if size > min(a.limit, largestBuffer) {
		panic("a buffer claims to be larger than the file allows, or than 4 GB")
	}
	return make([]byte, size)
}

func (a boundedAllocator) Reallocate(size int, old []byte) []byte {
	buffer := a.Allocate(size)
	copy(buffer, old)
	return buffer
}

func (boundedAllocator) Free([]byte) {}
