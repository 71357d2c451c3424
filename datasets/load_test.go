package datasets

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strconv"
	"strings"
	"testing"
)

const fixtures = "testdata/logs"

func environment(t testing.TB, name string) string {
	t.Helper()
	if os.Getenv(name) == "" {
		t.Skip(name + " is not set")
	}
	return os.Getenv(name)
}

func loadOrFail(t *testing.T, options Options, paths ...string) *Dataset {
	t.Helper()
	d, err := Load(paths, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = d.Close() })
	dropped := 0
	for _, count := range d.Source.Dropped {
		dropped += count
	}
	assertEqual(t, "transitions plus dropped rows", d.Transitions()+dropped, d.Source.Rows)
	return d
}

// folderOf writes alternating names and contents into a new folder.
func folderOf(t *testing.T, files ...string) string {
	t.Helper()
	folder := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		if err := os.WriteFile(filepath.Join(folder, files[i]), []byte(files[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func assertEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func assertRefused(t *testing.T, path string, options Options, parts ...string) {
	t.Helper()
	_, err := Load([]string{path}, options)
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("error is %v, want one with %q", err, part)
		}
	}
}

func optionsFor(t *testing.T, path string) Options {
	if strings.Contains(path, "hdf5") || strings.HasSuffix(path, ".h5") || strings.Contains(path, "minari-door") {
		return Options{Python: environment(t, "SACTRAIN_PYTHON")}
	}
	return Options{}
}

// The values are those that scripts/make_fixtures.py describes.
func TestEveryFormatAndLayoutGivesTheSameLog(t *testing.T) {
	for name, want := range map[string]struct {
		layout  string
		hasNext bool
	}{
		"pandas.parquet": {"table", true}, "pandas.feather": {"table", true}, "pandas.csv.gz": {"table", true},
		"pandas.jsonl": {"table", true}, "pandas.json": {"table", true},
		"polars.parquet": {"table", false}, "polars.arrow": {"table", false}, "polars.arrows": {"table", false},
		"lerobot-v2.1": {"LeRobot", false}, "lerobot-v3.0": {"LeRobot", false},
		"d4rl.hdf5": {"D4RL", true}, "fortran.npz": {"D4RL", false}, "imitation.npz": {"imitation", true},
		"d3rlpy.h5": {"d3rlpy v2", false}, "minari/hdf5-v0": {"Minari", true}, "minari/arrow-v0": {"Minari", true},
	} {
		t.Run(name, func(t *testing.T) {
			d := loadOrFail(t, optionsFor(t, name), filepath.Join(fixtures, name))
			assertEqual(t, "layout", d.Source.Layout, want.layout)
			assertEqual(t, "observations", d.Observations, []float32{0, 0, 1, -0.5, 2, -1, 100, 0, 101, -0.5})
			assertEqual(t, "actions", d.Actions, []float32{0, 0.25, 0.5, 0.25, 0.5})
			assertEqual(t, "rewards", d.Rewards, []float32{0, 1, 2, 10, 11})
			assertEqual(t, "episodes", d.Episodes, []Episode{{Steps: 3, Terminal: true}, {Start: 3, Steps: 2}})
			var next []float32
			if want.hasNext {
				next = []float32{1, -0.5, 2, -1, 3, -1.5, 101, -0.5, 102, -1}
			}
			assertEqual(t, "next observations", d.NextObservations, next)
		})
	}
}

func TestMinariByIDWithItsBoundsAndAChosenObservation(t *testing.T) {
	t.Setenv("MINARI_DATASETS_PATH", filepath.Join(fixtures, "minari"))
	d := loadOrFail(t, Options{Observation: []string{"observations.x"}}, "arrow-v0")
	assertEqual(t, "bounds", [][]float32{d.ActionLow, d.ActionHigh}, [][]float32{{-2}, {2}})
	assertEqual(t, "source of bounds", d.Source.Bounds, "metadata")
	assertEqual(t, "next observations", d.NextObservations, []float32{1, 2, 3, 101, 102})
}

func TestValuesAreNamed(t *testing.T) {
	for name, want := range map[string][]string{
		"pandas.parquet": {"observation_0", "observation_1", "action_0"},
		"polars.arrow":   {"state.x", "state.y", "action_0"},
		"lerobot-v3.0":   {"observation.state.x", "observation.state.y", "action.grip"},
	} {
		d := loadOrFail(t, Options{}, filepath.Join(fixtures, name))
		assertEqual(t, name, append(d.ObservationNames, d.ActionNames...), want)
	}
}

func TestFaultyBinaryFilesAreRefused(t *testing.T) {
	for name, message := range map[string]string{
		"ragged.parquet": `row 2: column "obs" does not have the 2 values`, "ragged.feather": `row 2: column "obs" does not have the 2 values`,
		"null.parquet": `row 2: column "obs"`, "null.feather": `row 2: column "obs"`,
		"pickled.npz": "pickled", "images.npz": "images", "discrete.npz": "discrete", "minari": "mixes formats", "absent.csv": "no such file",
	} {
		assertRefused(t, filepath.Join(fixtures, name), Options{}, name, message)
	}
	assertRefused(t, filepath.Join(fixtures, "d4rl.hdf5"), Options{Python: "no-such-python"}, "pip install h5py")
}

func TestANullListSplitsItsEpisode(t *testing.T) {
	for _, name := range []string{"null.parquet", "null.feather"} {
		d := loadOrFail(t, Options{Missing: "drop"}, filepath.Join(fixtures, name))
		assertEqual(t, name, d.Episodes, []Episode{{Steps: 1}, {Start: 2, Steps: 1, Midway: true}})
		assertEqual(t, name, d.Observation(2), []float32{4, 5})
	}
}

func TestMappedDataEqualsDataInMemoryAndLeavesNoFile(t *testing.T) {
	var text strings.Builder
	text.WriteString("obs_0,obs_1,action,reward,episode\n")
	const rows = 150_000
	for row := range rows {
		fmt.Fprintf(&text, "%d,%d,%d,1,%d\n", row, -row, row%7, row%3)
	}
	logs, temporary := folderOf(t, "log.csv", text.String()), t.TempDir()
	inMemory, mapped := loadOrFail(t, Options{}, logs), loadOrFail(t, Options{MemoryLimit: 1, TempDir: temporary}, logs)
	assertEqual(t, "last observation of the first unit", mapped.Observation(rows/3-1), []float32{rows - 3, 3 - rows})
	assertEqual(t, "same observations", reflect.DeepEqual(mapped.Observations, inMemory.Observations), true)
	assertEqual(t, "same actions", reflect.DeepEqual(mapped.Actions, inMemory.Actions), true)
	assertEqual(t, "episodes", mapped.Episodes, inMemory.Episodes)
	if left, _ := os.ReadDir(temporary); len(left) > 0 && runtime.GOOS != "windows" {
		t.Errorf("%v is left in the temporary folder", left)
	}
	assertRefused(t, logs, Options{MemoryLimit: 1, TempDir: filepath.Join(logs, "log.csv")}, "--temp-dir")
}

func assertRewardSum(t *testing.T, d *Dataset, want float64) {
	t.Helper()
	sum := 0.0
	for _, reward := range d.Rewards {
		sum += float64(reward)
	}
	if math.Abs(sum-want) > 1e-4+1e-6*math.Abs(want) {
		t.Errorf("rewards sum to %v, want %v", sum, want)
	}
}

func TestPublishedDatasetsNeedNoFlags(t *testing.T) {
	root := environment(t, "SACTRAIN_TESTDATA")
	expected, err := os.ReadFile(filepath.Join(root, "expected.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range strings.Split(strings.TrimSpace(string(expected)), "\n")[1:] {
		want := strings.Split(line, "\t")
		t.Run(want[0], func(t *testing.T) {
			t.Parallel()
			d := loadOrFail(t, optionsFor(t, want[0]), filepath.Join(root, want[0]))
			for i, got := range []int{d.Steps(), len(d.Episodes), d.ObservationSize(), d.ActionSize()} {
				if want[i+1] != "-" {
					assertEqual(t, []string{"steps", "episodes", "observation size", "action size"}[i], strconv.Itoa(got), want[i+1])
				}
			}
			sum, _ := strconv.ParseFloat(want[5], 64)
			assertRewardSum(t, d, sum)
			assertEqual(t, "ambiguity", d.Source.Ambiguous, nil)
		})
	}
}

func TestRLlibEpisodesAreJoinedInOrderAcrossShards(t *testing.T) {
	d := loadOrFail(t, Options{}, filepath.Join(environment(t, "SACTRAIN_TESTDATA"), "rllib-pendulum", "pendulum-v1_enormous"))
	for _, e := range d.Episodes {
		last := e.Start + e.Steps - 1
		assertEqual(t, "next observations", d.NextObservations[3*e.Start:3*last], d.Observations[3*(e.Start+1):3*(last+1)])
	}
}

func TestFermentationLogsLoadWithColumnFlags(t *testing.T) {
	root := environment(t, "SACTRAIN_TESTDATA")
	d := loadOrFail(t, Options{
		Observation: []string{"*"},
		Action:      []string{"Discharge rate, *feed rate,Aeration rate,Back pressure", "Water injection/dilution"},
		Reward:      "Yield Per Step",
	}, filepath.Join(root, "smpl-pensim-csv"))
	assertEqual(t, "sizes", []int{d.ObservationSize(), d.ActionSize()}, []int{9, 6})
	assertEqual(t, "episodes", d.Episodes, []Episode{{Steps: 1150}, {Start: 1150, Steps: 1150}})
	assertRewardSum(t, d, 7255.876)
}

func TestPublishedDiscreteDatasetIsRefused(t *testing.T) {
	path := filepath.Join(environment(t, "SACTRAIN_TESTDATA"), "d3rlpy-v1-pendulum", "cartpole_v1.1.0.h5")
	assertRefused(t, path, optionsFor(t, path), "discrete")
}

// BenchmarkLoad is run by scripts/bench/load.py.
func BenchmarkLoad(b *testing.B) {
	path := environment(b, "SACTRAIN_BENCH_DATA")
	for b.Loop() {
		d, err := Load([]string{path}, Options{})
		if err != nil {
			b.Fatal(err)
		}
		b.StopTimer()
		_ = d.Close()
		b.StartTimer()
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	b.ReportMetric(float64(stats.HeapSys), "heap-bytes")
}
