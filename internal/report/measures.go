package report

import "sactrain/envs"

// Measure is one kind of score. Tables, files and pages keep the kinds apart.
type Measure struct {
	Key   string `json:"key"`
	Label string `json:"label"`
	Note  string `json:"note"`
	// of scores a finished trial, if it can.
	of func(*Trial) (float64, bool)
	// comparable reports whether the scores of a row's datasets are on one scale.
	comparable func(*Row) bool
}

const (
	lastNote   = "The policy that training ended with: what you get without a simulator."
	choiceNote = "Each run's checkpoint as chosen from the log alone, then scored in the simulator."
	valueNote  = "The chosen checkpoint's discounted value, estimated from the log, for the runs whose estimate is trusted. Compare only at one gamma."
	bestNote   = "Each run's best checkpoint, picked by the simulator's own scores. It is optimistic, and out of reach without a simulator."
)

// measures is the one list of scores. An entry here appears in every table and file.
var measures = []Measure{
	{"last", "Last policy: return", lastNote, lastReturn, sameEnvironment},
	{"last_normalized", "Last policy: D4RL-normalised score", lastNote, normalized(lastReturn), anyDatasets},
	{"offline", "Offline-chosen checkpoint: return", choiceNote, chosenReturn, sameEnvironment},
	{"offline_normalized", "Offline-chosen checkpoint: D4RL-normalised score", choiceNote, normalized(chosenReturn), anyDatasets},
	{"offline_value", "Offline-chosen checkpoint: estimated value", valueNote, chosenValue, func(*Row) bool { return false }},
	{"best", "Best in hindsight: return", bestNote, bestReturn, sameEnvironment},
	{"best_normalized", "Best in hindsight: D4RL-normalised score", bestNote, normalized(bestReturn), anyDatasets},
}

func sameEnvironment(r *Row) bool { return r.env != "" }
func anyDatasets(*Row) bool       { return true }

func lastReturn(t *Trial) (float64, bool) {
	if t.Result.Score == nil {
		return 0, false
	}
	return t.Result.Mean, true
}

func bestReturn(t *Trial) (float64, bool) {
	if t.Best == nil {
		return 0, false
	}
	return t.Best.Mean, true
}

func chosenReturn(t *Trial) (float64, bool) {
	if t.Offline == nil || t.Offline.Mean == nil {
		return 0, false
	}
	return *t.Offline.Mean, true
}

func chosenValue(t *Trial) (float64, bool) {
	if t.Offline == nil {
		return 0, false
	}
	return t.Offline.Value, t.Offline.Sound
}

func normalized(raw func(*Trial) (float64, bool)) func(*Trial) (float64, bool) {
	return func(t *Trial) (float64, bool) {
		value, ok := raw(t)
		score, known := envs.Normalize(t.env, value)
		return score, ok && known
	}
}

func (m Measure) values(trials []*Trial) []float64 {
	var values []float64
	for _, t := range trials {
		if value, ok := t.Scores[m.Key]; ok {
			values = append(values, value)
		}
	}
	return values
}

// differences pairs trials by seed.
func (m Measure) differences(trials, base []*Trial) []float64 {
	baseScores := map[int]float64{}
	for _, t := range base {
		if value, ok := t.Scores[m.Key]; ok {
			baseScores[t.Seed] = value
		}
	}
	var differences []float64
	for _, t := range trials {
		value, ok := t.Scores[m.Key]
		if baseValue, paired := baseScores[t.Seed]; ok && paired {
			differences = append(differences, value-baseValue)
		}
	}
	return differences
}
