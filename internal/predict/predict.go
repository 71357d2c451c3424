// Package predict turns observations in CSV into a policy's actions in CSV.
package predict

import (
	"bufio"
	"encoding/csv"
	"errors"
	"io"
	"strconv"

	"sactrain/internal/astext"
	"sactrain/internal/fault"
	"sactrain/policy"
)

// Run writes a line of actions for each line of observations; name is what errors call
// the input. A blank line starts a new episode. Whatever has been computed is
// written before waiting for more input, so a controller can talk to it over pipes.
func Run(stream *policy.Stream, spaces policy.Spaces, name string, in io.Reader, out io.Writer) error {
	buffered := bufio.NewWriterSize(out, 1<<16)
	err := answer(stream, spaces, newReader(name, flushingReader{in, buffered}, spaces.ObservationNames), buffered)
	if flushErr := buffered.Flush(); flushErr != nil {
		return flushErr
	}
	return fault.Input(err)
}

func answer(stream *policy.Stream, spaces policy.Spaces, r *reader, out *bufio.Writer) error {
	action := make([]float32, len(spaces.ActionNames))
	for first := true; ; first = false {
		observation, newEpisode, err := r.next()
		if first && r.hasHeader {
			writeHeader(out, spaces.ActionNames)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if newEpisode {
			stream.Reset()
		}
		if err := stream.Act(observation, action); err != nil {
			return r.errorf("%w", err)
		}
		line := out.AvailableBuffer()
		for _, a := range action {
			line = append(strconv.AppendFloat(line, float64(a), 'g', -1, 32), ',')
		}
		line[len(line)-1] = '\n'
		if _, err := out.Write(line); err != nil {
			return err
		}
	}
}

func writeHeader(out *bufio.Writer, names []string) {
	cells := make([]string, len(names))
	for i, name := range names {
		cells[i] = astext.CSV(name)
	}
	w := csv.NewWriter(out)
	_ = w.Write(cells) // out keeps the error for its Flush
	w.Flush()
}

type flushingReader struct {
	io.Reader
	out *bufio.Writer
}

func (f flushingReader) Read(p []byte) (int, error) {
	if err := f.out.Flush(); err != nil {
		return 0, err
	}
	return f.Reader.Read(p)
}
