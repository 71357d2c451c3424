package run

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"

	"sactrain/datasets"
	"sactrain/internal/fault"
	"sactrain/internal/ope"
)

const (
	evaluationFile    = "evaluation.json"
	evaluationVersion = 1
)

// Evaluation is how a run's checkpoints were last judged on a log.
type Evaluation struct {
	Version     int      `json:"version"`
	Data        []string `json:"data"`
	Fingerprint string   `json:"data_fingerprint"`
	// Checkpoints are those judged so far, oldest first.
	Checkpoints []Judged `json:"checkpoints"`
}

// Judged is the offline estimate for the policy at one step.
type Judged struct {
	Step int `json:"step"`
	ope.Result
}

// Choice is the checkpoint that the estimates favour. There must be one.
func (e Evaluation) Choice() Judged {
	return slices.MinFunc(e.Checkpoints, func(a, b Judged) int { return cmp.Or(ope.Compare(a.Result, b.Result), b.Step-a.Step) })
}

// At finds the estimate for a step.
func (e Evaluation) At(step int) (Judged, bool) {
	if at := slices.IndexFunc(e.Checkpoints, func(j Judged) bool { return j.Step == step }); at >= 0 {
		return e.Checkpoints[at], true
	}
	return Judged{}, false
}

// Evaluation reads the stored estimates. A run that was never judged has no Checkpoints.
func (f Folder) Evaluation() (Evaluation, error) {
	var e Evaluation
	err := f.readJSON(evaluationFile, &e)
	if errors.Is(err, fs.ErrNotExist) {
		return e, nil
	}
	if e.Version > evaluationVersion {
		return Evaluation{}, fault.Inputf("%s has format version %d, and this release reads up to %d. Upgrade sactrain",
			f.path(evaluationFile), e.Version, evaluationVersion)
	}
	return e, err
}

// AddEvaluation stores an estimate beside those for the same data and discount, and in place of any others.
func (f Folder) AddEvaluation(paths []string, fingerprint string, judged Judged) error {
	e, err := f.Evaluation()
	if err != nil {
		return err
	}
	kept := slices.DeleteFunc(e.Checkpoints, func(j Judged) bool {
		return e.Fingerprint != fingerprint || j.Gamma != judged.Gamma || j.Step == judged.Step
	})
	kept = append(kept, judged)
	slices.SortFunc(kept, func(a, b Judged) int { return a.Step - b.Step })
	return f.writeJSON(evaluationFile, Evaluation{evaluationVersion, paths, fingerprint, kept})
}

// Config reads the run's settings.
func (f Folder) Config() (Config, error) {
	stored, err := f.Settings()
	if err != nil {
		return Config{}, err
	}
	return Resolve(stored)
}

// HeldOut is the part of data, which has the given fingerprint, that the run kept out of training.
// It is nil if the run kept none, or was trained on other data.
func (f Folder) HeldOut(data *datasets.Dataset, fingerprint string) (*datasets.Dataset, error) {
	record, err := f.Record()
	if err != nil || record.Fingerprint != fingerprint {
		return nil, err
	}
	config, err := f.Config()
	if err != nil {
		return nil, err
	}
	_, held, err := config.Split(data)
	return held, err
}
