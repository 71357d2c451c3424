package sweep

import (
	"context"
	"fmt"
	"math"
	"path/filepath"

	"sactrain/internal/run"
	"sactrain/policy"
)

const hindsightFile = "hindsight.json"

// Hindsight is the better of a run's last policy and the checkpoint at the top of its learning curve.
type Hindsight struct {
	Step int     `json:"step"`
	Mean float64 `json:"mean_return"`
}

func hindsightPath(folder run.Folder) string { return filepath.Join(string(folder), hindsightFile) }

// scoreHindsight gives the top checkpoint the same episodes as the last policy. The
// curve's few episodes may all be easy ones, so its own height cannot be compared.
func scoreHindsight(ctx context.Context, job run.Job, result run.Result) error {
	if result.Score == nil {
		return nil
	}
	best, c := Hindsight{result.Steps, result.Mean}, job.Config
	top, err := topCheckpoint(job.Folder)
	if err != nil {
		return err
	}
	if top != nil && top.Step != result.Steps {
		p, err := policy.Load(top.Path)
		if err != nil {
			return err
		}
		score, err := simulatorOf(c).Score(ctx, p, c.Episodes, 0)
		if err != nil {
			return fmt.Errorf("scoring %s failed: %w", top.Path, err)
		}
		if score.Mean > best.Mean {
			best = Hindsight{top.Step, score.Mean}
		}
	}
	return writeJSON(hindsightPath(job.Folder), best)
}

func simulatorOf(c run.Config) run.Simulator {
	return run.Simulator{Env: c.Env, Python: c.Python, RescaleActions: c.RescaleActions, Workers: c.Threads}
}

// topCheckpoint is nil for a run with no curve.
func topCheckpoint(folder run.Folder) (top *run.Checkpoint, err error) {
	lines, err := folder.Metrics()
	curve, highest := map[int]float64{}, math.Inf(-1)
	for _, line := range lines {
		if value, scored := line["mean_return"]; scored {
			curve[int(line["step"])] = value
		}
	}
	for _, checkpoint := range folder.Checkpoints() {
		if value, scored := curve[checkpoint.Step]; scored && value >= highest {
			top, highest = &checkpoint, value
		}
	}
	return top, err
}
