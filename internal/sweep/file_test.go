package sweep

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sactrain/internal/fault"
	"sactrain/internal/settings"
)

const onPendulum = "data = 'builtin:pendulum'\n"

func request(t *testing.T, text string) Request {
	t.Helper()
	path := filepath.Join(t.TempDir(), "sweep.toml")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return Request{File: path}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func planOf(t *testing.T, text string) *Plan { return must(Read(request(t, text))) }

func TestLaterSettingsWin(t *testing.T) {
	r := request(t, `
seeds = 2
data = ['logs/a.csv', ['b1.csv', 'b2.csv'], {name = 'c', path = 'builtin:pendulum', steps = 20, batch = 20, critics = 20}]
[base]
steps = 10
batch = 10
critics = 10
[[variant]]
name = 'v'
critics = 40
seeds = [7]
data = 'c'`)
	r.DataDir, r.Settings = t.TempDir(), must(settings.FromPairs([]string{"batch=30", "critics=30"}))
	var got []string
	plan := must(Read(r))
	for _, task := range must(plan.Tasks(Shard{})) {
		got = append(got, fmt.Sprintln(task, task.config.Steps, task.config.Batch, task.config.Critics))
	}
	want := []string{
		"base on a, seed 0 10 30 30\n", "base on a, seed 1 10 30 30\n", "base on b1, seed 0 10 30 30\n", "base on b1, seed 1 10 30 30\n",
		"base on c, seed 0 20 30 30\n", "base on c, seed 1 20 30 30\n", "v on c, seed 7 20 30 40\n",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got, want := plan.Cells[1].Paths, []string{filepath.Join(r.DataDir, "b1.csv"), filepath.Join(r.DataDir, "b2.csv")}; !slices.Equal(got, want) {
		t.Errorf("got paths %q, want %q", got, want)
	}
}

func TestKeyFollowsOnlyTheResolvedSettings(t *testing.T) {
	lastKey := func(text string) string {
		cells := planOf(t, onPendulum+"seeds = 1\n"+text).Cells
		return cells[len(cells)-1].Trials[0].Key
	}
	want := lastKey("[base]\npolyak = 0.5")
	for _, same := range []string{"[grid]\npolyak = [0.1, 5e-1]", "[base]\nthreads = 3\n[[variant]]\nname = 'x'\npolyak = 0.5\ngamma = 0.99"} {
		if lastKey(same) != want {
			t.Errorf("%q has another key", same)
		}
	}
	for _, other := range []string{"[base]\ngamma = 0\npolyak = 0.5", "[base]\nsteps = 5\n[grid]\npolyak = [0.5]"} {
		if lastKey(other) == want {
			t.Errorf("%q has the same key", other)
		}
	}
}

func TestShardsPartitionTheTrials(t *testing.T) {
	// Of the grid's six points, one is the base.
	plan := planOf(t, onPendulum+"[base]\ncritics = 2\nhidden = [8]\n[grid]\ncritics = [2, 3, 4]\nhidden = [[8], [8, 8]]")
	for _, from := range []int{0, 1} {
		for _, count := range []int{1, 4, 40} {
			keys := map[string]int{}
			for i := range count {
				var shard Shard
				if err := shard.UnmarshalText(fmt.Appendf(nil, "%d/%d", from+i, count)); err != nil {
					t.Fatal(err)
				}
				for _, task := range must(plan.Tasks(shard)) {
					if keys[task.Key]++; keys[task.Key] > 1 {
						t.Errorf("%v is in two of %d shards", task, count)
					}
				}
			}
			if len(keys) != 30 {
				t.Errorf("%d shards hold %d trials, want 30", count, len(keys))
			}
		}
	}
}

func TestMoreDrawsKeepTheEarlierOnes(t *testing.T) {
	const ranges = "\npolyak = {log_uniform = [1e-4, 1]}\ngamma = {uniform = [0.5, 0.9]}\ncritics = [2, 5]"
	few, many := planOf(t, onPendulum+"[random]\ndraws = 3"+ranges), planOf(t, onPendulum+"seeds = 1\n[random]\ndraws = 400"+ranges)
	for i, cell := range few.Cells {
		if cell.Variant != many.Cells[i].Variant {
			t.Errorf("draw %d went from %s to %s", i, cell.Variant, many.Cells[i].Variant)
		}
	}
	var belowMedian [3]int
	for _, task := range must(many.Tasks(Shard{}))[1:] {
		for i, below := range []bool{task.config.Polyak < 0.01, task.config.Gamma < 0.7, task.config.Critics == 2} {
			if below {
				belowMedian[i]++
			}
		}
	}
	if slices.Min(belowMedian[:]) < 160 || slices.Max(belowMedian[:]) > 240 {
		t.Errorf("%v of 400 draws are below their range's median", belowMedian)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"seeds = 2":                                 "there is no data",
		"data = ['x/a.csv', 'y/a.csv']":             `two datasets are called "a"`,
		"data = [{name = 'a'}]":                     "data entry 1: path must be text",
		"data = [{path = 'a.csv', stepz = 1}]":      `dataset "a": there is no setting "stepz"`,
		onPendulum + "steps = 5":                    "settings go under [base]",
		onPendulum + "seeds = 0":                    "gives no seed",
		onPendulum + "seeds = [-1]":                 "seeds holds -1",
		onPendulum + "seeds = 1e12":                 "more than 100000 trials",
		onPendulum + "base = 1":                     "base must be a table",
		onPendulum + "[base]\nseed = 3":             "Write seeds = [3]",
		onPendulum + "[base]\nseeds = 3":            "above the first [section]",
		onPendulum + "[grid]\ncritcs = [1]":         `Did you mean "critics"?`,
		onPendulum + "[grid]\npolyak = [0.1, 7]":    "polyak=7 on pendulum",
		onPendulum + "[grid]\npolyak = 0.1":         "must list the values",
		onPendulum + "[random]\ngamma = [0.5]":      "needs a count",
		onPendulum + "[variant.wide]\nbatch = 1":    "there is no name",
		onPendulum + "[[variant]]\nname = 'base'":   "is taken",
		onPendulum + "[[variant]]\nname = \"a\\n\"": "printable text",

		onPendulum + "[[variant]]\nname = 'a'\ndata = 'b'":                 `there is no dataset "b"`,
		onPendulum + "[random]\ndraws = 1\ngamma = {log_uniform = [0, 1]}": "0 < LOW < HIGH",
	} {
		_, err := Read(request(t, text))
		if fault.ExitCode(err) != 2 || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "sweep.toml") {
			t.Errorf("%q: got %v, want bad input with %q", text, err, want)
		}
	}
}

func TestShippedAblationsAreValid(t *testing.T) {
	files := must(filepath.Glob("../../scripts/ablations/*.toml"))
	if len(files) == 0 {
		t.Fatal("found no ablation")
	}
	for _, file := range files {
		plan, err := Read(Request{File: file})
		if err == nil {
			err = Check(t.Context(), must(plan.Tasks(Shard{})))
		}
		if err != nil {
			t.Error(err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		"seeds = [3, 7]\noffline = true\n[base]\nhidden = [8]", "[[variant]]\nname = 'a'\nkl = 'off'\nseeds = 1\ndata = ['pendulum']",
		"[grid]\npolyak = [0.1, 0.2]\nhidden = [[4], [4, 4]]",
		"[random]\ndraws = 2\ngamma = { uniform = [0.5, 0.9] }\ncritic_rate = { log_uniform = [1e-4, 1e-2] }\ncritics = [2, 3]",
	} {
		f.Add(onPendulum + seed)
	}
	f.Add("seeds = 1\ndata = [['a', 'b'], { name = 'c', path = 'builtin:pendulum', steps = 5 }]")
	f.Fuzz(func(t *testing.T, text string) {
		plan, err := Read(request(t, text))
		if err != nil && fault.ExitCode(err) != 2 || err == nil && len(plan.Cells) == 0 {
			t.Errorf("got %v, and neither trials nor an error of input", err)
		}
	})
}
