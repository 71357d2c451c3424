package datasets

import (
	"errors"

	"sactrain/datasets/internal/format"
	"sactrain/datasets/internal/layout"
	"sactrain/datasets/internal/memory"
	"sactrain/datasets/internal/steps"
)

// Load reads files, folders, globs or local Minari ids as one dataset. Close it when done.
func Load(paths []string, options Options) (*Dataset, error) {
	settings, settingsErr := options.settings()
	notation, notationErr := options.notation()
	if err := errors.Join(settingsErr, notationErr); err != nil {
		return nil, err
	}
	kept := memory.NewArena(options.memoryLimit(), options.TempDir)
	scratch := memory.NewArena(options.memoryLimit()/scratchShare, options.TempDir)
	defer func() { _ = scratch.Close() }()
	opener := &format.Opener{Arena: scratch, Python: options.Python, Notation: notation}
	defer opener.Close()

	log, err := layout.Open(paths, options.request(), opener)
	if err != nil {
		return nil, err
	}
	built, err := steps.Build(log, settings, kept, scratch)
	if err != nil {
		return nil, errors.Join(err, kept.Close())
	}
	return newDataset(log, built, kept), nil
}

// MinariFolder is the folder of the local Minari dataset with an id, or "" if there is none.
func MinariFolder(id string) string { return layout.MinariFolder(id) }

// What is needed only while loading may take this fraction of the memory limit on top of it.
const scratchShare = 8

// Close releases the mapped files, after which the columns must not be read.
func (d *Dataset) Close() error {
	if d.arena == nil {
		return nil
	}
	return d.arena.Close()
}

func newDataset(log *layout.Log, built *steps.Steps, arena *memory.Arena) *Dataset {
	episodes := make([]Episode, len(built.Episodes))
	for i, episode := range built.Episodes {
		episodes[i] = Episode(episode)
	}
	return &Dataset{
		ObservationNames: log.ValueNames(layout.Observation),
		ActionNames:      log.ValueNames(layout.Action),
		ActionLow:        built.Low,
		ActionHigh:       built.High,
		Observations:     built.Observations,
		Actions:          built.Actions,
		Rewards:          built.Rewards,
		NextObservations: built.NextObservations,
		Times:            built.Times,
		LogProbs:         built.LogProbs,
		Episodes:         episodes,
		Source: Source{
			Files:     log.Files,
			Format:    log.Format,
			Layout:    log.Layout,
			Columns:   mappedColumns(log.Parts[0], built.Ordered),
			Bounds:    built.Bounds,
			Rows:      built.Rows,
			Dropped:   built.Dropped,
			Ambiguous: built.Ambiguous,
		},
		arena: arena,
	}
}

func mappedColumns(part layout.Part, ordered bool) map[string][]string {
	columns := map[string][]string{}
	for _, role := range layout.Roles {
		if names := part.FieldNames(role); len(names) > 0 && (ordered || role != layout.Order) {
			columns[string(role)] = names
		}
	}
	if part.Formula != nil {
		columns[string(layout.Reward)] = []string{part.Formula.Text}
	}
	return columns
}
