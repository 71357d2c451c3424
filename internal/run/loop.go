package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"sactrain/internal/fault"
)

const (
	// A run logs this many evenly spaced lines, and at least one every logSteps.
	logLines = 100
	logSteps = 1000
	// recoveryInterval is the most work that a crash can cost.
	recoveryInterval = time.Minute
)

// Result is the outcome of a finished run.
type Result struct {
	Run   string `json:"run"`
	Steps int    `json:"steps"`
	// UpdatesPerSecond covers the loop with its sampling, logging and checkpoints,
	// but not loading, the behaviour fit or scoring. It is 0 if no update was left to make.
	UpdatesPerSecond float64 `json:"updates_per_second"`
	Seconds          float64 `json:"seconds"`
	// Score is the final policy's, if the run has an environment.
	*Score
}

func (r Result) String() string {
	text := fmt.Sprintf("Trained %d steps in %.1f s, at %.0f updates/s. The policy is %s.\n",
		r.Steps, r.Seconds, r.UpdatesPerSecond, Folder(r.Run).path(policyFile))
	if r.Score != nil {
		text += r.Score.String()
	}
	return text
}

// session is the stretch of a run that one process makes.
type session struct {
	*trainer
	log       *metricsLog
	bar       *progress
	lastSaved time.Time
	scoring   time.Duration
}

func (t *trainer) loop(ctx context.Context) (Result, error) {
	first, steps := t.agent.Step(), t.Config.Steps
	if result, err := t.Folder.Result(); err == nil && first == steps && result.Steps == steps && t.Folder.has(policyFile) {
		return result, nil
	}
	_ = os.Remove(t.Folder.path(resultFile))
	start := time.Now()
	s := &session{trainer: t, bar: newProgress(t.Log, "Step", first, steps), lastSaved: start}
	err := s.openMetrics(ctx)
	if err != nil {
		return Result{}, err
	}
	defer s.log.close()
	for t.agent.Step() < steps && err == nil {
		err = s.step(ctx)
	}
	s.bar.clear()
	if fault.IsDiverged(err) {
		return Result{}, t.withLastGood(err)
	}
	if _, stopped := errors.AsType[interrupted](err); stopped {
		return Result{}, err
	}
	if err != nil {
		return Result{}, fmt.Errorf("%w. Then go on with --out %s --resume", err, t.Folder)
	}
	return t.finish(ctx, float64(steps-first)/max(time.Since(start)-s.scoring, 1).Seconds())
}

func (s *session) step(ctx context.Context) error {
	if err := s.agent.Update(); err != nil {
		return err
	}
	s.log.add(s.agent)
	step, steps := s.agent.Step(), s.Config.Steps
	s.bar.show(step)
	keep, stop := crossesMark(step, steps, s.Config.Checkpoints), ctx.Err() != nil
	if keep || crossesMark(step, steps, logLines) || step%logSteps == 0 && steps > logLines*logSteps {
		// The line comes first: a resumed run drops the lines after its checkpoint, but never fills a gap.
		line := s.log.take(s.agent, time.Since(s.start).Seconds())
		if keep && !stop {
			s.addScore(ctx, line)
		}
		if err := s.log.write(line); err != nil {
			return err
		}
	}
	if keep || stop || time.Since(s.lastSaved) > recoveryInterval {
		if err := s.Folder.save(s.agent, !keep); err != nil {
			return err
		}
		s.lastSaved = time.Now()
	}
	if stop {
		return s.stopped(ctx, fmt.Sprintf("and saved at step %d", step))
	}
	return nil
}

// addScore puts a point on the learning curve. A simulator that fails only loses the point.
func (s *session) addScore(ctx context.Context, line Metrics) {
	if s.Config.Env == "" || s.Config.CurveEpisodes == 0 {
		return
	}
	defer func(start time.Time) { s.scoring += time.Since(start) }(time.Now())
	current, err := s.agent.Policy()
	if err != nil {
		return // saving the checkpoint reports it
	}
	score, err := s.simulator.score(ctx, current, s.spec, s.Config.CurveEpisodes, 0)
	if err == nil {
		line["mean_return"] = score.Mean
		s.bar.note("Step %d: mean return %.1f over %d episodes.", s.agent.Step(), score.Mean, score.Episodes)
	} else if ctx.Err() == nil {
		s.bar.note("Note: training goes on without scoring its checkpoints, since the environment failed: %v", err)
		s.Config.CurveEpisodes = 0
	}
}

func (t *trainer) finish(ctx context.Context, rate float64) (Result, error) {
	final, err := t.agent.Policy()
	if err == nil {
		err = final.Save(t.Folder.path(policyFile))
	}
	if err != nil {
		return Result{}, err
	}
	result := Result{Run: string(t.Folder), Steps: t.Config.Steps, UpdatesPerSecond: rate}
	if t.Config.Env != "" {
		score, err := t.simulator.score(ctx, final, t.spec, t.Config.Episodes, 0)
		if ctx.Err() != nil {
			return Result{}, t.stopped(ctx, "while scoring the final policy, which is saved")
		}
		if err != nil {
			return Result{}, fmt.Errorf("the policy is saved as %s, but scoring it failed: %w", t.Folder.path(policyFile), err)
		}
		result.Score = &score
	}
	result.Seconds = time.Since(t.start).Seconds()
	return result, t.Folder.writeJSON(resultFile, result)
}

// interrupted reads as its message, and is the context's error to errors.Is.
type interrupted struct {
	message string
	cause   error
}

func (i interrupted) Error() string { return i.message }
func (i interrupted) Unwrap() error { return i.cause }

func (t *trainer) stopped(ctx context.Context, when string) error {
	return interrupted{fmt.Sprintf("stopped %s. To go on, run the command again with --out %s --resume", when, t.Folder), ctx.Err()}
}

func (t *trainer) withLastGood(diverged error) error {
	saved := t.Folder.Checkpoints()
	if len(saved) == 0 {
		return fmt.Errorf("%w. There is no checkpoint yet", diverged)
	}
	return fmt.Errorf("%w. The last good checkpoint is %s", diverged, saved[len(saved)-1].Path)
}
