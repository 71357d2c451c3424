package main

import (
	"bytes"
	"flag"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"sactrain/internal/run"
)

var kills = flag.Int("kills", 12, "times to kill a training run")

// phaseOf says what a killed run was doing, from what it printed and left.
func phaseOf(out, stderr string) string {
	partial, _ := filepath.Glob(filepath.Join(out, "checkpoints", ".*.partial"))
	switch {
	case !strings.Contains(stderr, "Training"):
		return "starting"
	case len(partial) > 0:
		return "writing a checkpoint"
	case strings.Contains(stderr, "Resuming") || strings.Contains(stderr, "mixture"):
		return "training"
	}
	return "fitting the behaviour model"
}

func TestKilledRunsResumeToTheSameBytes(t *testing.T) {
	t.Parallel()
	straight, start := t.TempDir(), time.Now()
	want, wantMetrics := finish(t, training(straight, "--threads", "1"), straight)
	length, random, phases := time.Since(start), rand.New(rand.NewPCG(1, 2)), map[string]int{}
	for left := *kills; left > 0; {
		out := t.TempDir()
		for ended := false; !ended && left > 0; {
			command, stderr := training(out, "--resume", "--threads", strconv.Itoa(1+left%2)), new(strings.Builder)
			command.Stderr = stderr
			if err := command.Start(); err != nil {
				t.Fatal(err)
			}
			timer := time.AfterFunc(time.Duration(random.Float64()*float64(length)/2), func() { _ = command.Process.Kill() })
			err := command.Wait()
			if inTime := timer.Stop(); inTime && err != nil {
				t.Fatalf("%v\n%s", err, stderr)
			}
			if ended = err == nil; !ended {
				phases[phaseOf(out, stderr.String())]++
				left--
			}
		}
		got, gotMetrics := finish(t, training(out, "--resume"), out)
		sameLine := func(a, b run.Metrics) bool { return a["step"] == b["step"] && a["critic_loss"] == b["critic_loss"] }
		if !bytes.Equal(got, want) || !slices.EqualFunc(gotMetrics, wantMetrics, sameLine) {
			t.Fatalf("kills changed the policy or the metrics: %d lines, want %d", len(gotMetrics), len(wantMetrics))
		}
	}
	t.Log("killed while", phases)
}

func TestAFailedWriteHarmsNoCheckpoint(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a limit on the size of files stands in for a full disk, and Windows has none")
	}
	t.Parallel()
	straight, out := t.TempDir(), t.TempDir()
	want, _ := finish(t, training(straight, "--steps", "40", "--checkpoints", "2"), straight)
	finish(t, training(out, "--steps", "4", "--checkpoints", "2"), out)
	// The first size stops the config, and the second a checkpoint.
	for _, blocks := range []string{"1", "32"} {
		args := training(out, "--steps", "40", "--checkpoints", "2", "--resume").Args
		full := exec.Command("sh", slices.Concat([]string{"-c", `ulimit -f $0 && exec "$@"`, blocks}, args)...)
		output, _ := full.CombinedOutput()
		if full.ProcessState.ExitCode() != 1 || !bytes.Contains(output, []byte(out+"/")) || !bytes.Contains(output, []byte("free space")) {
			t.Errorf("exit %d, and says %q", full.ProcessState.ExitCode(), output)
		}
	}
	output, _ := training(out, "--steps", "40", "--checkpoints", "2", "--resume").CombinedOutput()
	got, _ := finish(t, training(out, "--steps", "40", "--checkpoints", "2", "--resume"), out)
	if !bytes.Contains(output, []byte("Resuming from step 4.")) || !bytes.Equal(got, want) {
		t.Errorf("the policy differs, or the run did not go on from its last checkpoint: %s", output)
	}
}
