package run

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"sactrain/datasets/audit"
	"sactrain/internal/atomicfile"
	"sactrain/internal/fault"
	"sactrain/internal/settings"
	"sactrain/policy"
)

// Folder is the directory of one run.
type Folder string

// The files of a run folder.
const (
	recordFile     = "run.json"
	configFile     = "config.toml"
	metricsFile    = "metrics.jsonl"
	resultFile     = "result.json"
	policyFile     = "policy.safetensors"
	lockFile       = ".lock"
	checkpointsDir = "checkpoints"
)

const folderVersion = 1

// Record is what a run was started on.
type Record struct {
	Version int      `json:"version"`
	Data    []string `json:"data"`
	// Fingerprint and Audit are those of all the data, before any split.
	Fingerprint string       `json:"data_fingerprint"`
	Audit       audit.Report `json:"audit"`
}

// ErrBusy marks a folder that another process is writing.
var ErrBusy = errors.New("is in use by another sactrain process")

func (f Folder) path(names ...string) string {
	return filepath.Join(append([]string{string(f)}, names...)...)
}

func (f Folder) has(name string) bool {
	_, err := os.Stat(f.path(name))
	return err == nil
}

// NewFolder makes and returns the first of parent/name-1, name-2, ... that does not exist.
func NewFolder(parent, name string) (Folder, error) {
	if err := os.MkdirAll(parent, 0o777); err != nil {
		return "", fault.Inputf("%w. Choose another place with --out", err)
	}
	for n := 1; ; n++ {
		path := filepath.Join(parent, fmt.Sprint(name, "-", n))
		if err := os.Mkdir(path, 0o777); err == nil {
			return Folder(path), nil
		} else if !errors.Is(err, fs.ErrExist) {
			return "", fault.Inputf("%w. Choose another place with --out", err)
		}
	}
}

// CheckUsable refuses a folder in which training would overwrite something.
func (f Folder) CheckUsable(resume bool) error {
	if f.has(recordFile) {
		if resume {
			return nil
		}
		return fault.Inputf("%s already holds a run. Add --resume to go on with it, or choose another --out", f)
	}
	entries, err := os.ReadDir(string(f))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fault.Inputf("%w. Choose another --out", err)
	}
	for _, entry := range entries {
		if entry.Name()[0] != '.' {
			return fault.Inputf("%s holds %s and is not a run. Choose a new or empty folder for --out", f, entry.Name())
		}
	}
	return nil
}

// lock creates the folder and keeps other processes out until unlock is called or this one dies.
func (f Folder) lock() (unlock func(), err error) {
	lock, locked := flock.New(f.path(lockFile), flock.SetPermissions(0o666)), false
	if err = os.MkdirAll(string(f), 0o777); err == nil {
		locked, err = lock.TryLock()
	}
	if err != nil {
		return nil, fault.Inputf("cannot write in %s: %w. Choose another --out", f, err)
	}
	if !locked {
		return nil, fault.Inputf("%s %w. Wait for it to end, or choose another --out", f, ErrBusy)
	}
	return func() { _ = lock.Unlock() }, nil
}

// Record reads what the run was started on.
func (f Folder) Record() (Record, error) {
	var record Record
	if err := f.readJSON(recordFile, &record); err != nil {
		return record, err
	}
	if record.Version > folderVersion {
		return record, fault.Inputf("%s has format version %d, and this release reads up to %d. Upgrade sactrain",
			f.path(recordFile), record.Version, folderVersion)
	}
	return record, nil
}

// Result reads the outcome of a finished run. For an unfinished one, the error is fs.ErrNotExist.
func (f Folder) Result() (Result, error) {
	var result Result
	err := f.readJSON(resultFile, &result)
	result.Run = string(f)
	return result, err
}

// Settings reads the run's config as assignments. A folder with none yet gives none.
func (f Folder) Settings() ([]settings.Assignment, error) {
	if !f.has(recordFile) || !f.has(configFile) {
		return nil, nil
	}
	table, err := settings.ReadTOML(f.path(configFile))
	return settings.FromTable(table, f.path(configFile)), fault.Input(err)
}

func (f Folder) readJSON(name string, into any) error {
	contents, err := os.ReadFile(f.path(name))
	if err != nil {
		return fault.Input(err)
	}
	if err := json.Unmarshal(contents, into); err != nil {
		return fault.Inputf("%s is damaged: %w. Restore it from a copy", f.path(name), err)
	}
	return nil
}

func (f Folder) writeJSON(name string, value any) error {
	contents, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.WriteBytes(f.path(name), append(contents, '\n'))
}

// LoadPolicy reads a policy file, a checkpoint or a run folder, and returns the file it
// read. A folder gives its final policy or, until there is one, its newest checkpoint.
func LoadPolicy(path string) (*policy.Policy, string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, "", fault.Inputf("%w. Give a run folder, a checkpoint or a policy file", err)
	}
	if f := Folder(path); info.IsDir() {
		path = f.path(policyFile)
		if checkpoints := f.Checkpoints(); !f.has(policyFile) {
			if len(checkpoints) == 0 {
				return nil, "", fault.Inputf("%s holds no %s and no checkpoint. Give the folder that train made", f, policyFile)
			}
			path = checkpoints[len(checkpoints)-1].Path
		}
	}
	p, err := policy.Load(path)
	return p, path, fault.Input(err)
}
