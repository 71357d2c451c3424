package report

import (
	"fmt"
	"strings"
)

// verdictTable has a row for each checkpoint that was judged on a log.
func verdictTable(views []*runView) table {
	t := table{Header: []string{"run", "judged on", "step", "value (90% interval)", "logging policy", "gamma", "verdict", "notes"}}
	for _, v := range views {
		e := v.evaluation
		for _, j := range e.Checkpoints {
			notes := j.Reasons
			if len(e.Checkpoints) > 1 && j.Step == e.Choice().Step {
				notes = append([]string{"the offline choice"}, notes...)
			}
			t.Rows = append(t.Rows, []string{
				v.Name, fmt.Sprintf("%s (%.12s)", strings.Join(e.Data, " "), e.Fingerprint), fmt.Sprint(j.Step),
				fmt.Sprintf("%.4g (%.4g to %.4g)", j.Value, j.Low, j.High), fmt.Sprintf("%.4g", j.Behavior), fmt.Sprint(j.Gamma),
				string(j.Verdict), strings.Join(notes, "; "),
			})
		}
	}
	return t
}

// choiceTable has a row for each trial that was scored offline.
func choiceTable(trials []*Trial) table {
	t := table{Header: []string{"dataset", "variant", "seed", "chosen step", "estimated value", "verdict"}}
	for _, trial := range trials {
		if c := trial.Offline; c != nil {
			value := fmt.Sprintf("%.4g", c.Value)
			if !c.Sound {
				value += " (not trusted)"
			}
			t.Rows = append(t.Rows, []string{trial.Dataset, trial.Variant, fmt.Sprint(trial.Seed), fmt.Sprint(c.Step), value, string(c.Verdict)})
		}
	}
	return t
}
