package format

import (
	"bytes"
	"cmp"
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
	footerSchema, footerDictionaries, footerBatches = 6, 8, 10
	messageKind, messageHeader, messageBodyLength   = 6, 8, 10
	rootMetadata                                    = 12
	schemaFields, schemaMetadata                    = 6, 8
	fieldType, fieldDictionary                      = 8, 12
	fieldChildren, fieldMetadata                    = 14, 16
	dictionaryID, dictionaryData                    = 4, 6
	batchLength, batchNodes, batchVariadicCounts    = 4, 6, 12
)

// Kinds of message.
const (
	schemaMessage = iota + 1
	dictionaryMessage
	batchMessage
)

const (
	continuation = "\xff\xff\xff\xff"
	endOfStream  = continuation + "\x00\x00\x00\x00"
	blockSize    = 24
)

// The types whose number of buffers each batch states.
const binaryView, stringView = 23, 24

// viewCounts counts a schema's view columns. Arrow reads a count of buffers for each, however few a batch lists.
type viewCounts map[holder]int

// holder says which batches hold a column: those of a dictionary or, if it is zero, those of the rows.
type holder struct {
	dictionary bool
	id         int64
}

func dictionaryOf(id int64) holder { return holder{true, id} }

// countArrowRows checks every message's description, and decodes no data.
func countArrowRows(data []byte) (rows int, err error) {
	views := viewCounts{}
	switch {
	case bytes.HasPrefix(data, ipc.Magic) && bytes.HasSuffix(data[1:], ipc.Magic):
		return views.countFileRows(data)
	// Without its end marker, a stream cut between batches would load short.
	case !bytes.HasPrefix(data, []byte(continuation)) || !bytes.HasSuffix(data, []byte(endOfStream)):
		return 0, table.Damaged("it does not start and end as Arrow data does")
	}
	for len(data) > len(endOfStream) && err == nil {
		var count int
		count, data, err = views.checkMessage(data)
		rows += count
	}
	return rows, err
}

func (views viewCounts) countFileRows(data []byte) (rows int, err error) {
	end := len(data) - len(ipc.Magic) - 4
	footer := rootOf(data[end-int(binary.LittleEndian.Uint32(data[end:])) : end])
	budget := len(footer.Bytes)
	if _, err := vectorLength(footer, rootMetadata, &budget); err != nil {
		return 0, err
	}
	err = views.checkFields(member(footer, footerSchema), schemaFields, schemaMetadata, holder{}, 0, &budget)
	for _, slot := range []flatbuffers.VOffsetT{footerDictionaries, footerBatches} {
		blocks, lengthErr := vectorLength(footer, slot, &budget)
		err = cmp.Or(err, lengthErr)
		for i := 0; i < blocks && err == nil; i++ {
			var count int
			count, _, err = views.checkMessage(data[footer.GetInt64(entry(footer, slot, blockSize*i)):])
			rows += count
		}
	}
	return rows, err
}

// checkMessage returns the rows in the first message of data, and the bytes after it.
func (views viewCounts) checkMessage(data []byte) (rows int, rest []byte, err error) {
	data = bytes.TrimPrefix(data, []byte(continuation))
	size := 4 + int(binary.LittleEndian.Uint32(data))
	if size == 4 {
		return 0, nil, table.Damaged("data follows its end marker")
	}
	message := rootOf(data[4:size])
	rest = data[size:][message.GetInt64Slot(messageBodyLength, 0):]
	if _, err := vectorLength(message, rootMetadata, &size); err != nil {
		return 0, nil, err
	}
	switch header := member(message, messageHeader); message.GetByteSlot(messageKind, 0) {
	case schemaMessage:
		err = views.checkFields(header, schemaFields, schemaMetadata, holder{}, 0, &size)
	case dictionaryMessage:
		_, err = checkBatch(member(header, dictionaryData), views[dictionaryOf(header.GetInt64Slot(dictionaryID, 0))])
	case batchMessage:
		rows, err = checkBatch(header, views[holder{}])
	}
	return rows, rest, err
}

func checkBatch(batch flatbuffers.Table, views int) (rows int, err error) {
	budget, length := len(batch.Bytes), batch.GetInt64Slot(batchLength, 0)
	if length < 0 || length > table.MaxRows || length != batch.GetInt64(entry(batch, batchNodes, 0)) {
		return 0, table.Damaged("a batch and its first column differ in length")
	}
	counts, err := vectorLength(batch, batchVariadicCounts, &budget)
	if err == nil && counts < views && batch.Offset(batchVariadicCounts) != 0 {
		return 0, table.Damaged("a batch leaves out a column's buffers")
	}
	for i := range counts {
		if batch.GetUint64(entry(batch, batchVariadicCounts, 8*i)) > uint64(len(batch.Bytes)) {
			return 0, table.Damaged("a batch lists more buffers than it holds")
		}
	}
	return int(length), err
}

func rootOf(description []byte) flatbuffers.Table {
	return flatbuffers.Table{Bytes: description, Pos: flatbuffers.GetUOffsetT(description)}
}

func member(parent flatbuffers.Table, slot flatbuffers.VOffsetT) (child flatbuffers.Table) {
	parent.Union(&child, flatbuffers.UOffsetT(parent.Offset(slot)))
	return child
}

// entry is the position some bytes into a vector.
func entry(parent flatbuffers.Table, slot flatbuffers.VOffsetT, offset int) flatbuffers.UOffsetT {
	return parent.Vector(flatbuffers.UOffsetT(parent.Offset(slot))) + flatbuffers.UOffsetT(offset)
}

func (views viewCounts) checkFields(parent flatbuffers.Table, children, metadata flatbuffers.VOffsetT, in holder, depth int, budget *int) error {
	if depth > table.MaxDepth {
		return errors.New("a column " + tooDeep)
	}
	if _, err := vectorLength(parent, metadata, budget); err != nil {
		return err
	}
	count, err := vectorLength(parent, children, budget)
	for i := 0; i < count && err == nil; i++ {
		child := flatbuffers.Table{Bytes: parent.Bytes, Pos: parent.Indirect(entry(parent, children, 4*i))}
		in := in
		if child.Offset(fieldDictionary) != 0 {
			encoding := member(child, fieldDictionary)
			in = dictionaryOf(encoding.GetInt64Slot(dictionaryID, 0))
			delete(views, in) // another column may share it
		}
		if kind := child.GetByteSlot(fieldType, 0); kind == binaryView || kind == stringView {
			views[in]++
		}
		err = views.checkFields(child, fieldChildren, fieldMetadata, in, depth+1, budget)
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
