//go:build unix

package envs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until", what)
		}
	}
}

// launched waits for a toy to write its process id and that of the process it started.
func launched(t *testing.T, file string) []string {
	t.Helper()
	var pids []string
	eventually(t, "the environment has started its simulator", func() bool {
		text, _ := os.ReadFile(file)
		pids = strings.Fields(string(text))
		return len(pids) == 2
	})
	return pids
}

// running is false for a zombie, which only waits for init to collect it.
func running(t *testing.T, pid string) bool {
	t.Helper()
	if state, err := os.ReadFile("/proc/" + pid + "/stat"); err == nil {
		return !strings.Contains(string(state), ") Z ")
	}
	number, err := strconv.Atoi(pid)
	check(t, err)
	return syscall.Kill(number, 0) == nil
}

func wantGone(t *testing.T, pids []string) {
	t.Helper()
	for _, pid := range pids {
		eventually(t, "process "+pid+" has ended", func() bool { return !running(t, pid) })
	}
}

func TestHangShowsWhereItIsStuck(t *testing.T) {
	t.Parallel()
	env := mustOpen(t, "gym:toys:Hangs-v0")
	_, err := env.Reset(0)
	check(t, err)
	action := []float32{0, 0, 2, 0}
	_, err = env.Step(action)
	check(t, err)

	// Only the step that hangs gets the short timeout, so that a busy machine cannot trip it earlier.
	child := env.(*gym).child.(*child)
	child.watchdog = startWatchdog(time.Second, child.process)
	_, err = env.Step(action)
	wantError(t, err, false, "no answer for 1s", "in spin")
}

func TestDeathIsSeenThoughAForkHoldsThePipes(t *testing.T) {
	t.Parallel()
	_, err := play(t, mustOpen(t, "gym:toys:ForksAndDies-v0"))
	wantError(t, err, false, "exit status 7")
}

func TestCloseEndsDescendants(t *testing.T) {
	file := filepath.Join(t.TempDir(), "pids")
	t.Setenv("TOY_PIDS", file)
	env := mustOpen(t, "gym:toys:Launches-v0")
	_, err := play(t, env)
	check(t, err)
	pids := launched(t, file)
	if !running(t, pids[0]) || !running(t, pids[1]) {
		t.Fatal("the processes ended before Close")
	}
	check(t, env.Close())
	wantGone(t, pids)
}

// TestParentProcess is the program that TestSignalToTheParentLeavesNoOrphan runs.
func TestParentProcess(t *testing.T) {
	if os.Getenv("TOY_PIDS") == "" {
		t.Skip("runs as the child of another test")
	}
	ctx, stop := signal.NotifyContext(t.Context(), os.Interrupt)
	defer stop()
	env, err := Open(ctx, "gym:toys:LaunchesAndHangs-v0", python(t))
	check(t, err)
	if _, err = play(t, env); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a cancellation", err)
	}
	check(t, env.Close())
}

func TestSignalToTheParentLeavesNoOrphan(t *testing.T) {
	python(t)
	for sent, wantOutput := range map[syscall.Signal]string{syscall.SIGKILL: "", syscall.SIGINT: "PASS"} {
		t.Run(sent.String(), func(t *testing.T) {
			t.Parallel()
			file := filepath.Join(t.TempDir(), "pids")
			var output strings.Builder
			parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestParentProcess$")
			parent.Env = append(os.Environ(), "TOY_PIDS="+file)
			parent.Stdout, parent.Stderr = &output, &output
			parent.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			check(t, parent.Start())
			pids := launched(t, file)

			// A terminal sends Ctrl-C to the whole foreground group.
			check(t, syscall.Kill(-parent.Process.Pid, sent))
			_ = parent.Wait()
			wantGone(t, pids)
			if got, _, _ := strings.Cut(output.String(), "\n"); got != wantOutput {
				t.Errorf("the parent printed %q, want %q", output.String(), wantOutput)
			}
		})
	}
}

func TestNoisyWrapperWithoutGymnasiumSaysHowToInstallIt(t *testing.T) {
	wrapper := filepath.Join(t.TempDir(), "python")
	// -S leaves out the installed packages.
	script := fmt.Sprintf("#!/bin/sh\nprintf 'Welcome to the cluster'\nexec '%s' -S \"$@\"\n", python(t))
	check(t, os.WriteFile(wrapper, []byte(script), 0o700))
	_, err := Open(t.Context(), "gym:Hopper-v5", wrapper)
	wantInputError(t, err, "has no gymnasium", "pip install", "--python")
}
