//go:build unix

package envs

import (
	"os"
	"os/exec"
	"syscall"
)

const defaultPython = "python3"

// startInGroup starts cmd in a process group of its own, where the terminal's Ctrl-C does not reach it.
//
// The group is led by a shell that kills it when a pipe from this program closes. That happens however
// this program ends, even by SIGKILL, and does not need a stuck child to notice anything.
func startInGroup(cmd *exec.Cmd) (killGroup func(), err error) {
	guard := exec.Command("/bin/sh", "-c", "trap '' HUP INT TERM; read line; kill -s KILL 0")
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := guard.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := guard.Start(); err != nil {
		return nil, err
	}
	killGroup = func() {
		_ = lifeline.Close()
		_ = guard.Wait()
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: guard.Process.Pid}
	if err := cmd.Start(); err != nil {
		killGroup()
		return nil, err
	}
	return killGroup, nil
}

// dumpStackAndDie sends the signal that bridge.py has set aside for this.
func dumpStackAndDie(p *os.Process) { _ = p.Signal(syscall.SIGUSR1) }
