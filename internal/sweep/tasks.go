package sweep

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"sactrain/internal/fault"
	"sactrain/internal/logs"
	"sactrain/internal/run"
	"sactrain/internal/settings"
)

// Task is a trial to run. Trials of several variants with equal settings are one task.
type Task struct {
	Cell *Cell
	Trial
	config  run.Config
	offline bool
}

func (t Task) String() string {
	return fmt.Sprintf("%s on %s, seed %d", t.Cell.Variant, t.Cell.Dataset, t.Seed)
}

// behaviorKey is equal for tasks that fit the same behaviour model.
func (t Task) behaviorKey() string {
	c := t.config
	return digest(t.Cell.Source, c.DataFraction, c.Holdout, c.HoldoutBy, c.BehaviorKey())
}

// Shard is one of Count disjoint parts of a sweep. The zero value is the whole.
type Shard struct{ Index, Count int }

// UnmarshalText reads I/N. Shards 0 and N are the same one, so a scheduler may count from 0 or from 1.
func (s *Shard) UnmarshalText(text []byte) error {
	before, after, _ := strings.Cut(string(text), "/")
	index, indexErr := strconv.Atoi(before)
	count, countErr := strconv.Atoi(after)
	if indexErr != nil || countErr != nil || count < 1 || count > mostTrials || index < 0 || index > count {
		return fmt.Errorf("must be I/N with I from 1 to N and N at most %d, such as 2/8, not %q", mostTrials, text)
	}
	*s = Shard{(index + count - 1) % count, count}
	return nil
}

// Tasks lists a shard's tasks. Those that share a dataset, and within it a behaviour model, are
// neighbours, so that each can be let go early and few shards need it.
func (p *Plan) Tasks(shard Shard) ([]Task, error) {
	var tasks []Task
	seen := map[[2]string]bool{}
	for i := range p.Cells {
		cell := &p.Cells[i]
		config, err := run.Resolve(settings.FromTable(cell.Settings, planFile))
		if err != nil {
			return nil, err
		}
		for _, trial := range cell.Trials {
			if id := [2]string{cell.Source, trial.Key}; !seen[id] {
				config.Seed, seen[id] = trial.Seed, true
				tasks = append(tasks, Task{cell, trial, config, p.Offline})
			}
		}
	}
	tasks = grouped(grouped(tasks, Task.behaviorKey), func(t Task) string { return t.Cell.Source })
	count := max(shard.Count, 1)
	return tasks[len(tasks)*shard.Index/count : len(tasks)*(shard.Index+1)/count], nil
}

// grouped brings tasks with equal keys together, in the order of their first appearance.
func grouped(tasks []Task, key func(Task) string) []Task {
	var groups [][]Task
	index := map[string]int{}
	for _, task := range tasks {
		k := key(task)
		if _, ok := index[k]; !ok {
			index[k], groups = len(groups), append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], task)
	}
	return slices.Concat(groups...)
}

// Check finds, without reading any file of data, the paths that do not exist and the environments that do not start.
func Check(ctx context.Context, tasks []Task) error {
	sources, simulators := map[string]bool{}, map[run.Simulator]bool{}
	for _, task := range tasks {
		var err error
		if !sources[task.Cell.Source] {
			sources[task.Cell.Source], err = true, task.checkPaths()
		}
		if s := (run.Simulator{Env: task.config.Env, Python: task.config.Python}); err == nil && s.Env != "" && !simulators[s] {
			simulators[s], err = true, checkSimulator(ctx, s)
		}
		if err != nil {
			return fmt.Errorf("%s on %s: %w", task.Cell.Variant, task.Cell.Dataset, err)
		}
	}
	return nil
}

func (t Task) checkPaths() error {
	if slices.ContainsFunc(t.Cell.Paths, isBuiltin) {
		_, err := logs.Load(t.Cell.Paths, t.config.Reading)
		return err
	}
	for _, path := range t.Cell.Paths {
		if _, err := os.Stat(path); err != nil {
			if matches, _ := filepath.Glob(path); len(matches) == 0 {
				return fault.Inputf("%w. A sweep file's paths start at its own folder, or at --data-dir", err)
			}
		}
	}
	return nil
}

func checkSimulator(ctx context.Context, simulator run.Simulator) error {
	env, err := simulator.Open(ctx)
	if err != nil {
		return err
	}
	return env.Close()
}
