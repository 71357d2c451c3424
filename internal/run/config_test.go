package run

import (
	"os"
	"path/filepath"
	"testing"

	"sactrain/internal/settings"
)

func resolveText(t *testing.T, path string, text []byte) (Config, error) {
	if err := os.WriteFile(path, text, 0o666); err != nil {
		t.Fatal(err)
	}
	table, err := settings.ReadTOML(path)
	if err != nil {
		return Config{}, err
	}
	return Resolve(settings.FromTable(table, path))
}

// A run stores its config and reads it again to resume, so whatever is accepted must survive that.
func FuzzConfigSurvivesBeingStored(f *testing.F) {
	for _, seed := range []string{
		"", "algo = 'cql'\nhidden = [8, 8]\nsteps = 1e5", "gamma = 1.5", "hidden = '64,64'\nseed = '1_000'",
		"observation = ['a b', 'c\"*']\naction_low = -1\nreward = \"x['y']\\n\"", "[base]\nbatch = 1", "order = 2024-01-02",
	} {
		f.Add([]byte(seed))
	}
	path := filepath.Join(f.TempDir(), "config.toml")
	f.Fuzz(func(t *testing.T, text []byte) {
		config, err := resolveText(t, path, text)
		if err != nil {
			return
		}
		stored, err := settings.Encode(&config)
		if err != nil {
			t.Fatal(err)
		}
		again, err := resolveText(t, path, stored)
		if changes := settings.Changes(&config, &again); err != nil || len(changes) > 0 {
			t.Errorf("storing it changed %v: %v", changes, err)
		}
	})
}
