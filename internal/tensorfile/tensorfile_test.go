package tensorfile

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func sample(t testing.TB) (File, string, []byte) {
	file := File{map[string]string{"note": `{"name":"héllo \u003c"}`}, map[string]Tensor{"a": {[]int{2, 2}, []float32{1, 2, 3, 4}}, "b": {[]int{1}, []float32{-0.5}}}}
	path := filepath.Join(t.TempDir(), "file.safetensors")
	if err := file.Write(path); err != nil {
		t.Fatal(err)
	}
	contents, _ := os.ReadFile(path)
	return file, path, contents
}

func TestEveryTruncationAndBitFlipIsRefusedAsDamage(t *testing.T) {
	want, path, contents := sample(t)
	read := func(contents []byte) (File, error) {
		if err := os.WriteFile(path, contents, 0o666); err != nil {
			t.Fatal(err)
		}
		return Read(path)
	}
	if got, err := read(contents); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("read %v, %v", got, err)
	}
	for i := range contents {
		if _, err := read(contents[:i]); !errors.Is(err, ErrDamaged) {
			t.Errorf("the first %d bytes were accepted", i)
		}
		for bit := range 8 {
			flipped := bytes.Clone(contents)
			flipped[i] ^= 1 << bit
			if _, err := read(flipped); !errors.Is(err, ErrDamaged) {
				t.Errorf("with bit %d of byte %d flipped, in %q, got %v", bit, i, flipped[max(i-8, 0):i+1], err)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	_, _, contents := sample(f)
	_, want, err := parse(contents)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(contents)
	f.Fuzz(func(t *testing.T, contents []byte) {
		if _, got, err := parse(contents); err == nil && !reflect.DeepEqual(got, want) {
			t.Errorf("other tensors passed the checksum: %v", got)
		}
	})
}

// The script also checks that the checksum is as docs/runs.md says.
func TestPythonReadsTheFileAndItsNewerVersionIsRefused(t *testing.T) {
	python := os.Getenv("SACTRAIN_PYTHON")
	if python == "" {
		t.Skip("set SACTRAIN_PYTHON to a Python with safetensors and numpy")
	}
	_, path, _ := sample(t)
	const script = `
import hashlib, sys, safetensors, safetensors.numpy as st
tensors, metadata = st.load_file(sys.argv[1]), safetensors.safe_open(sys.argv[1], "np").metadata()
assert tensors["a"].tolist() == [[1, 2], [3, 4]]
def checksum():
    text = "".join(f"{k}\0{v}\0" for k, v in sorted(metadata.items()) if k != "sha256").encode()
    for name, t in sorted(tensors.items()):
        text += f"{name}\0[{' '.join(map(str, t.shape))}]\0".encode() + t.tobytes()
    return hashlib.sha256(text).hexdigest()
assert metadata["sha256"] == checksum()
metadata["sactrain_format"] = "99"
metadata["sha256"] = checksum()
st.save_file(tensors, sys.argv[1], metadata)`
	if output, err := exec.Command(python, "-c", script, path).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	if _, err := Read(path); err == nil || !strings.Contains(err.Error(), "Upgrade sactrain") {
		t.Errorf("version 99 gives %v", err)
	}
}
