package memory

import (
	"crypto/rand"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// createVanishing returns a file that the system deletes once its last handle and mapping are gone.
func createVanishing(folder string) (*os.File, error) {
	const flags = os.O_RDWR | os.O_CREATE | os.O_EXCL | windows.O_FILE_FLAG_DELETE_ON_CLOSE
	return os.OpenFile(filepath.Join(folder, "sactrain-"+rand.Text()), flags, 0o600)
}
