//go:build !linux

package memory

import (
	"math"
	"os"
)

func machineMemory() int64 { return math.MaxInt64 }

func preferLargePages([]byte) {}

func reserve(file *os.File, size int64) error { return file.Truncate(size) }
