// Package predict turns observations in CSV into a policy's actions in CSV.
package predict

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strconv"

	"sactrain/internal/astext"
	"sactrain/internal/fault"
	"sactrain/policy"
)

// Options say how to act. The zero value gives deterministic actions, with no limit and no check of the range.
type Options struct {
	// Random, unless nil, has the actions sampled.
	Random *rand.Rand
	// MaxChange is as for Stream.LimitChange.
	MaxChange []float32
	// Outside says what to do at an observation beyond the training range: "note" the
	// first one on Notes, flag each in a last "column", or "stop".
	Outside string
	Notes   io.Writer
}

// Run writes a line of actions for each line of observations; name is what errors call
// the input. A blank line starts a new episode. Whatever has been computed is
// written before waiting for more input, so a controller can talk to it over pipes.
func Run(p *policy.Policy, options Options, name string, in io.Reader, out io.Writer) error {
	if options.Random != nil && !p.Stochastic() {
		return fault.Inputf("the policy is deterministic, so it has no distribution to draw from. Leave out --sample")
	}
	a := &answerer{Options: options, stream: p.NewStream(), spaces: p.Description().Spaces, out: bufio.NewWriterSize(out, 1<<16)}
	if err := a.stream.LimitChange(options.MaxChange...); err != nil {
		return fault.Inputf("--max-change: %w", err)
	}
	a.reader = newReader(name, flushingReader{in, a.out}, a.spaces.ObservationNames)
	err := a.answerAll()
	if flushErr := a.out.Flush(); flushErr != nil {
		return flushErr
	}
	return fault.Input(err)
}

type answerer struct {
	Options
	stream *policy.Stream
	spaces policy.Spaces
	reader *reader
	out    *bufio.Writer
	noted  bool
}

func (a *answerer) answerAll() error {
	action := make([]float32, len(a.spaces.ActionNames))
	for first := true; ; first = false {
		observation, newEpisode, err := a.reader.next()
		if first && a.reader.hasHeader {
			a.writeHeader()
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if newEpisode {
			a.stream.Reset()
		}
		if err := a.stream.Sample(a.Random, observation, action); err != nil {
			return a.reader.errorf("%w", err)
		}
		if err := a.checkRange(observation); err != nil {
			return err
		}
		if err := a.write(action); err != nil {
			return err
		}
	}
}

func (a *answerer) checkRange(observation []float32) error {
	j := a.stream.Outside()
	if j < 0 || a.Outside != "stop" && (a.Outside != "note" || a.noted) {
		return nil
	}
	place := a.reader.errorf("%q is %g, outside the training range of %g to %g",
		a.spaces.ObservationNames[j], observation[j], a.spaces.ObservationLow[j], a.spaces.ObservationHigh[j])
	if a.Outside == "stop" {
		return fmt.Errorf("%w. Check the input, or pass --outside note to act on it anyway", place)
	}
	a.noted = true
	fmt.Fprintf(a.Notes, "Note: %v, so the action is a guess. --outside column flags every such line.\n", place)
	return nil
}

func (a *answerer) write(action []float32) error {
	line := a.out.AvailableBuffer()
	for _, value := range action {
		line = append(strconv.AppendFloat(line, float64(value), 'g', -1, 32), ',')
	}
	if a.Outside == "column" {
		line = append(line, '0', ',')
		if a.stream.Outside() >= 0 {
			line[len(line)-2] = '1'
		}
	}
	line[len(line)-1] = '\n'
	_, err := a.out.Write(line)
	return err
}

func (a *answerer) writeHeader() {
	var cells []string
	for _, name := range a.spaces.ActionNames {
		cells = append(cells, astext.CSV(name))
	}
	if a.Outside == "column" {
		cells = append(cells, "outside")
	}
	w := csv.NewWriter(a.out)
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
