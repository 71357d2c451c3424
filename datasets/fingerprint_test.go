package datasets

import "testing"

// tankLog has a cut episode, a row outside any episode, and a terminal episode that starts midway.
func tankLog() *Dataset {
	return &Dataset{
		ObservationNames: []string{"level", "°C"},
		ActionNames:      []string{"valve"},
		ActionLow:        []float32{0},
		ActionHigh:       []float32{100},
		Observations:     []float32{0, 10, 1, 11, 2, 12, -7, -7, 100, 20, 101, 21},
		Actions:          []float32{5, 15, 25, 35, 45, 55},
		Rewards:          []float32{1, 2, 3, 1000, -1, 0.25},
		Times:            []float64{0.5, 1.5, 2.5, 3.5, 4.5, 5.5},
		Episodes:         []Episode{{Start: 0, Steps: 3}, {Start: 4, Steps: 2, Terminal: true, Midway: true}},
	}
}

// From Python's struct and hashlib. Stored runs hold such values, so it must never change.
const tankFingerprint = "b04585558b6b92fa242edb082bbf22e55362374947709dca8bdb4b1449c6dd6d"

func TestFingerprintIsPinned(t *testing.T) {
	if got := tankLog().Fingerprint(); got != tankFingerprint {
		t.Errorf("got %s, want %s", got, tankFingerprint)
	}
}

func TestFingerprintIgnoresWhatTrainingDoesNotSee(t *testing.T) {
	d := tankLog()
	d.Source = Source{Files: []string{"elsewhere.csv"}, Rows: 6}
	d.Observations[6], d.Actions[3], d.Rewards[3], d.Times[3] = 9, 9, 9, 9
	if d.Fingerprint() != tankFingerprint {
		t.Error("the source, or a row outside the episodes, changed the fingerprint")
	}
}

func TestFingerprintSeesEveryChange(t *testing.T) {
	seen := map[string]string{tankFingerprint: "no change"}
	for name, change := range map[string]func(*Dataset){
		"name boundary": func(d *Dataset) { d.ObservationNames = []string{"level°", "C"} },
		"action name":   func(d *Dataset) { d.ActionNames[0] = "pump" },
		"low":           func(d *Dataset) { d.ActionLow[0]-- },
		"high":          func(d *Dataset) { d.ActionHigh[0]++ },
		"observation":   func(d *Dataset) { d.Observations[11]++ },
		"action":        func(d *Dataset) { d.Actions[5]++ },
		"reward":        func(d *Dataset) { d.Rewards[5]++ },
		"time":          func(d *Dataset) { d.Times[5]++ },
		"next":          func(d *Dataset) { d.NextObservations = d.Observations },
		"other next":    func(d *Dataset) { d.NextObservations = make([]float32, 12) },
		"terminal":      func(d *Dataset) { d.Episodes[0].Terminal = true },
		"midway":        func(d *Dataset) { d.Episodes[0].Midway = true },
		"length":        func(d *Dataset) { d.Episodes[0].Steps++ },
	} {
		d := tankLog()
		change(d)
		if other, ok := seen[d.Fingerprint()]; ok {
			t.Errorf("%s has the fingerprint of %s", name, other)
		}
		seen[d.Fingerprint()] = name
	}
}
