package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"sactrain/internal/run"
)

// training is a short run with a behaviour fit and many checkpoints, so that a signal may land in any part.
func training(out string, extra ...string) *exec.Cmd {
	args := []string{"train", "builtin:pendulum", "--hidden", "24,24", "--batch", "48", "--steps", "3000",
		"--behavior-steps", "500", "--checkpoints", "40", "--out", out}
	return exec.Command("sactrain", append(args, extra...)...)
}

func finish(t *testing.T, command *exec.Cmd, out string) (policy []byte, metrics []run.Metrics) {
	t.Helper()
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	policy, err := os.ReadFile(filepath.Join(out, "policy.safetensors"))
	if err != nil {
		t.Fatal(err)
	}
	if metrics, err = run.Folder(out).Metrics(); err != nil {
		t.Fatal(err)
	}
	return policy, metrics
}

// startAndAwait starts a command and returns once the run has more than the given number of checkpoints.
func startAndAwait(t *testing.T, command *exec.Cmd, out string, checkpoints int) {
	t.Helper()
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); len(run.Folder(out).Checkpoints()) <= checkpoints; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("no checkpoint appeared")
		}
	}
}

func TestPolicyBytesSurviveThreadsAndScoring(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	straight, scored, reseeded := filepath.Join(dir, "a"), filepath.Join(dir, "b"), filepath.Join(dir, "c")
	want, _ := finish(t, training(straight, "--threads", "1"), straight)
	if got, _ := finish(t, training(scored, "--threads", "2", "--env", "pendulum", "--curve-episodes", "1"), scored); !bytes.Equal(got, want) {
		t.Error("two threads and scoring change the policy")
	}
	if got, _ := finish(t, training(reseeded, "--seed", "1"), reseeded); bytes.Equal(got, want) {
		t.Error("another seed gives the same policy")
	}
}

func TestSignalsSaveAndExit(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("one process cannot send another these signals on Windows")
	}
	t.Parallel()
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		out, stderr := t.TempDir(), new(strings.Builder)
		command := training(out, "--steps", "1e7", "--checkpoints", "1e4", "--threads", "1")
		command.Stderr = stderr
		startAndAwait(t, command, out, 0)
		if output, _ := training(out, "--resume").CombinedOutput(); !bytes.Contains(output, []byte("is in use by another")) {
			t.Errorf("a second process says %q", output)
		}
		_ = command.Process.Signal(signal)
		_ = command.Wait()
		saved := run.Folder(out).Checkpoints()
		step, _ := json.Marshal(saved[len(saved)-1].Step)
		if command.ProcessState.ExitCode() != 1 || !strings.Contains(stderr.String(), "saved at step "+string(step)+".") {
			t.Errorf("%v: exit %d with a checkpoint of step %s, and says %q", signal, command.ProcessState.ExitCode(), step, stderr)
		}
	}
}

func TestDefaultsLearnPendulum(t *testing.T) {
	t.Parallel()
	logs := map[string][]string{"builtin": {"builtin:pendulum"}}
	if shared := os.Getenv("SACTRAIN_TESTDATA"); shared != "" {
		logs["rllib"] = []string{filepath.Join(shared, "rllib-pendulum", "pendulum-v1_enormous"), "--rescale-actions"}
	} else {
		// Without the shared data this is a user's quick check, perhaps on a CPU without vector kernels.
		logs["builtin"] = append(logs["builtin"], "--hidden", "64,64", "--steps", "8000")
	}
	for name, args := range logs {
		output, err := exec.Command("sactrain", slices.Concat([]string{"train", "--env", "pendulum", "--json", "--out", t.TempDir()}, args)...).Output()
		var result struct {
			Mean     float64 `json:"mean_return"`
			Episodes int     `json:"episodes"`
		}
		if err != nil || json.Unmarshal(output, &result) != nil || result.Episodes != 100 || result.Mean < -200 {
			t.Errorf("%s: got %s, %v; want a mean return of -200 or better over 100 episodes", name, output, err)
		}
	}
}
