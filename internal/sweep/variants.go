package sweep

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"sactrain/internal/settings"
)

// Base is the name of the variant that changes nothing.
const Base = "base"

type variant struct {
	name    string
	changes table
	// seeds and datasets are nil for the sweep's own.
	seeds    []int
	datasets []string
}

// readVariants lists the base, the named variants, the grid's points and the random draws.
func readVariants(file table) ([]variant, error) {
	variants, taken := []variant{{name: Base}}, map[string]bool{Base: true}
	for i, entry := range asList(file["variant"]) {
		v, err := readVariant(entry)
		if err != nil {
			return nil, fmt.Errorf("[[variant]] %d: %w", i+1, err)
		}
		if taken[v.name] {
			return nil, fmt.Errorf("[[variant]] %d: the name %q is taken. Choose another", i+1, v.name)
		}
		variants, taken[v.name] = append(variants, v), true
	}
	points, gridErr := gridPoints(file["grid"])
	draws, drawErr := randomDraws(file["random"])
	for _, changes := range slices.Concat(points, draws) {
		// Draws among a few choices can repeat.
		if name := describe(changes); !taken[name] {
			variants, taken[name] = append(variants, variant{name: name, changes: changes}), true
		}
	}
	return variants, errors.Join(gridErr, drawErr)
}

func readVariant(entry any) (v variant, err error) {
	v.changes, _ = entry.(table)
	if v.changes["name"] == nil {
		return v, errors.New(`there is no name. Write [[variant]] on a line, then name = "..." and the settings it changes`)
	}
	if v.name, err = asName(take(v.changes, "name")); err != nil {
		return v, err
	}
	if seeds := take(v.changes, "seeds"); seeds != nil {
		if v.seeds, err = readSeeds(seeds); err != nil {
			return v, err
		}
	}
	if names := take(v.changes, "data"); names != nil {
		v.datasets, err = asTexts(names, "data")
	}
	return v, err
}

func describe(changes table) string {
	var pairs []string
	for _, a := range settings.FromTable(changes, "") {
		pairs = append(pairs, a.Key+"="+settings.Text(a.Value))
	}
	return strings.Join(pairs, " ")
}

func gridPoints(section any) ([]table, error) {
	grid, err := asTable(section, "grid")
	if len(grid) == 0 {
		return nil, err
	}
	points := []table{{}}
	for _, key := range slices.Sorted(maps.Keys(grid)) {
		values, _ := grid[key].([]any)
		if len(values) == 0 {
			return nil, fmt.Errorf("[grid]: %s must list the values to try, as in %[1]s = [1, 2]. A single value goes under [base]", key)
		}
		if len(points)*len(values) > mostTrials {
			return nil, errTooMany
		}
		var wider []table
		for _, point := range points {
			for _, value := range values {
				point[key] = value
				wider = append(wider, maps.Clone(point))
			}
		}
		points = wider
	}
	return points, nil
}

func randomDraws(section any) ([]table, error) {
	ranges, err := asTable(section, "random")
	if len(ranges) == 0 {
		return nil, err
	}
	count, _ := take(ranges, "draws").(int64)
	seed := take(ranges, "draw_seed")
	if count < 1 || len(ranges) == 0 {
		return nil, errors.New("[random] needs a count, as in draws = 20, and at least one setting to draw")
	}
	if count > mostTrials {
		return nil, errTooMany
	}
	draws := make([]table, count)
	for i := range draws {
		draws[i] = table{}
	}
	for _, key := range slices.Sorted(maps.Keys(ranges)) {
		quantile := readRange(ranges[key])
		if quantile == nil {
			return nil, fmt.Errorf("[random]: %s must be a list of choices, {uniform = [LOW, HIGH]}, "+
				"or {log_uniform = [LOW, HIGH]} with 0 < LOW < HIGH", key)
		}
		// A stream for each key keeps its values when draws or other keys are added.
		random := rand.NewChaCha8(sha256.Sum256(fmt.Append(nil, key, " ", settings.Text(asList(seed)))))
		for _, draw := range draws {
			draw[key] = quantile(float64(random.Uint64()>>11) / (1 << 53))
		}
	}
	return draws, nil
}

// readRange returns the function from [0, 1) to a setting's values, or nil if value is no range.
// Settings that hold whole numbers draw from a list.
func readRange(value any) func(float64) any {
	if choices, _ := value.([]any); len(choices) > 0 {
		return func(u float64) any { return choices[int(u*float64(len(choices)))] }
	}
	kinds, _ := value.(table)
	if low, high, ok := readEnds(kinds["uniform"]); ok && len(kinds) == 1 {
		return func(u float64) any { return shorten(low+u*(high-low), low, high) }
	}
	if low, high, ok := readEnds(kinds["log_uniform"]); ok && len(kinds) == 1 && low > 0 {
		return func(u float64) any { return shorten(low*math.Pow(high/low, u), low, high) }
	}
	return nil
}

func readEnds(value any) (low, high float64, ok bool) {
	ends := asList(value)
	if len(ends) != 2 {
		return 0, 0, false
	}
	low, lowErr := strconv.ParseFloat(settings.Text(ends[0]), 64)
	high, highErr := strconv.ParseFloat(settings.Text(ends[1]), 64)
	return low, high, lowErr == nil && highErr == nil && low < high
}

// shorten keeps four digits, so that a variant's name gives its value in full, and every machine draws the same.
func shorten(x, low, high float64) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 4, 64), 64)
	return min(max(x, low), high)
}
