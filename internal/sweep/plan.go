package sweep

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"sactrain/internal/run"
	"sactrain/internal/settings"
)

const mostTrials = 100_000

var errTooMany = fmt.Errorf("the sweep has more than %d trials. Use fewer values or seeds, or a [random] section in place of the grid", mostTrials)

// Plan is a sweep with every setting resolved. A sweep folder stores it.
type Plan struct {
	Version int    `json:"version"`
	Name    string `json:"name"`
	// Offline has every checkpoint judged on the log it was trained on.
	Offline bool `json:"offline,omitempty"`
	// Cells are in the order of the datasets and, within each, of the variants, the base first.
	Cells []Cell `json:"cells"`
}

// Cell is one variant on one dataset.
type Cell struct {
	Dataset string   `json:"dataset"`
	Variant string   `json:"variant"`
	Paths   []string `json:"paths"`
	// Changes is what the variant sets, as KEY=VALUE pairs.
	Changes  string         `json:"changes"`
	Settings map[string]any `json:"settings"`
	// Source is equal for cells that read the same paths in the same way.
	Source string  `json:"source"`
	Trials []Trial `json:"trials"`
}

// Trial is one seed of a cell.
type Trial struct {
	Seed int `json:"seed"`
	// Key is equal for trials with equal settings. With the data's fingerprint, it names the run folder.
	Key string `json:"key"`
}

func (d design) plan(overrides []settings.Assignment) (*Plan, error) {
	if err := d.check(); err != nil {
		return nil, err
	}
	plan := &Plan{Version: formatVersion, Offline: d.offline}
	for _, data := range d.datasets {
		for _, v := range d.variants {
			if !v.runsOn(data) {
				continue
			}
			changes := settings.FromTable(v.changes, "variant")
			config, err := resolve(slices.Concat(d.base, data.settings, overrides, changes))
			if err != nil {
				return nil, fmt.Errorf("%s on %s: %w", v.name, data.name, err)
			}
			cell := Cell{Dataset: data.name, Variant: v.name, Paths: data.paths, Changes: describe(v.changes),
				Settings: settings.Table(&config), Source: digest(data.paths, nonZero(&config.Reading))}
			maps.DeleteFunc(cell.Settings, func(_ string, value any) bool { return isEmptyList(value) })
			config.Threads = 0
			for _, config.Seed = range d.seedsOf(v) {
				cell.Trials = append(cell.Trials, Trial{config.Seed, digest(nonZero(&config))})
			}
			plan.Cells = append(plan.Cells, cell)
		}
	}
	return plan, nil
}

func (d design) check() error {
	var names []string
	for _, data := range d.datasets {
		names = append(names, data.name)
	}
	trials := 0
	for _, v := range d.variants {
		for _, name := range v.datasets {
			if !slices.Contains(names, name) {
				return fmt.Errorf("variant %q: there is no dataset %q. Name some of: %s", v.name, name, strings.Join(names, ", "))
			}
		}
		if trials += len(d.seedsOf(v)) * cmp.Or(len(v.datasets), len(names)); trials > mostTrials {
			return errTooMany
		}
	}
	return nil
}

func (d design) seedsOf(v variant) []int {
	if v.seeds != nil {
		return v.seeds
	}
	return d.seeds
}

func (v variant) runsOn(data dataset) bool {
	return v.datasets == nil || slices.Contains(v.datasets, data.name)
}

func resolve(assignments []settings.Assignment) (run.Config, error) {
	for _, a := range assignments {
		switch a.Key {
		case "seed":
			return run.Config{}, fmt.Errorf("%s: a sweep sets the seed itself. Write seeds = [%s] above the first [section]", a.Origin, settings.Text(a.Value))
		case "seeds", "data":
			return run.Config{}, fmt.Errorf("%s: %s is not a setting. Write it above the first [section]", a.Origin, a.Key)
		}
	}
	return run.Resolve(assignments)
}

// nonZero leaves out unset settings, so that a release that adds one still finds its finished trials.
func nonZero(target any) table {
	all := settings.Table(target)
	maps.DeleteFunc(all, func(_ string, value any) bool { return reflect.ValueOf(value).IsZero() || isEmptyList(value) })
	return all
}

func isEmptyList(value any) bool {
	list := reflect.ValueOf(value)
	return list.Kind() == reflect.Slice && list.Len() == 0
}

// keyLength is the number of hex digits that a name takes from a hash.
const keyLength = 16

func digest(values ...any) string {
	text, _ := json.Marshal(values) // settings are finite numbers and text
	return fmt.Sprintf("%x", sha256.Sum256(text))[:keyLength]
}
