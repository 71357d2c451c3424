package run

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"

	"sactrain/agent"
)

// Checkpoint is a saved state of a run.
type Checkpoint struct {
	Path string
	Step int
	// Recovery checkpoints are made by the clock or by a signal, and last until two newer ones exist.
	Recovery bool
}

var checkpointName = regexp.MustCompile(`^(step|recovery)-(\d+)\.safetensors$`)

// Checkpoints lists the run's checkpoints, oldest first.
func (f Folder) Checkpoints() []Checkpoint {
	var checkpoints []Checkpoint
	entries, _ := os.ReadDir(f.path(checkpointsDir))
	for _, entry := range entries {
		if match := checkpointName.FindStringSubmatch(entry.Name()); match != nil {
			step, _ := strconv.Atoi(match[2])
			checkpoints = append(checkpoints, Checkpoint{f.path(checkpointsDir, entry.Name()), step, match[1] == "recovery"})
		}
	}
	slices.SortStableFunc(checkpoints, func(a, b Checkpoint) int { return cmp.Compare(a.Step, b.Step) })
	return checkpoints
}

// save writes a checkpoint, and prunes the recovery checkpoints that it makes needless.
func (f Folder) save(a *agent.Agent, recovery bool) error {
	kind := "step"
	if recovery {
		kind = "recovery"
	}
	if err := a.Save(f.path(checkpointsDir, fmt.Sprintf("%s-%09d.safetensors", kind, a.Step()))); err != nil {
		return err
	}
	// Any beyond this step are damaged ones that a resume went back past.
	sound := slices.DeleteFunc(f.Checkpoints(), func(c Checkpoint) bool { return c.Step > a.Step() })
	for _, c := range sound[:max(0, len(sound)-2)] {
		if c.Recovery {
			_ = os.Remove(c.Path)
		}
	}
	return nil
}

// crossesMark reports whether step is one of the given number of evenly spaced marks that end at steps.
func crossesMark(step, steps, marks int) bool { return step*marks/steps > (step-1)*marks/steps }
