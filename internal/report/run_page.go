package report

import (
	"fmt"
	"slices"
	"strings"

	"sactrain/internal/fault"
	"sactrain/internal/run"
	"sactrain/internal/settings"
)

// runView is one run on its page.
type runView struct {
	legendEntry
	Record  run.Record
	Actions []actionView
	// ActionNote says which rows the actions were compared on, or why they were not.
	ActionNote string
	folder     run.Folder
	settings   []settings.Assignment
	metrics    []run.Metrics
	evaluation run.Evaluation
}

// Runs is the page of one or more run folders, and notes on what it had to leave out.
// The data is read from where each run found it, unless paths are given.
func Runs(folders, paths []string) (page string, notes []string, err error) {
	if len(folders) > len(palette) {
		return "", nil, fault.Inputf("a page can tell %d runs apart, not %d. Give fewer, or use sweep report", len(palette), len(folders))
	}
	var views []*runView
	var groups []group
	for i, folder := range folders {
		v, err := readRun(run.Folder(folder))
		if err != nil {
			return "", nil, err
		}
		v.legendEntry = legendEntry{folder, palette[(i+1)%len(palette)]}
		if err := v.compareActions(paths); err != nil && len(paths) > 0 {
			return "", nil, fault.Inputf("%s: %w", folder, err)
		} else if err != nil {
			v.ActionNote = fmt.Sprintf("The actions are not compared: %v.", err)
			notes = append(notes, folder+": "+v.ActionNote)
		}
		views, groups = append(views, v), append(groups, group{v.legendEntry, [][]run.Metrics{v.metrics}})
	}
	differing, common := settingTables(views)
	page, err = render("runs", map[string]any{
		"Title": "Training report: " + strings.Join(folders, ", "), "Results": resultTable(views), "Legend": legendOf(groups),
		"Curves": curveCharts(groups), "Runs": views, "Audits": distinctData(views), "Differing": differing, "Common": common,
		"Verdicts": verdictTable(views),
	})
	return page, notes, err
}

func readRun(folder run.Folder) (v *runView, err error) {
	v = &runView{folder: folder}
	if v.Record, err = folder.Record(); err != nil {
		return nil, fault.Inputf("%w. Give a folder that train made; for a sweep's, use sweep report", err)
	}
	if v.settings, err = folder.Settings(); err != nil {
		return nil, err
	}
	if v.evaluation, err = folder.Evaluation(); err != nil {
		return nil, err
	}
	v.metrics, err = folder.Metrics()
	return v, err
}

func distinctData(views []*runView) []*run.Record {
	var records []*run.Record
	for _, v := range views {
		if !slices.ContainsFunc(records, func(r *run.Record) bool { return r.Fingerprint == v.Record.Fingerprint }) {
			records = append(records, &v.Record)
		}
	}
	return records
}

func resultTable(views []*runView) table {
	t := table{Header: []string{"run", "data", "steps", "updates/s", "last policy"}}
	for _, v := range views {
		data := fmt.Sprintf("%d transitions, fingerprint %.12s", v.Record.Audit.Transitions, v.Record.Fingerprint)
		row := []string{v.Name, data, "0", "-", "The run has not finished."}
		if len(v.metrics) > 0 {
			row[2] = fmt.Sprintf("%.0f", v.metrics[len(v.metrics)-1]["step"])
		}
		if result, err := v.folder.Result(); err == nil {
			if row[3], row[4] = fmt.Sprintf("%.0f", result.UpdatesPerSecond), "Not scored: the run has no env."; result.Score != nil {
				row[4] = result.Score.String()
			}
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

// settingTables parts the settings that differ between the runs from those they share, leaving out unset ones.
func settingTables(views []*runView) (differing table, common [][2]string) {
	var keys []string
	values := map[string][]string{}
	differing.Header = []string{"setting"}
	for i, v := range views {
		differing.Header = append(differing.Header, v.Name)
		for _, a := range v.settings {
			if values[a.Key] == nil {
				keys, values[a.Key] = append(keys, a.Key), make([]string, len(views))
			}
			values[a.Key][i] = settings.Text(a.Value)
		}
	}
	for _, key := range keys {
		if row := values[key]; slices.Min(row) != slices.Max(row) {
			differing.Rows = append(differing.Rows, append([]string{key}, row...))
		} else if row[0] != "" {
			common = append(common, [2]string{key, row[0]})
		}
	}
	return differing, common
}
