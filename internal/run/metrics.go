package run

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"

	"sactrain/agent"
	"sactrain/internal/atomicfile"
)

// Metrics is one line of a run's log: "step", "seconds", the mean of each of the
// agent's measures since the line before and, at a scored checkpoint, "mean_return".
type Metrics map[string]float64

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

// metricsLog averages an agent's measures and appends them to the run's log.
type metricsLog struct {
	file    *os.File
	sums    []float64
	updates int
	// earlierSeconds is the time that the run had taken before it was resumed.
	earlierSeconds float64
}

// openMetrics drops the lines after step, which a resumed run will write again.
func (f Folder) openMetrics(step int) (*metricsLog, error) {
	lines, err := f.Metrics()
	if err != nil {
		return nil, err
	}
	log, kept := &metricsLog{}, new(bytes.Buffer)
	for _, line := range lines {
		if int(line["step"]) <= step {
			log.earlierSeconds = line["seconds"]
			_ = json.NewEncoder(kept).Encode(line)
		}
	}
	if err := atomicfile.WriteBytes(f.path(metricsFile), kept.Bytes()); err != nil {
		return nil, err
	}
	log.file, err = os.OpenFile(f.path(metricsFile), os.O_WRONLY|os.O_APPEND, 0)
	return log, err
}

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

func (l *metricsLog) write(line Metrics) error { return json.NewEncoder(l.file).Encode(line) }

func (l *metricsLog) close() { _ = l.file.Close() }
