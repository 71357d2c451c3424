package envs

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"strings"
	"time"
)

const (
	// exitGrace is how long a process may take to end by itself.
	exitGrace = 5 * time.Second
	// outputGrace is how long to read output that a descendant of an ended process holds open.
	outputGrace = 200 * time.Millisecond
	tailBytes   = 8 << 10
)

// process is a child that never outlives this program, and whose descendants never outlive it.
type process struct {
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout io.Reader
	exited chan struct{}
	// output and exit may be read once exited is closed.
	output tail
	exit   error
}

func startProcess(ctx context.Context, program string, args ...string) (*process, error) {
	p := &process{cmd: exec.CommandContext(ctx, program, args...), exited: make(chan struct{})}
	p.cmd.Stderr, p.cmd.WaitDelay = &p.output, outputGrace
	var err error
	if p.stdin, err = p.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if p.stdout, err = p.cmd.StdoutPipe(); err != nil {
		return nil, err
	}
	killGroup, err := startInGroup(p.cmd)
	if err != nil {
		return nil, err
	}
	go func() {
		// Wait closes both pipes, which ends any read or write in progress.
		if err := p.cmd.Wait(); !errors.Is(err, exec.ErrWaitDelay) {
			p.exit = err
		}
		killGroup()
		close(p.exited)
	}()
	return p, nil
}

// finish ends the process's input, kills it if it lingers, and returns how it exited.
func (p *process) finish() error {
	_ = p.stdin.Close()
	select {
	case <-p.exited:
	case <-time.After(exitGrace):
		_ = p.cmd.Process.Kill()
		<-p.exited
	}
	return p.exit
}

// tail keeps the last bytes written to it.
type tail struct{ kept []byte }

func (t *tail) Write(data []byte) (int, error) {
	t.kept = append(t.kept, data...)
	t.kept = t.kept[max(len(t.kept)-tailBytes, 0):]
	return len(data), nil
}

func (t *tail) String() string { return strings.TrimSpace(string(t.kept)) }
