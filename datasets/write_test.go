package datasets

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var nativeExtensions = []string{".parquet", ".arrow"}

func writeNative(t *testing.T, extension string, d *Dataset) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "log"+extension)
	if err := Write(path, d); err != nil {
		t.Fatal(err)
	}
	return path
}

func reload(t *testing.T, extension string, d *Dataset) *Dataset {
	t.Helper()
	loaded, err := Load([]string{writeNative(t, extension, d)}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = loaded.Close() })
	return loaded
}

func TestPythonLibrariesReadTheNativeTable(t *testing.T) {
	python := os.Getenv("SACTRAIN_PYTHON")
	if python == "" {
		t.Skip("SACTRAIN_PYTHON is not set")
	}
	command := exec.Command(python, filepath.Join("testdata", "check_native.py"),
		writeNative(t, ".parquet", tankLog()), writeNative(t, ".arrow", tankLog()))
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func TestWriteTakesNextObservationsFromFollowingRows(t *testing.T) {
	want := tankLog()
	want.Observations = []float32{0, 10, 1, 11, 100, 20, 101, 21}
	want.NextObservations = []float32{1, 11, 2, 12, 101, 21, 101, 21}
	want.Actions, want.Rewards = []float32{5, 15, 45, 55}, []float32{1, 2, -1, 0.25}
	want.Times = []float64{0.5, 1.5, 4.5, 5.5}
	want.Episodes = []Episode{{Steps: 2}, {Start: 2, Steps: 2, Terminal: true, Midway: true}}
	for _, extension := range nativeExtensions {
		if got := reload(t, extension, tankLog()); got.Fingerprint() != want.Fingerprint() {
			t.Errorf("%s: got %+v, want %+v", extension, got, want)
		}
	}
}

func TestManyBatchesSurviveTheRoundTrip(t *testing.T) {
	const rows, width = 5000, 500
	d := &Dataset{
		ActionNames: []string{"valve"}, ActionLow: []float32{-1}, ActionHigh: []float32{rows},
		Episodes: []Episode{{Steps: rows / 2, Terminal: true}, {Start: rows / 2, Steps: rows / 2, Terminal: true}},
	}
	for column := range width {
		d.ObservationNames = append(d.ObservationNames, "s"+strings.Repeat("'", column))
	}
	ramp := make([]float32, rows*width+1)
	for i := range ramp {
		ramp[i] = float32(i)
	}
	d.Observations, d.NextObservations, d.Actions, d.Rewards = ramp[:rows*width], ramp[1:], ramp[:rows], ramp[7:rows+7]
	for _, extension := range nativeExtensions {
		got := reload(t, extension, d)
		if got.Fingerprint() != d.Fingerprint() || got.Source.Ambiguous != nil {
			t.Errorf("%s changed the data: episodes %v, ambiguous %v", extension, got.Episodes, got.Source.Ambiguous)
		}
	}
}

func TestRefusedWriteChangesNothing(t *testing.T) {
	folder := t.TempDir()
	existing := filepath.Join(folder, "old.parquet")
	if err := os.WriteFile(existing, []byte("precious"), 0o600); err != nil {
		t.Fatal(err)
	}
	ambiguous, empty := tankLog(), tankLog()
	ambiguous.Source.Ambiguous = errors.New("pass --time-limit")
	empty.Episodes = []Episode{{Steps: 1}}
	for _, c := range []struct {
		name, want string
		data       *Dataset
	}{
		{"old.parquet", "already exists", tankLog()},
		{"log.csv", ".parquet, .arrow or .feather", tankLog()},
		{"absent/log.arrow", "there is no folder", tankLog()},
		{"log.arrow", "--time-limit", ambiguous},
		{"log.arrow", "no transition", empty},
	} {
		if err := Write(filepath.Join(folder, c.name), c.data); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.name, err, c.want)
		}
	}
	entries, _ := os.ReadDir(folder)
	if contents, _ := os.ReadFile(existing); len(entries) != 1 || !slices.Equal(contents, []byte("precious")) {
		t.Errorf("the folder holds %v, and the old file %q", entries, contents)
	}
}
