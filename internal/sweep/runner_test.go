package sweep

import (
	"io"
	"os"
	"strings"
	"sync"
	"testing"

	"sactrain/agent"
	"sactrain/internal/run"
	"sactrain/policy"
)

const tiny = `
[base]
hidden = [8]
batch = 16
steps = 40
behavior_steps = 5
env = 'pendulum'
episodes = 4
curve_episodes = 1
checkpoints = 4
`

func TestDataAndBehaviorAreMadeOnce(t *testing.T) {
	plan := planOf(t, "seeds = 2\ndata = ['builtin:pendulum', 'builtin:pendulum-expert']"+tiny+"[grid]\npolyak = [0.1, 0.2]\ndata_fraction = [0.5, 1]")
	var log strings.Builder
	tally := must(Folder(t.TempDir()).Run(t.Context(), must(plan.Tasks(Shard{})), 3, &log))
	// There is a model for each dataset, seed and share of the data.
	if loads, fits := strings.Count(log.String(), "Loaded"), strings.Count(log.String(), "Fitting"); tally.Trained != 20 || loads != 2 || fits != 8 {
		t.Errorf("got %d trials, %d loads and %d fits, want 20, 2 and 8:\n%s", tally.Trained, loads, fits, &log)
	}
}

func TestQueueAvoidsWaitingForAFitAndReleasesTheModel(t *testing.T) {
	q := newQueue(must(planOf(t, "seeds = 2\n"+onPendulum+"[grid]\npolyak = [0.1]").Tasks(Shard{})))
	first, _ := q.next()
	if second, _ := q.next(); second.Seed == first.Seed {
		t.Fatalf("%v would wait for the fit of %v", second.Task, first.Task)
	}
	model := must(first.behavior.get(func() (*agent.Behavior, error) { return &agent.Behavior{}, nil }))
	q.done(first, false)
	third, _ := q.next()
	if third.behavior.value != model {
		t.Fatal("the model was let go while a trial still needed it")
	}
	if q.done(third, false); third.behavior.value != nil {
		t.Error("the model outlived its last trial")
	}
}

func TestWorkersOnOneFolderTrainEachTrialOnce(t *testing.T) {
	plan, folder := planOf(t, "seeds = 6\n"+onPendulum+tiny), Folder(t.TempDir())
	var tallies [3]Tally
	var workers sync.WaitGroup
	for i := range tallies {
		workers.Go(func() { tallies[i] = must(folder.Run(t.Context(), must(plan.Tasks(Shard{})), 2, io.Discard)) })
	}
	workers.Wait()
	trained := 0
	for _, tally := range tallies {
		if trained += tally.Trained; tally.Trained+tally.Skipped != 6 {
			t.Errorf("a worker returned before all was done: %v", tally)
		}
	}
	if trained != 6 {
		t.Errorf("6 trials were trained %d times", trained)
	}
}

func TestHindsightIsScoredOnTheLastPolicysEpisodes(t *testing.T) {
	plan, folder := planOf(t, "seeds = 6\n"+onPendulum+tiny+"algo = 'sac'\nactor_rate = 0.03"), Folder(t.TempDir())
	tasks := must(plan.Tasks(Shard{}))
	must(folder.Run(t.Context(), tasks, 0, io.Discard))
	// A kill may come between a run's end and this score.
	if err := os.Remove(hindsightPath(folder.Outcomes(&plan.Cells[0])[0].Run)); err != nil {
		t.Fatal(err)
	}
	must(folder.Run(t.Context(), tasks, 0, io.Discard))
	earlier := 0
	for _, outcome := range folder.Outcomes(&plan.Cells[0]) {
		checkpoint := outcome.Run.Checkpoints()[outcome.Best.Step/10-1]
		score := must(run.Simulator{Env: "pendulum"}.Score(t.Context(), must(policy.Load(checkpoint.Path)), 4, 0))
		if score.Mean != outcome.Best.Mean || score.Mean < outcome.Result.Mean {
			t.Errorf("best is %+v, but that checkpoint scores %v and the last %v", outcome.Best, score.Mean, outcome.Result.Mean)
		}
		if outcome.Best.Step < 40 {
			earlier++
		}
	}
	if earlier == 0 {
		t.Error("no run peaked before its end, so this test shows nothing")
	}
}
