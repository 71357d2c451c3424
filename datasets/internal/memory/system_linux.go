package memory

import (
	"errors"
	"math"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// machineMemory is the memory of the machine, or of the container if that is less.
func machineMemory() int64 {
	size := int64(math.MaxInt64)
	var info unix.Sysinfo_t
	if unix.Sysinfo(&info) == nil {
		size = int64(info.Totalram) * int64(info.Unit)
	}
	if text, err := os.ReadFile("/sys/fs/cgroup/memory.max"); err == nil {
		if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
			size = min(size, limit)
		}
	}
	return size
}

// preferLargePages saves page faults when filling a region, and TLB misses when sampling it.
func preferLargePages(region []byte) { _ = unix.Madvise(region, unix.MADV_HUGEPAGE) }

// reserve claims disk space now, so that a full disk is an error here and not a fault later.
func reserve(file *os.File, size int64) error {
	var disk unix.Statfs_t
	if unix.Fstatfs(int(file.Fd()), &disk) == nil && disk.Blocks > 0 && uint64(size) > disk.Bavail*uint64(disk.Bsize) {
		return unix.ENOSPC
	}
	err := unix.Fallocate(int(file.Fd()), 0, 0, size)
	if errors.Is(err, unix.EOPNOTSUPP) {
		return file.Truncate(size)
	}
	return err
}
