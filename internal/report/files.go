package report

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"sactrain/internal/astext"
	"sactrain/internal/atomicfile"
	"sactrain/internal/stats"
	"sactrain/internal/sweep"
)

// PageFile is the name of the HTML page in a run's or a sweep's folder.
const PageFile = "report.html"

// Write stores the summary in dir, in every format.
func (s *Summary) Write(dir string) error {
	page, pageErr := s.page()
	whole, jsonErr := json.MarshalIndent(s, "", "  ")
	err := errors.Join(pageErr, jsonErr)
	for name, contents := range map[string]string{
		PageFile: page, "report.json": string(whole) + "\n", "report.md": s.Markdown(), "report.csv": s.CSV(), "trials.csv": s.trialsCSV(),
	} {
		if err == nil {
			err = atomicfile.WriteBytes(filepath.Join(dir, name), []byte(contents))
		}
	}
	return err
}

var unfitForFileName = regexp.MustCompile(`[^\pL\pN_]+`)

// WritePlots stores each plot of the page in dir, as DATASET-NAME.svg.
func (s *Summary) WritePlots(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	taken := map[string]bool{}
	for _, section := range s.sections() {
		for _, c := range append(section.Charts, section.More...) {
			name := strings.ToLower(strings.Trim(unfitForFileName.ReplaceAllString(section.Name+"-"+c.key, "-"), "-"))
			for taken[name] {
				name += "_"
			}
			taken[name] = true
			if err := atomicfile.WriteBytes(filepath.Join(dir, name+".svg"), []byte(c.standalone(section.Name))); err != nil {
				return err
			}
		}
	}
	return nil
}

// CSV has a line for each row and kind of score.
func (s *Summary) CSV() string {
	header := []string{"score", "dataset", "variant", "mean", "mean_low", "mean_high", "iqm", "iqm_low", "iqm_high",
		"difference", "difference_low", "difference_high", "pairs", "finished", "diverged", "failed", "stale", "unfinished", "data_fingerprint"}
	if s.Times {
		header = append(header, "seconds")
	}
	lines, measures := [][]string{header}, s.Measures
	if len(measures) == 0 {
		measures = []Measure{{}}
	}
	for _, m := range measures {
		for _, row := range s.Rows {
			line := append([]string{m.Key, astext.CSV(cmp.Or(row.Dataset, allDatasets)), astext.CSV(row.Variant)}, row.Scores[m.Key].cells()...)
			for _, status := range append([]sweep.Status{sweep.Finished}, troubles...) {
				line = append(line, strconv.Itoa(row.Runs[status]))
			}
			if line = append(line, row.Fingerprint); s.Times {
				line = append(line, row.secondsText())
			}
			lines = append(lines, line)
		}
	}
	return csvText(lines)
}

func (s *Score) cells() []string {
	if s == nil {
		return make([]string, 10)
	}
	var cells []string
	for _, e := range []*stats.Estimate{&s.Mean, &s.IQM, s.Difference} {
		three := make([]string, 3)
		if e != nil {
			if three[0] = fmt.Sprint(e.Value); e.Low != nil {
				three[1], three[2] = fmt.Sprint(*e.Low), fmt.Sprint(*e.High)
			}
		}
		cells = append(cells, three...)
	}
	return append(cells, strconv.Itoa(s.Pairs))
}

// trialTable lists every trial, with its text passed through guard and its numbers in the given format.
func (s *Summary) trialTable(guard func(string) string, format string) table {
	t := table{Header: []string{"dataset", "variant", "seed", "status"}}
	for _, m := range s.Measures {
		t.Header = append(t.Header, m.Key)
	}
	t.Header = append(t.Header, "seconds", "updates_per_second", "run")
	for _, trial := range s.Trials {
		line := []string{guard(trial.Dataset), guard(trial.Variant), strconv.Itoa(trial.Seed), string(trial.Status)}
		add := func(value float64, ok bool) {
			if line = append(line, ""); ok {
				line[len(line)-1] = fmt.Sprintf(format, value)
			}
		}
		for _, m := range s.Measures {
			value, ok := trial.Scores[m.Key]
			add(value, ok)
		}
		add(trial.Seconds, trial.Status == sweep.Finished)
		add(trial.UpdatesPerSecond, trial.Status == sweep.Finished)
		t.Rows = append(t.Rows, append(line, guard(string(trial.Run))))
	}
	return t
}

func (s *Summary) trialsCSV() string {
	t := s.trialTable(astext.CSV, "%v")
	return csvText(append([][]string{t.Header}, t.Rows...))
}

func csvText(lines [][]string) string {
	var text strings.Builder
	_ = csv.NewWriter(&text).WriteAll(lines) // A strings.Builder cannot fail.
	return text.String()
}
