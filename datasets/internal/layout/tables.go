package layout

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sactrain/datasets/internal/format"
	"sactrain/datasets/internal/table"
)

const (
	nativeVersion = 1
	leRobotInfo   = "meta/info.json"
)

func hasFields(t table.Table, names ...string) bool {
	return t != nil && !slices.ContainsFunc(names, func(name string) bool {
		return !slices.ContainsFunc(t.Fields(), func(field table.Field) bool { return field.Name == name })
	})
}

// plainTable takes any table. RLlib's and ReAgent's differ from others only in names that are among the usual ones.
func plainTable(file *format.File) ([]Part, Traits, error) {
	traits := Traits{Layout: "table"}
	switch {
	case file.Table == nil:
		return nil, traits, nil
	case hasFields(file.Table, "eps_id", "obs", "actions"):
		traits = Traits{Layout: "RLlib", IndexActions: true}
	case hasFields(file.Table, "mdp_id", "sequence_number"):
		traits.Layout = "ReAgent"
	}
	return []Part{{Table: file.Table}}, traits, nil
}

// native reads the table that sactrain writes.
func native(file *format.File) ([]Part, Traits, error) {
	if file.Metadata == "" {
		return nil, Traits{}, nil
	}
	var stored struct {
		Version          int
		ObservationNames []string  `json:"observation_names"`
		ActionNames      []string  `json:"action_names"`
		Low              []float64 `json:"action_low"`
		High             []float64 `json:"action_high"`
	}
	err := json.Unmarshal([]byte(file.Metadata), &stored)
	switch {
	case stored.Version > nativeVersion:
		return nil, Traits{}, fmt.Errorf("it has format version %d, and this sactrain reads up to version %d. Upgrade sactrain", stored.Version, nativeVersion)
	case err != nil || stored.Version < 1 || len(stored.Low) != len(stored.High):
		return nil, Traits{}, table.Damaged("its sactrain metadata cannot be read")
	}
	return []Part{{Table: file.Table}}, Traits{
		Layout:   "sactrain",
		Names:    map[string][]string{"observation": stored.ObservationNames, "action": stored.ActionNames},
		Low:      stored.Low,
		High:     stored.High,
		LocalIDs: true,
		usual:    map[Role][]string{Order: nil, Time: {"time"}, Midway: {"midway"}},
	}, nil
}

// leRobot reads versions 2 and 3, which differ only in how many episodes a file holds.
func leRobot(file *format.File) ([]Part, Traits, error) {
	if !hasFields(file.Table, "episode_index", "frame_index") {
		return nil, Traits{}, nil
	}
	// Some datasets set next.done on more than the last frame.
	traits := Traits{Layout: "LeRobot", FlagsAtEnd: true}
	var states []string
	for _, field := range file.Table.Fields() {
		if strings.HasPrefix(field.Name, "observation.") && !strings.HasPrefix(field.Name, "observation.image") && field.Unusable == "" {
			states = append(states, field.Name)
		}
	}
	if states != nil {
		traits.defaults = Request{Observation: states}
	}
	var info struct {
		Features map[string]struct{ Names any }
	}
	// The files are at data/chunk-N/ below the root. The description adds only names, so it may be absent.
	if text, err := os.ReadFile(filepath.Join(file.Path, "../../..", leRobotInfo)); err == nil && json.Unmarshal(text, &info) == nil {
		traits.Names = map[string][]string{}
		for name, feature := range info.Features {
			traits.Names[name] = featureNames(name, feature.Names)
		}
	}
	return []Part{{Table: file.Table}}, traits, nil
}

// featureNames reads a list of names, which may be wrapped as in {"motors": [...]}.
func featureNames(feature string, names any) []string {
	if wrapper, ok := names.(map[string]any); ok && len(wrapper) == 1 {
		for _, inner := range wrapper {
			names = inner
		}
	}
	items, _ := names.([]any)
	var found []string
	for _, item := range items {
		found = append(found, fmt.Sprintf("%s.%v", feature, item))
	}
	return found
}
