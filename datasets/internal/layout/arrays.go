package layout

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"sactrain/datasets/internal/format"
	"sactrain/datasets/internal/table"
)

var d3rlpyName = regexp.MustCompile(`^([a-z_]+)_(\d+)(_\d+)?$`)

func hasArrays(file *format.File, names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool {
		_, found := file.Arrays[name]
		return !found
	})
}

// plainArrays takes arrays with one row a step, as in D4RL, d3rlpy's version 1 and Stable Baselines.
func plainArrays(file *format.File, request Request) ([]Part, Traits, error) {
	traits := Traits{Layout: "arrays"}
	switch {
	case hasArrays(file, "discrete_action"):
		traits.Layout = "d3rlpy v1"
		if discrete, err := isSet(file.Arrays["discrete_action"]); discrete || err != nil {
			return nil, traits, cmp.Or(err, ErrDiscrete)
		}
	case hasArrays(file, "obs", "episode_starts"):
		traits = Traits{Layout: "Stable Baselines", IndexActions: true}
	case hasArrays(file, "observations", "actions", "rewards", "terminals"):
		traits = Traits{Layout: "D4RL", IndexActions: true}
	}
	// The actions say how many steps there are. If none are found, assigning the roles will say so.
	finder := newFinder(file.Arrays.Table(0).Fields())
	actions, _ := finder.first(usualNames[Action])
	if request[Action] != nil {
		actions, _ = finder.selected(request[Action])
	}
	steps := 1
	if actions != nil {
		steps = file.Arrays[finder.fields[actions[0]].Name].Rows()
	}
	return []Part{{Table: file.Arrays.Table(steps)}}, traits, nil
}

func isSet(flag format.Array) (bool, error) {
	values, err := flag.Numbers()
	return len(values) > 0 && values[0] != 0, err
}

// groupArrays sorts arrays into episodes. split gives an array's episode, or "", and its name there.
func groupArrays(arrays format.Arrays, split func(name string) (episode, member string)) (ids []string, groups map[string]format.Arrays) {
	groups = map[string]format.Arrays{}
	for name, array := range arrays {
		if episode, member := split(name); episode != "" {
			if groups[episode] == nil {
				groups[episode] = format.Arrays{}
			}
			groups[episode][member] = array
		}
	}
	return slices.SortedFunc(maps.Keys(groups), table.NaturalOrder), groups
}

// episodeTable splits each array that has a row after the last step into itself and its next value.
func episodeTable(arrays format.Arrays, steps int) table.Table {
	columns := maps.Clone(arrays)
	for name, array := range arrays {
		if array.Rows() == steps+1 {
			columns[name], columns["next_"+name] = array.Slice(0, steps), array.Slice(1, steps+1)
		}
	}
	return columns.Table(steps)
}

// d3rlpyEpisodes reads version 2, which has observations_0, actions_0, rewards_0 and terminated_0 for episode 0.
func d3rlpyEpisodes(file *format.File) ([]Part, Traits, error) {
	if !hasArrays(file, "num_episodes", "columns") {
		return nil, Traits{}, nil
	}
	ids, groups := groupArrays(file.Arrays, func(name string) (string, string) {
		if match := d3rlpyName.FindStringSubmatch(name); match != nil {
			return match[2], match[1] + match[3]
		}
		return "", ""
	})
	var parts []Part
	for _, id := range ids {
		arrays := groups[id]
		terminal, err := isSet(arrays["terminated"])
		if err != nil {
			return nil, Traits{}, err
		}
		delete(arrays, "terminated")
		parts = append(parts, Part{Episode: id, Table: arrays.Table(arrays["actions"].Rows()), Terminal: terminal})
	}
	return parts, Traits{Layout: "d3rlpy v2", WholeEpisodes: true, IndexActions: true}, nil
}

// imitation reads joined trajectories: indices has the step at which each after the first starts,
// and obs has one more row for each.
func imitation(file *format.File) ([]Part, Traits, error) {
	if !hasArrays(file, "obs", "acts", "indices", "terminal") {
		return nil, Traits{}, nil
	}
	starts, startsErr := file.Arrays["indices"].Numbers()
	terminals, terminalsErr := file.Arrays["terminal"].Numbers()
	if err := cmp.Or(startsErr, terminalsErr); err != nil {
		return nil, Traits{}, err
	}
	steps := file.Arrays["acts"].Rows()
	edges := slices.Concat([]float64{0}, starts, []float64{float64(steps)})
	if !slices.IsSorted(edges) || len(terminals) != len(starts)+1 || file.Arrays["obs"].Rows() != steps+len(terminals) {
		return nil, Traits{}, fmt.Errorf("its indices, terminal and obs arrays do not describe %d steps. Save the trajectories again", steps)
	}
	var parts []Part
	for i, terminal := range terminals {
		from, to := int(edges[i]), int(edges[i+1])
		arrays := format.Arrays{"obs": file.Arrays["obs"].Slice(from+i, to+i+1)}
		for name, array := range file.Arrays {
			if array.Rows() == steps && name != "terminal" {
				arrays[name] = array.Slice(from, to)
			}
		}
		parts = append(parts, Part{Episode: strconv.Itoa(i), Table: episodeTable(arrays, to-from), Terminal: terminal != 0})
	}
	return parts, Traits{Layout: "imitation", WholeEpisodes: true, IndexActions: true}, nil
}
