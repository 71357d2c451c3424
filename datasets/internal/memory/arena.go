// Package memory holds large buffers outside the Go heap: in memory while they fit a limit, and in
// mapped temporary files past it.
package memory

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"unsafe"

	"github.com/edsrzf/mmap-go"
)

const (
	// Below heapSize a mapping costs more than it saves.
	heapSize = 1 << 20
	// keptSize is how much streamed input an arena holds on the heap in all.
	keptSize = 128 << 20
	// usualLimit is the default limit on a machine with memory to spare.
	usualLimit = 2 << 30
)

// Arena owns buffers until it is closed. It is safe for concurrent use.
type Arena struct {
	folder string

	mutex      sync.Mutex
	room, kept int64
	mappings   []mmap.MMap
}

// DefaultLimit is the number of bytes that a log may take before it goes to disk.
func DefaultLimit() int64 { return min(usualLimit, machineMemory()/3) }

// NewArena returns an arena that holds limit bytes in memory. An empty folder means the user's
// cache folder, since the system's temporary folder is often held in memory itself.
func NewArena(limit int64, folder string) *Arena {
	return &Arena{folder: folder, room: limit}
}

// Expect announces the size of the coming buffers. If they do not all fit, all go to disk.
// It reports whether they fit.
func (a *Arena) Expect(size int64) bool {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	fits := size <= a.room
	if !fits {
		a.room = 0
	}
	return fits
}

// Make returns a zeroed slice of count values.
func Make[T byte | float32 | float64 | uint64](a *Arena, count int) ([]T, error) {
	size := count * int(unsafe.Sizeof(T(0)))
	fits := a.take(int64(size))
	if size == 0 || fits && size < heapSize {
		return make([]T, count), nil
	}
	allocate := a.onDisk
	if fits {
		allocate = a.inMemory
	}
	region, err := allocate(size)
	if err != nil {
		return nil, err
	}
	return View[T](region), nil
}

// View reinterprets a slice as one of another plain type.
func View[To, From any](values []From) []To {
	var to To
	var from From
	count := len(values) * int(unsafe.Sizeof(from)) / int(unsafe.Sizeof(to))
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(values))), count)
}

func (a *Arena) take(size int64) bool {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if size > a.room {
		return false
	}
	a.room -= size
	return true
}

func (a *Arena) inMemory(size int) ([]byte, error) {
	region, err := a.own(mmap.MapRegion(nil, size, mmap.COPY, mmap.ANON, 0))
	if err != nil {
		return nil, fmt.Errorf("cannot get %d MB of memory: %w. Pass a lower --memory-limit", size>>20, err)
	}
	preferLargePages(region)
	return region, nil
}

func (a *Arena) onDisk(size int) ([]byte, error) {
	file, err := a.temporaryFile()
	if err != nil {
		return nil, diskError(err)
	}
	defer func() { _ = file.Close() }()
	if err := reserve(file, int64(size)); err != nil {
		return nil, diskError(fmt.Errorf("%d MB in %s: %w", size>>20, filepath.Dir(file.Name()), err))
	}
	return a.own(mmap.Map(file, mmap.RDWR, 0))
}

func diskError(err error) error {
	return fmt.Errorf("cannot hold the data in a temporary file: %w. Pass --temp-dir with a folder that has room", err)
}

func (a *Arena) temporaryFile() (*os.File, error) {
	folder := a.folder
	if folder == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return nil, err
		}
		folder = cache
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	return createVanishing(folder)
}

// MapFile returns a file's bytes, read-only. The file must not be empty.
func (a *Arena) MapFile(file *os.File) ([]byte, error) { return a.own(mmap.Map(file, mmap.RDONLY, 0)) }

// Keep returns all of a stream's bytes, read-only.
func (a *Arena) Keep(stream io.Reader) ([]byte, error) {
	a.mutex.Lock()
	allowed := max(0, min(a.room, keptSize-a.kept)) / 4
	a.mutex.Unlock()
	head, err := io.ReadAll(io.LimitReader(stream, allowed+1))
	if err != nil {
		return nil, err
	}
	if int64(len(head)) <= allowed {
		a.mutex.Lock()
		defer a.mutex.Unlock()
		a.kept += int64(len(head))
		return head, nil
	}
	file, err := a.temporaryFile()
	if err != nil {
		return nil, diskError(err)
	}
	defer func() { _ = file.Close() }()
	if _, err := io.Copy(file, io.MultiReader(bytes.NewReader(head), stream)); err != nil {
		if _, writing := errors.AsType[*os.PathError](err); writing {
			return nil, diskError(err)
		}
		return nil, err
	}
	return a.MapFile(file)
}

func (a *Arena) own(region mmap.MMap, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.mappings = append(a.mappings, region)
	return region, nil
}

// Close releases every buffer. It may be called more than once.
func (a *Arena) Close() error {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	var err error
	for _, region := range a.mappings {
		err = errors.Join(err, region.Unmap())
	}
	a.mappings = nil
	return err
}
