package run

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"sactrain/internal/fault"
	"sactrain/policy"
)

// Candidate is a policy to be scored.
type Candidate struct {
	// Path is the file that it was read from.
	Path   string
	Policy *policy.Policy
	// Folder is its run, and Step its place there. A policy file stands alone, and has neither.
	Folder Folder
	Step   int
}

// LoadCandidate is LoadPolicy, and also finds the run that a folder or a checkpoint belongs to.
func LoadCandidate(path string) (Candidate, error) {
	p, file, err := LoadPolicy(path)
	if err != nil {
		return Candidate{}, err
	}
	c, folder := Candidate{Path: file, Policy: p}, Folder(path)
	if file == path {
		folder = Folder(filepath.Join(filepath.Dir(path), ".."))
	}
	if !folder.has(recordFile) {
		return c, nil
	}
	saved := folder.Checkpoints()
	if at := slices.IndexFunc(saved, func(s Checkpoint) bool { return sameFile(s.Path, file) }); at >= 0 {
		c.Folder, c.Step = folder, saved[at].Step
	} else if file != path {
		c.Folder, c.Step = folder, folder.stepOf(p)
	}
	return c, nil
}

// stepOf finds the checkpoint that a final policy was copied from, or gives 0. A resumed run may have later ones.
func (f Folder) stepOf(final *policy.Policy) int {
	if result, err := f.Result(); err == nil {
		return result.Steps
	}
	for _, c := range slices.Backward(f.Checkpoints()) {
		if p, err := policy.Load(c.Path); err == nil && reflect.DeepEqual(p.Description(), final.Description()) {
			return c.Step
		}
	}
	return 0
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// Candidates loads every checkpoint of the run, oldest first.
func (f Folder) Candidates() ([]Candidate, error) {
	var candidates []Candidate
	for _, saved := range f.Checkpoints() {
		p, err := policy.Load(saved.Path)
		if err != nil {
			return nil, fault.Input(err)
		}
		candidates = append(candidates, Candidate{saved.Path, p, f, saved.Step})
	}
	if candidates == nil {
		return nil, fault.Inputf("%s holds no checkpoint. Give the folder that train made", f)
	}
	return candidates, nil
}
