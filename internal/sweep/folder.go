package sweep

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sactrain/internal/atomicfile"
	"sactrain/internal/fault"
	"sactrain/internal/run"
)

// Folder is the directory of a sweep.
type Folder string

// The contents of a sweep folder.
const (
	planFile    = "sweep.json"
	trialsDir   = "trials"
	sourcesDir  = "data"
	failuresDir = "failures"
	locksDir    = ".locks"
	slurmDir    = "slurm"
)

// formatVersion covers the plan and every other file of the folder.
const formatVersion = 1

// Path joins names to the folder.
func (f Folder) Path(names ...string) string {
	return filepath.Join(append([]string{string(f)}, names...)...)
}

// Adopt makes plan the one that the folder reports on. Trials of earlier plans stay, for any later plan that has them too.
func (f Folder) Adopt(plan *Plan) error {
	// The listing comes first: another worker writes its plan before anything else.
	entries, _ := os.ReadDir(string(f))
	_, err := f.Plan()
	if errors.Is(err, fs.ErrNotExist) {
		for _, entry := range entries {
			if !strings.HasPrefix(entry.Name(), ".") {
				return fault.Inputf("%s holds %s and is not a sweep. Choose a new or empty folder for --out", f, entry.Name())
			}
		}
	} else if err != nil {
		return err
	}
	if err := writeJSON(f.Path(planFile), plan); err != nil {
		return fault.Inputf("%w. Choose another --out", err)
	}
	return nil
}

// Plan reads the plan that was last run or submitted.
func (f Folder) Plan() (*Plan, error) { return ReadPlan(f.Path(planFile)) }

// ReadPlan reads a stored plan.
func ReadPlan(path string) (*Plan, error) {
	contents, err := os.ReadFile(path)
	if err != nil {
		return nil, fault.Inputf("%w. Give a folder that sweep run or sweep submit can use as --out", err)
	}
	var plan Plan
	if err := json.Unmarshal(contents, &plan); err != nil || len(plan.Cells) == 0 {
		return nil, fault.Inputf("%s is not a sweep's plan, or is damaged. Restore it from a copy, or choose another folder", path)
	}
	if plan.Version > formatVersion {
		return nil, fault.Inputf("%s has format version %d, and this release reads up to %d. Upgrade sactrain", path, plan.Version, formatVersion)
	}
	return &plan, nil
}

// sourceRecord is what a cell's data held when it was last read.
type sourceRecord struct {
	Fingerprint string `json:"fingerprint"`
	// Earlier lists the fingerprints that it had before.
	Earlier []string `json:"earlier,omitempty"`
	Error   string   `json:"error,omitempty"`
}

func (f Folder) source(key string) sourceRecord {
	return readNote[sourceRecord](f.Path(sourcesDir, key+".json"))
}

// recordSource keeps the last known fingerprint when the data cannot be read, and so its finished trials.
func (f Folder) recordSource(key, fingerprint string, loadErr error) error {
	record := f.source(key)
	if record.Error = ""; loadErr != nil {
		record.Error = loadErr.Error()
	} else if record.Fingerprint != fingerprint {
		if record.Fingerprint != "" {
			record.Earlier = append(record.Earlier, record.Fingerprint)
		}
		record.Fingerprint = fingerprint
	}
	return writeJSON(f.Path(sourcesDir, key+".json"), record)
}

// Status says how far a trial has come.
type Status string

// The statuses. A stale trial was started on data that has since changed.
const (
	Finished   Status = "finished"
	Diverged   Status = "diverged"
	Failed     Status = "failed"
	Stale      Status = "stale"
	Unfinished Status = "unfinished"
)

// Outcome is the state of a trial on its data as last read.
type Outcome struct {
	Status Status `json:"status"`
	// Message says what went wrong.
	Message     string `json:"message,omitempty"`
	Fingerprint string `json:"data_fingerprint,omitempty"`
	// Run is empty for a trial that has not begun.
	Run    run.Folder `json:"run,omitempty"`
	Result run.Result `json:"-"`
	// Best is nil for a trial with no environment.
	Best *Hindsight `json:"best_checkpoint,omitempty"`
	// Offline is nil for a trial that was not scored offline.
	Offline *OfflineChoice `json:"offline_checkpoint,omitempty"`
}

// Outcomes looks up a cell's trials, all on one fingerprint.
func (f Folder) Outcomes(cell *Cell) []Outcome {
	source, outcomes := f.source(cell.Source), make([]Outcome, len(cell.Trials))
	for i, trial := range cell.Trials {
		outcomes[i] = f.outcome(trial, source)
	}
	return outcomes
}

func (f Folder) outcome(trial Trial, source sourceRecord) Outcome {
	outcome := f.outcomeOn(trial, source.Fingerprint)
	if outcome.Status != Unfinished {
		return outcome
	}
	if source.Error != "" {
		outcome.Status, outcome.Message = Failed, source.Error
	} else if outcome.Run == "" && slices.ContainsFunc(source.Earlier, func(old string) bool { return f.outcomeOn(trial, old).Run != "" }) {
		outcome.Status, outcome.Message = Stale, "the data has changed since it ran. Run the sweep again"
	}
	return outcome
}

func (f Folder) outcomeOn(trial Trial, fingerprint string) Outcome {
	name := runName(trial, fingerprint)
	outcome := readNote[Outcome](f.failurePath(name))
	if outcome.Fingerprint = fingerprint; outcome.Status == "" {
		outcome.Status = Unfinished
	}
	folder := f.run(name)
	record, err := folder.Record()
	if err != nil {
		return outcome
	}
	if record.Fingerprint != fingerprint {
		return Outcome{Status: Stale, Message: string(folder) + " was trained on other data. Remove it and run the sweep again", Fingerprint: fingerprint}
	}
	outcome.Run = folder
	best := readNote[*Hindsight](hindsightPath(folder))
	if result, err := folder.Result(); err == nil && (result.Score == nil || best != nil) {
		outcome.Status, outcome.Message, outcome.Result, outcome.Best = Finished, "", result, best
		outcome.Offline = readNote[*OfflineChoice](offlinePath(folder))
	}
	return outcome
}

func runName(trial Trial, fingerprint string) string {
	return trial.Key + "-" + fingerprint[:min(keyLength, len(fingerprint))]
}

func (f Folder) run(name string) run.Folder { return run.Folder(f.Path(trialsDir, name)) }

func (f Folder) failurePath(name string) string { return f.Path(failuresDir, name+".json") }

// readNote gives the zero value for a file that is absent or damaged, since running the sweep writes it again.
func readNote[T any](path string) (note T) {
	contents, _ := os.ReadFile(path)
	_ = json.Unmarshal(contents, &note)
	return note
}

func writeJSON(path string, value any) error {
	contents, err := json.MarshalIndent(value, "", "  ")
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o777)
	}
	if err != nil {
		return err
	}
	return atomicfile.WriteBytes(path, append(contents, '\n'))
}
