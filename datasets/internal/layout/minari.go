package layout

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sactrain/datasets/internal/format"
	"sactrain/datasets/internal/table"
)

// MinariFolder is where Minari keeps the dataset with an id, or "" if it has none.
func MinariFolder(id string) string {
	home, _ := os.UserHomeDir()
	folder := filepath.Join(cmp.Or(os.Getenv("MINARI_DATASETS_PATH"), filepath.Join(home, ".minari", "datasets")), id)
	if !exists(filepath.Join(folder, "data")) {
		return ""
	}
	return folder
}

// minariArrays reads Minari's HDF5, which has a group for each episode.
func minariArrays(file *format.File) ([]Part, Traits, error) {
	ids, groups := groupArrays(file.Arrays, func(name string) (string, string) {
		group, member, nested := strings.Cut(name, "/")
		if id, found := strings.CutPrefix(group, "episode_"); found && nested {
			return id, member
		}
		return "", ""
	})
	if len(ids) == 0 {
		return nil, Traits{}, nil
	}
	var parts []Part
	for _, id := range ids {
		rewards, found := groups[id]["rewards"]
		if !found {
			return nil, Traits{}, fmt.Errorf("group episode_%s has no rewards, as a Minari episode must. Save the dataset again", id)
		}
		parts = append(parts, Part{Episode: id, Table: episodeTable(groups[id], rewards.Rows())})
	}
	traits, _, err := minariTraits(filepath.Dir(file.Path))
	return parts, traits, err
}

// minariTable reads Minari's Arrow and Parquet, which have a folder for each episode.
func minariTable(file *format.File) ([]Part, Traits, error) {
	if !hasFields(file.Table, "rewards", "terminations", "truncations") {
		return nil, Traits{}, nil
	}
	traits, described, err := minariTraits(filepath.Join(file.Path, "../.."))
	if !described {
		return nil, Traits{}, err
	}
	return []Part{{Table: newPadded(file.Table)}}, traits, err
}

func minariTraits(folder string) (traits Traits, described bool, err error) {
	traits = Traits{Layout: "Minari", WholeEpisodes: true}
	text, err := os.ReadFile(filepath.Join(folder, "metadata.json"))
	if errors.Is(err, os.ErrNotExist) {
		return traits, false, nil
	} else if err != nil {
		return traits, false, err
	}
	var stored struct {
		Observation string `json:"observation_space"`
		Action      string `json:"action_space"`
		EnvSpec     any    `json:"env_spec"`
	}
	var observation, action space
	err = json.Unmarshal(format.StrictJSON(string(text)), &stored)
	if err == nil && stored.Action == "" {
		return traits, stored.EnvSpec != nil, nil
	}
	err = cmp.Or(err, json.Unmarshal(format.StrictJSON(stored.Action), &action), json.Unmarshal(format.StrictJSON(stored.Observation), &observation))
	switch {
	case err != nil:
		return traits, true, fmt.Errorf("its metadata.json: %w", table.Damaged(err))
	case action.isDiscrete():
		return traits, true, ErrDiscrete
	case len(observation.Shape) > 2 || len(observation.Shape) == 2 && observation.Dtype == "uint8":
		return traits, true, fmt.Errorf("its observation %s", table.Images)
	}
	traits.Low, traits.High = bounds(action.Low, math.Inf(-1)), bounds(action.High, math.Inf(1))
	if len(traits.Low) != len(traits.High) {
		traits.Low, traits.High = nil, nil
	}
	return traits, true, nil
}

// space is a Gymnasium space as Minari stores it.
type space struct {
	Type, Dtype string
	Shape       []int
	Low, High   any
	Subspaces   json.RawMessage
}

func (s space) isDiscrete() bool {
	var byName map[string]space
	var members []space
	if json.Unmarshal(s.Subspaces, &members) != nil && json.Unmarshal(s.Subspaces, &byName) == nil {
		members = slices.Collect(maps.Values(byName))
	}
	return !slices.Contains([]string{"Box", "Dict", "Tuple"}, s.Type) || slices.ContainsFunc(members, space.isDiscrete)
}

// bounds flattens nested lists of numbers, in which null stands for infinity.
func bounds(nested any, infinity float64) []float64 {
	items, _ := nested.([]any)
	var flat []float64
	for _, item := range items {
		switch value := item.(type) {
		case float64:
			flat = append(flat, value)
		case nil:
			flat = append(flat, infinity)
		default:
			flat = append(flat, bounds(value, infinity)...)
		}
	}
	return flat
}

// padded is an episode whose last row holds the final observation and is not a step.
type padded struct {
	table.Table
	fields []table.Field
	// sources holds, for each added field, the stored field whose next value it is.
	sources []int
}

func newPadded(stored table.Table) *padded {
	p := &padded{Table: stored, fields: slices.Clone(stored.Fields())}
	for i, field := range stored.Fields() {
		if strings.HasPrefix(field.Name, "observations") || strings.HasPrefix(field.Name, "infos") {
			field.Name = "next_" + field.Name
			p.fields, p.sources = append(p.fields, field), append(p.sources, i)
		}
	}
	return p
}

func (p *padded) Fields() []table.Field { return p.fields }
func (p *padded) Rows() int             { return max(p.Table.Rows()-1, 0) }

func (p *padded) Tasks(targets []table.Target) []table.Task {
	return []table.Task{func() error {
		whole := make([]table.Target, len(targets))
		skipped := make([]int, len(targets))
		for i, target := range targets {
			whole[i] = table.Target{Field: target.Field, Width: target.Width, Doubles: make([]float64, p.Table.Rows()*target.Width)}
			if added := target.Field - len(p.Table.Fields()); added >= 0 {
				whole[i].Field, skipped[i] = p.sources[added], target.Width
			}
		}
		for _, task := range p.Table.Tasks(whole) {
			if err := task(); err != nil {
				return err
			}
		}
		for i := range targets {
			table.Put(&targets[i], 0, whole[i].Doubles[skipped[i]:][:p.Rows()*targets[i].Width])
		}
		return nil
	}}
}
