package datasets

import (
	"math"
	"slices"
	"strings"
	"testing"
)

func equalEpisodesLog(episodes, steps int) *Dataset {
	d := &Dataset{Rewards: make([]float32, episodes*steps)}
	for i := range episodes {
		d.Episodes = append(d.Episodes, Episode{Start: i * steps, Steps: steps})
	}
	return d
}

func firstRows(d *Dataset) []int {
	var rows []int
	for _, e := range d.Episodes {
		rows = append(rows, e.Start)
	}
	return rows
}

func TestReturnsSumEachEpisode(t *testing.T) {
	if got := tankLog().Returns(); !slices.Equal(got, []float64{6, -0.75}) {
		t.Errorf("got %v", got)
	}
}

func TestSplitByEpisodePartsWholeEpisodes(t *testing.T) {
	d := equalEpisodesLog(20, 5)
	for fraction, want := range map[float64]int{0: 0, 0.001: 1, 0.25: 5, 0.999: 19} {
		train, held, err := d.Split(fraction, "episode")
		if err != nil {
			t.Fatal(err)
		}
		both := slices.Concat(train.Episodes, held.Episodes)
		slices.SortFunc(both, func(a, b Episode) int { return a.Start - b.Start })
		if len(held.Episodes) != want || !slices.Equal(both, d.Episodes) {
			t.Errorf("share %g: train %v, held %v", fraction, train.Episodes, held.Episodes)
		}
		if !slices.IsSorted(firstRows(train)) || !slices.IsSorted(firstRows(held)) || &held.Rewards[0] != &d.Rewards[0] {
			t.Errorf("share %g: the parts are not views in row order", fraction)
		}
	}
}

// A run resumed by a later release must meet the same episodes.
func TestChosenEpisodesNeverChange(t *testing.T) {
	d := equalEpisodesLog(20, 5)
	_, held, err := d.Split(0.2, "episode")
	if err != nil {
		t.Fatal(err)
	}
	if got := firstRows(held); !slices.Equal(got, []int{10, 60, 65, 80}) {
		t.Errorf("held out %v", got)
	}
	if got := firstRows(d.Subset(0.2)); !slices.Equal(got, []int{5, 20, 70, 95}) {
		t.Errorf("subset %v", got)
	}
}

func TestSplitByTimeCutsEpisodesUnderWay(t *testing.T) {
	for name, c := range map[string]struct {
		times       []float64
		fraction    float64
		train, held []Episode
	}{
		"row order": {nil, 0.25,
			[]Episode{{0, 4, false, true}, {4, 2, false, false}}, []Episode{{6, 2, true, true}}},
		"units side by side": {[]float64{-2, -1, 0, 1, -2, -1, 0, 1}, 0.5,
			[]Episode{{0, 2, false, true}, {4, 2, false, false}}, []Episode{{2, 2, false, true}, {6, 2, true, true}}},
		"one time stays together": {[]float64{-2, -1, 0, 1, -2, -1, 0, 1}, 0.375,
			[]Episode{{0, 2, false, true}, {4, 2, false, false}}, []Episode{{2, 2, false, true}, {6, 2, true, true}}},
		"latest episode first": {[]float64{2e9, 2e9 + 1, 2e9 + 2, 2e9 + 3, 1, 2, 3, 4}, 0.5,
			[]Episode{{4, 4, true, false}}, []Episode{{0, 4, false, true}}},
	} {
		d := &Dataset{Times: c.times, Episodes: []Episode{{0, 4, false, true}, {4, 4, true, false}}}
		train, held, err := d.Split(c.fraction, "time")
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if !slices.Equal(train.Episodes, c.train) || !slices.Equal(held.Episodes, c.held) {
			t.Errorf("%s: train %v, held %v", name, train.Episodes, held.Episodes)
		}
	}
}

func TestSplitRefusesWhatCannotWork(t *testing.T) {
	for _, c := range []struct {
		fraction float64
		by, want string
	}{
		{0.2, "episode", `Hold out by "time"`},
		{0.01, "time", "and 0 held out"},
		{0.99, "time", "leaves 0 transitions"},
		{1, "time", "less than 1"},
		{-0.1, "time", "at least 0"},
		{math.NaN(), "time", "at least 0"},
		{0.2, "row", `"episode" or "time"`},
	} {
		if _, _, err := equalEpisodesLog(1, 10).Split(c.fraction, c.by); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%g by %s: got %v, want %q", c.fraction, c.by, err, c.want)
		}
	}
}

func TestSmallerSubsetsLieWithinLarger(t *testing.T) {
	d := equalEpisodesLog(40, 3)
	var smaller []Episode
	for i, fraction := range []float64{0.0001, 0.1, 0.5, 1} {
		larger := d.Subset(fraction).Episodes
		if want := []int{1, 4, 20, 40}[i]; len(larger) != want {
			t.Errorf("share %g has %d episodes, want %d", fraction, len(larger), want)
		}
		for _, e := range smaller {
			if !slices.Contains(larger, e) {
				t.Errorf("share %g lacks %v", fraction, e)
			}
		}
		smaller = larger
	}
}

func TestSubsetAlwaysHoldsATransition(t *testing.T) {
	d := equalEpisodesLog(30, 1)
	d.Episodes[17].Terminal = true
	if got := d.Subset(0.01).Transitions(); got != 1 {
		t.Errorf("got %d transitions", got)
	}
}
