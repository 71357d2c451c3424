package main

import (
	"bytes"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

const killedSweep = `
data = "builtin:pendulum"
seeds = 3
[base]
env = "pendulum"
hidden = [8]
batch = 16
steps = 1500
behavior_steps = 20
episodes = 3
curve_episodes = 2
[grid]
polyak = [0.1]
`

// TestKilledSweepEndsTheSame kills the process at random moments, and runs the same command until one ends by itself.
func TestKilledSweepEndsTheSame(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "s.toml"), []byte(killedSweep), 0o666); err != nil {
		t.Fatal(err)
	}
	var log strings.Builder
	sweepInto := func(out string, limit time.Duration) (table []byte, ended bool) {
		var stdout bytes.Buffer
		command := exec.Command("sactrain", "sweep", "run", "s.toml", "--out", out)
		command.Dir, command.Stdout, command.Stderr = dir, &stdout, &log
		if err := command.Start(); err != nil {
			t.Fatal(err)
		}
		timer := time.AfterFunc(limit, func() { _ = command.Process.Kill() })
		err := command.Wait()
		if timer.Stop() && err != nil {
			t.Fatalf("%v:\n%s", err, &log)
		}
		return stdout.Bytes(), err == nil
	}
	want, _ := sweepInto("whole", time.Hour)
	// The moments grow, so that the loop ends on a machine of any speed.
	window, kills, finished := 50*time.Millisecond, 0, map[string]time.Time{}
	log.Reset()
	for ; ; kills, window = kills+1, window*11/10 {
		got, ended := sweepInto("killed", rand.N(window))
		checkResultsUntouched(t, filepath.Join(dir, "killed"), finished)
		if ended {
			if !bytes.Equal(got, want) {
				t.Errorf("got the table\n%s\nwant\n%s", got, want)
			}
			break
		}
	}
	t.Logf("%d kills, %d resumes", kills, strings.Count(log.String(), "Resuming"))
	for _, trained := range regexp.MustCompile(`\] .*: trained`).FindAllString(log.String(), -1) {
		if strings.Count(log.String(), trained) > 1 {
			t.Errorf("a trial was run twice:\n%s", &log)
		}
	}
	if len(finished) != 6 || kills == 0 {
		t.Fatalf("got %d results after %d kills, want 6 after some", len(finished), kills)
	}
	for result := range finished {
		policy := filepath.Join(filepath.Dir(result), "policy.safetensors")
		got, _ := os.ReadFile(policy)
		want, err := os.ReadFile(filepath.Join(dir, "whole", strings.TrimPrefix(policy, filepath.Join(dir, "killed"))))
		if err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s differs from the unbroken sweep's (%v)", policy, err)
		}
	}
	t.Run("TensorBoard reads what the log holds", func(t *testing.T) {
		python := os.Getenv("SACTRAIN_PYTHON")
		if python == "" {
			t.Skip("SACTRAIN_PYTHON is not set")
		}
		output, err := exec.Command(python, "testdata/check_events.py", filepath.Join(dir, "killed", "trials")).CombinedOutput()
		if err != nil || !bytes.Contains(output, []byte("6 runs agree")) {
			t.Errorf("%v: %s", err, output)
		}
	})
}

// checkResultsUntouched fails if a result seen before has been written again, and adds the new ones to seen.
func checkResultsUntouched(t *testing.T, out string, seen map[string]time.Time) {
	results, _ := filepath.Glob(filepath.Join(out, "trials", "*", "result.json"))
	for _, path := range results {
		info, err := os.Stat(path)
		if err != nil {
			t.Fatal(err)
		}
		if before, ok := seen[path]; ok && !before.Equal(info.ModTime()) {
			t.Errorf("%s was written again", path)
		}
		seen[path] = info.ModTime()
	}
}
