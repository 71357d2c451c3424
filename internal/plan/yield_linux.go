package plan

import "golang.org/x/sys/unix"

// yield lets another thread that wants this core have it, and returns at once if there is none.
func yield() { unix.RawSyscallNoError(unix.SYS_SCHED_YIELD, 0, 0, 0) }
