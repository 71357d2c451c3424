package audit

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sactrain/datasets"
)

func TestPublishedLogsRaiseNoFalseAlarm(t *testing.T) {
	folder := os.Getenv("SACTRAIN_TESTDATA")
	if folder == "" {
		t.Skip("SACTRAIN_TESTDATA is not set")
	}
	options := map[string]datasets.Options{"smpl-pensim-csv": {
		Observation: []string{"Time Step", "pH", "Temperature", "* flow rate", "*ing water", "Vessel Weight", "Dissolved*"},
		Action:      []string{"Discharge rate", "* feed rate", "Aeration rate", "Back pressure", "Water inj*"},
		Reward:      "Yield Per Step",
	}}
	for path, want := range map[string][]Kind{
		"rllib-pendulum/pendulum-v1_enormous":            nil,
		"reagent-pendulum/pendulum_pre_timeline.json.gz": nil,
		"smpl-pensim-csv":                                nil,
		"d3rlpy-v1-pendulum/pendulum_v1.1.0.h5":          nil,
		"d4rl-slices/halfcheetah_medium.hdf5":            nil,
		"d4rl-slices/walker2d_medium-v2.hdf5":            nil,
		"d4rl-slices/door-human-v0.hdf5":                 nil,
		// This expert adds no noise: its episodes settle to the last digit of a float32.
		"sb-expert-pendulum/expert_pendulum.npz": {DeterministicActions},
	} {
		t.Run(path, func(t *testing.T) {
			options := options[path]
			options.Python = os.Getenv("SACTRAIN_PYTHON")
			if options.Python == "" && strings.HasSuffix(path, "5") {
				t.Skip("SACTRAIN_PYTHON is not set")
			}
			d, err := datasets.Load([]string{filepath.Join(folder, path)}, options)
			if err != nil {
				t.Fatal(err)
			}
			defer func() { _ = d.Close() }()
			// Piles on a bound are counted, not inferred, and an ambiguous flag is the reader's verdict.
			found := slices.DeleteFunc(Of(d).Findings, func(f Finding) bool { return f.Kind == ActionsAtBound || f.Kind == AmbiguousEnds })
			if !slices.EqualFunc(found, want, func(f Finding, kind Kind) bool { return f.Kind == kind }) {
				t.Errorf("got %+v, want %v", found, want)
			}
		})
	}
}
