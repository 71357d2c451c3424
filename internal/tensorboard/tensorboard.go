// Package tensorboard writes scalars as the event files that TensorBoard reads.
package tensorboard

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"math"
	"math/bits"
	"os"
	"path/filepath"
	"slices"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

const filePrefix, fileSuffix = "events.out.tfevents.", ".sactrain"

// Field numbers, from TensorBoard's event.proto and summary.proto.
const (
	eventWallTime, eventStep, eventFileVersion, eventSummary, eventSessionLog = 1, 2, 3, 5, 7

	summaryValue          = 1
	valueTag, valueSimple = 1, 2
	sessionStatus         = 1
)

const statusStart = 1

// Writer appends to one event file.
type Writer struct{ file *os.File }

// Create replaces the events that earlier writers left in dir. The file has a new name and
// announces a start at step 0, so that a TensorBoard that is already running forgets them too.
func Create(dir string) (*Writer, error) {
	earlier, _ := fs.Glob(os.DirFS(dir), filePrefix+"*"+fileSuffix)
	for _, name := range earlier {
		_ = os.Remove(filepath.Join(dir, name)) // Windows refuses while TensorBoard has it open.
	}
	now := time.Now()
	file, err := os.Create(filepath.Join(dir, fmt.Sprint(filePrefix, now.UnixNano(), fileSuffix)))
	if err != nil {
		return nil, err
	}
	start := protowire.AppendVarint(protowire.AppendTag(nil, sessionStatus, protowire.VarintType), statusStart)
	header := append(record(now, 0, eventFileVersion, []byte("brain.Event:2")), record(now, 0, eventSessionLog, start)...)
	if _, err := file.Write(header); err != nil {
		_ = file.Close()
		return nil, err
	}
	return &Writer{file}, nil
}

// Scalars writes the values of one step. Nothing is buffered, so a killed process loses none.
func (w *Writer) Scalars(at time.Time, step int, values map[string]float64) error {
	var summary []byte
	for _, tag := range slices.Sorted(maps.Keys(values)) {
		value := protowire.AppendTag(appendBytes(nil, valueTag, []byte(tag)), valueSimple, protowire.Fixed32Type)
		summary = appendBytes(summary, summaryValue, protowire.AppendFixed32(value, math.Float32bits(float32(values[tag]))))
	}
	_, err := w.file.Write(record(at, step, eventSummary, summary))
	return err
}

// Close ends the file.
func (w *Writer) Close() error { return w.file.Close() }

// record frames an event as a TFRecord: its length and its bytes, each with a checksum.
func record(at time.Time, step int, field protowire.Number, contents []byte) []byte {
	event := protowire.AppendTag(nil, eventWallTime, protowire.Fixed64Type)
	event = protowire.AppendFixed64(event, math.Float64bits(float64(at.UnixMicro())/1e6))
	event = protowire.AppendVarint(protowire.AppendTag(event, eventStep, protowire.VarintType), uint64(step))
	event = appendBytes(event, field, contents)
	return append(withChecksum(binary.LittleEndian.AppendUint64(nil, uint64(len(event)))), withChecksum(event)...)
}

func withChecksum(data []byte) []byte {
	const mask = 0xa282ead8
	sum := crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli))
	return binary.LittleEndian.AppendUint32(data, bits.RotateLeft32(sum, -15)+mask)
}

func appendBytes(message []byte, field protowire.Number, contents []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(message, field, protowire.BytesType), contents)
}
