package envs

import (
	"os"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

const defaultPython = "python"

// startInGroup starts cmd in a process group of its own, where the console's Ctrl-C does not reach it,
// and in a job that Windows kills when its handle closes, which happens however this program ends.
func startInGroup(cmd *exec.Cmd) (killGroup func(), err error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	killGroup = func() { _ = windows.CloseHandle(job) }
	if err := startInJob(cmd, job); err != nil {
		killGroup()
		return nil, err
	}
	return killGroup, nil
}

func startInJob(cmd *exec.Cmd, job windows.Handle) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		return err
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
	if err := cmd.Start(); err != nil {
		return err
	}
	// The handle is valid until Wait, so WithHandle itself cannot fail.
	_ = cmd.Process.WithHandle(func(handle uintptr) { err = windows.AssignProcessToJobObject(job, windows.Handle(handle)) })
	if err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	return err
}

// dumpStackAndDie only kills: Windows has no signal on which Python could print its stack.
func dumpStackAndDie(p *os.Process) { _ = p.Kill() }
