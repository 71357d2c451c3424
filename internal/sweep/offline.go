package sweep

import (
	"context"
	"fmt"
	"path/filepath"

	"sactrain/internal/ope"
	"sactrain/internal/run"
)

const offlineFile = "offline.json"

// OfflineChoice is the checkpoint that estimates from the log favour.
type OfflineChoice struct {
	Step    int         `json:"step"`
	Value   float64     `json:"value"`
	Verdict ope.Verdict `json:"verdict"`
	// Sound is false if the estimate is not to be trusted.
	Sound bool `json:"sound"`
	// Mean is its return over the last policy's episodes, or nil for a trial with no environment.
	Mean *float64 `json:"mean_return,omitempty"`
}

func offlinePath(folder run.Folder) string { return filepath.Join(string(folder), offlineFile) }

// scoreOffline judges every checkpoint of a finished run on its own log, and records the choice among them.
func scoreOffline(ctx context.Context, job run.Job, fingerprint string) error {
	candidates, err := job.Folder.Candidates()
	if err != nil {
		return err
	}
	evaluation, err := judgeAll(ctx, job, fingerprint, candidates)
	if err != nil {
		return err
	}
	best := evaluation.Choice()
	choice := OfflineChoice{Step: best.Step, Value: best.Value, Verdict: best.Verdict, Sound: best.Sound}
	for _, c := range candidates {
		if c.Step == best.Step && job.Config.Env != "" {
			score, err := simulatorOf(job.Config).Score(ctx, c.Policy, job.Config.Episodes, 0)
			if err != nil {
				return fmt.Errorf("scoring %s failed: %w", c.Path, err)
			}
			choice.Mean = &score.Mean
		}
	}
	return writeJSON(offlinePath(job.Folder), choice)
}

// judgeAll skips the checkpoints that an interrupted sweep has already judged.
func judgeAll(ctx context.Context, job run.Job, fingerprint string, candidates []run.Candidate) (run.Evaluation, error) {
	stored, err := job.Folder.Evaluation()
	if err != nil {
		return stored, err
	}
	_, held, err := job.Config.Split(job.Data)
	if err != nil {
		return stored, err
	}
	judge, err := ope.NewJudge(job.Data, ope.Options{Gamma: job.Config.Gamma, Held: held, Threads: job.Config.Threads})
	if err != nil {
		return stored, err
	}
	var all run.Evaluation
	for _, c := range candidates {
		judged, ok := stored.At(c.Step)
		if !ok || stored.Fingerprint != fingerprint || judged.Gamma != job.Config.Gamma {
			judged.Step = c.Step
			if judged.Result, err = judge.Evaluate(ctx, c.Policy); err == nil {
				err = job.Folder.AddEvaluation(job.Paths, fingerprint, judged)
			}
			if err != nil {
				return all, fmt.Errorf("judging %s failed: %w", c.Path, err)
			}
		}
		all.Checkpoints = append(all.Checkpoints, judged)
	}
	return all, nil
}
