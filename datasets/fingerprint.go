package datasets

import (
	"bufio"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"

	"github.com/apache/arrow-go/v18/arrow"
)

// Fingerprint is a SHA-256, in hex, of the names, the bounds, and the episodes with their rows.
// Where the data came from, and rows outside the episodes, do not enter it.
//
// Run folders store it, so the bytes hashed must never change. Counts and flags are
// little-endian uint64; values are as in memory, which is little-endian on every supported system.
func (d *Dataset) Fingerprint() string {
	digest := sha256.New()
	out := hashStream{bufio.NewWriter(digest)}
	out.text("sactrain dataset 1")
	for _, names := range [][]string{d.ObservationNames, d.ActionNames} {
		out.count(len(names))
		for _, name := range names {
			out.text(name)
		}
	}
	out.bytes(arrow.GetBytes(d.ActionLow))
	out.bytes(arrow.GetBytes(d.ActionHigh))
	out.flag(d.NextObservations != nil)
	out.flag(d.Times != nil)
	for _, e := range d.Episodes {
		out.count(e.Steps)
		out.flag(e.Terminal)
		out.flag(e.Midway)
		out.bytes(episodeBytes(d.Observations, e, d.ObservationSize()))
		out.bytes(episodeBytes(d.Actions, e, d.ActionSize()))
		out.bytes(episodeBytes(d.Rewards, e, 1))
		out.bytes(episodeBytes(d.NextObservations, e, d.ObservationSize()))
		out.bytes(episodeBytes(d.Times, e, 1)) // They decide what a split by time trains on.
	}
	_ = out.buffer.Flush()
	return hex.EncodeToString(digest.Sum(nil))
}

func episodeBytes[T float32 | float64](column []T, e Episode, width int) []byte {
	if column == nil {
		return nil
	}
	return arrow.GetBytes(column[e.Start*width : (e.Start+e.Steps)*width])
}

// hashStream writes to a hash, which cannot fail.
type hashStream struct{ buffer *bufio.Writer }

func (h hashStream) bytes(b []byte) { _, _ = h.buffer.Write(b) }

func (h hashStream) count(n int) {
	h.bytes(binary.LittleEndian.AppendUint64(h.buffer.AvailableBuffer(), uint64(n)))
}

func (h hashStream) text(s string) {
	h.count(len(s))
	h.bytes([]byte(s))
}

func (h hashStream) flag(set bool) {
	if set {
		h.count(1)
	} else {
		h.count(0)
	}
}
