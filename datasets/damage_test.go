package datasets

import (
	"bytes"
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

var damages = flag.Int("damages", 100, "truncations, and bit flips, to try on each file")

func contentsOf(t testing.TB, path string) []byte {
	t.Helper()
	contents, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return contents
}

// loadSmall loads a few kilobytes, which may be refused, but must not take much memory or give a broken dataset.
func loadSmall(t *testing.T, path string, options Options) error {
	const mostBytes = 256 << 20
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	d, err := Load([]string{path}, options)
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > mostBytes {
		t.Errorf("loading took %d MB: %v", (after.TotalAlloc-before.TotalAlloc)>>20, err)
	}
	if err != nil {
		return err
	}
	assertEqual(t, "observations", len(d.Observations), len(d.Rewards)*d.ObservationSize())
	assertEqual(t, "actions", len(d.Actions), len(d.Rewards)*d.ActionSize())
	for _, e := range d.Episodes {
		for row := e.Start; row < e.Start+e.Steps; row++ {
			for j, a := range d.Action(row) {
				if !(d.ActionLow[j] <= a && a <= d.ActionHigh[j]) {
					t.Errorf("action %g is outside [%g, %g]", a, d.ActionLow[j], d.ActionHigh[j])
				}
			}
		}
	}
	return d.Close()
}

func TestCutFilesAreRefusedAndFlippedBitsDoNoHarm(t *testing.T) {
	var paths []string
	for _, name := range []string{"pandas.parquet", "polars.parquet", "pandas.feather", "polars.arrows", "pandas.csv.gz", "fortran.npz", "imitation.npz", "pandas.json"} {
		paths = append(paths, filepath.Join(fixtures, name))
	}
	for _, name := range []string{"native.parquet", "native.arrow"} {
		paths = append(paths, filepath.Join(t.TempDir(), name))
		if err := Write(paths[len(paths)-1], loadOrFail(t, Options{}, paths[0])); err != nil {
			t.Fatal(err)
		}
	}
	random, folder := rand.New(rand.NewPCG(1, 2)), t.TempDir()
	for _, path := range paths {
		whole, name := contentsOf(t, path), filepath.Base(path)
		load := func(contents []byte) error {
			if err := os.WriteFile(filepath.Join(folder, name), contents, 0o600); err != nil {
				t.Fatal(err)
			}
			return loadSmall(t, filepath.Join(folder, name), Options{})
		}
		for range *damages {
			size := random.IntN(len(whole))
			if err := load(whole[:size]); err == nil || !strings.Contains(err.Error(), name) {
				t.Errorf("the first %d bytes of %s gave %v", size, name, err)
			}
			flipped := bytes.Clone(whole)
			flipped[random.IntN(len(flipped))] ^= 1 << random.IntN(8)
			_ = load(flipped)
		}
	}
}

func TestArrowStreamsMustEndExactlyOnce(t *testing.T) {
	stream, err := os.ReadFile(filepath.Join(fixtures, "polars.arrows"))
	if err != nil {
		t.Fatal(err)
	}
	assertRefused(t, folderOf(t, "log.arrows", string(stream[:len(stream)-8])), Options{}, "cut short")
	assertRefused(t, folderOf(t, "log.arrows", string(stream)+string(stream)), Options{}, "follows its end marker")
}

// A large count anywhere in the file must not reach an allocation, which would end the process.
func TestHugeLengthsInArrowAreNeverAllocated(t *testing.T) {
	stream, err := os.ReadFile(filepath.Join(fixtures, "polars.arrows"))
	if err != nil {
		t.Fatal(err)
	}
	refused := 0
	for i := 0; i < len(stream); i += 4 {
		// The small changes move a vector, so that other bytes are read as its counts.
		for _, first := range []byte{0x7f, stream[i] ^ 4, stream[i] ^ 8, stream[i] ^ 16, stream[i] ^ 32} {
			damaged := bytes.Clone(stream)
			copy(damaged[i:], []byte{first, 0, 0, 0})
			if d, err := Load([]string{folderOf(t, "log.arrows", string(damaged))}, Options{}); err != nil {
				refused++
			} else {
				_ = d.Close()
			}
		}
	}
	assertEqual(t, "some damage is refused", refused > 0, true)
}

func FuzzTextLayouts(f *testing.F) {
	f.Add("episode,t,obs_0,obs_1,action,reward,done\n1,0,1,2,0.5,1,0\n1,1,2,3,0.25,1,TRUE\n", "")
	f.Add("Title\n\nTime;eps_id;state;act;rew\n01/02/2024 10:00;a;[1, 2];0,5;1\n13/02/2024 10:00;a;[2, 3];1,5;\n", "state[0] - act")
	f.Add(`{"mdp_id":"a","sequence_number":1,"state_features":{"0":1},"action":{"1":0.5},"reward":1}`+"\n", "")
	f.Add(string(contentsOf(f, filepath.Join(fixtures, "pandas.jsonl"))), "")
	f.Fuzz(func(t *testing.T, text, reward string) {
		_ = loadSmall(t, folderOf(t, "log.csv", text), Options{Reward: reward, Missing: "drop"})
	})
}

func FuzzLayoutDescriptions(f *testing.F) {
	descriptions := [][2]string{{"minari/arrow-v0", "data/metadata.json"}, {"lerobot-v3.0", "meta/info.json"}}
	folder := f.TempDir()
	for i, d := range descriptions {
		if err := os.CopyFS(filepath.Join(folder, d[0]), os.DirFS(filepath.Join(fixtures, d[0]))); err != nil {
			f.Fatal(err)
		}
		f.Add(uint(i), contentsOf(f, filepath.Join(fixtures, d[0], d[1])))
	}
	f.Fuzz(func(t *testing.T, which uint, description []byte) {
		d := descriptions[which%2]
		if err := os.WriteFile(filepath.Join(folder, d[0], d[1]), description, 0o600); err != nil {
			t.Fatal(err)
		}
		_ = loadSmall(t, filepath.Join(folder, d[0]), Options{})
	})
}
