package run

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"time"

	"sactrain/agent"
	"sactrain/internal/atomicfile"
	"sactrain/internal/tensorboard"
)

// Metrics is one line of a run's log: "step", "seconds", the mean of each of the
// agent's measures since the line before and, at a scored checkpoint, "mean_return".
type Metrics map[string]float64

// Measures is the line without its step and time.
func (m Metrics) Measures() Metrics {
	measures := maps.Clone(m)
	delete(measures, "step")
	delete(measures, "seconds")
	return measures
}

// Metrics reads the run's log. It leaves out a line that a crash cut short.
func (f Folder) Metrics() ([]Metrics, error) {
	contents, err := os.ReadFile(f.path(metricsFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var lines []Metrics
	for text := range bytes.Lines(contents) {
		var line Metrics
		if json.Unmarshal(text, &line) == nil && line != nil {
			lines = append(lines, line)
		}
	}
	return lines, nil
}

// metricsLog averages an agent's measures and appends them to the run's log and to its TensorBoard events.
type metricsLog struct {
	file    *os.File
	events  *tensorboard.Writer
	sums    []float64
	updates int
	// earlierSeconds is the time that the run had taken before it was resumed.
	earlierSeconds float64
	// origin is when the run would have begun had it never paused.
	origin time.Time
}

// openMetrics drops the lines after the agent's step, which a resumed run will write again.
func (s *session) openMetrics(ctx context.Context) error {
	lines, err := s.Folder.Metrics()
	if err != nil {
		return err
	}
	step := s.agent.Step()
	lines = slices.DeleteFunc(lines, func(line Metrics) bool { return int(line["step"]) > step })
	s.log = &metricsLog{}
	if len(lines) > 0 {
		last := lines[len(lines)-1]
		s.log.earlierSeconds = last["seconds"]
		// A signal may have come between this checkpoint and its score.
		if _, scored := last["mean_return"]; !scored && int(last["step"]) == step && crossesMark(step, s.Config.Steps, s.Config.Checkpoints) {
			s.addScore(ctx, last)
		}
	}
	s.log.origin = s.start.Add(-duration(s.log.earlierSeconds))
	return s.log.rewrite(s.Folder, lines)
}

// rewrite starts both files again from lines, so that they agree whatever a crash left of either.
func (l *metricsLog) rewrite(f Folder, lines []Metrics) (err error) {
	if l.events, err = tensorboard.Create(string(f)); err != nil {
		return atomicfile.Explain(err)
	}
	kept := new(bytes.Buffer)
	for _, line := range lines {
		err = cmp.Or(err, l.writeTo(kept, line))
	}
	if err == nil {
		err = atomicfile.WriteBytes(f.path(metricsFile), kept.Bytes())
	}
	if err == nil {
		l.file, err = os.OpenFile(f.path(metricsFile), os.O_WRONLY|os.O_APPEND, 0)
	}
	if err != nil {
		l.close()
	}
	return err
}

func duration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }

func (l *metricsLog) add(a *agent.Agent) {
	i := 0
	for _, value := range a.Metrics() {
		if i == len(l.sums) {
			l.sums = append(l.sums, 0)
		}
		l.sums[i] += value
		i++
	}
	l.updates++
}

// take returns the means since it was last called.
func (l *metricsLog) take(a *agent.Agent, seconds float64) Metrics {
	line, i := Metrics{"step": float64(a.Step()), "seconds": l.earlierSeconds + seconds}, 0
	for name := range a.Metrics() {
		line[name] = l.sums[i] / float64(l.updates)
		i++
	}
	clear(l.sums)
	l.updates = 0
	return line
}

func (l *metricsLog) write(line Metrics) error { return l.writeTo(l.file, line) }

func (l *metricsLog) writeTo(log io.Writer, line Metrics) error {
	if err := json.NewEncoder(log).Encode(line); err != nil {
		return atomicfile.Explain(err)
	}
	return atomicfile.Explain(l.events.Scalars(l.origin.Add(duration(line["seconds"])), int(line["step"]), line.Measures()))
}

func (l *metricsLog) close() { _, _ = l.file.Close(), l.events.Close() }
