// Command ope measures offline evaluation against true values from roll-outs, on the built-in environments.
// Each pair of log and policy adds a row to a CSV file, and a pair that already has one is skipped.
// summarize.py turns the rows into the figures of docs/evaluation.md.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"sactrain/datasets"
	"sactrain/envs"
	"sactrain/internal/atomicfile"
	"sactrain/internal/logs"
	"sactrain/internal/ope"
	"sactrain/internal/run"
	"sactrain/policy"
)

const header = "log,random_share,policy,true_value,true_behavior_value,true_controller_value," +
	"value,value_low,value_high,behavior_value,verdict,sound,outside_support,backups,cpu_seconds,reasons\n"

type study struct {
	folder, out, only string
	seed              int
	rows              string
}

func main() {
	s := &study{rows: header}
	flag.StringVar(&s.folder, "folder", "runs/ope", "where to keep the logs and policies")
	flag.StringVar(&s.out, "out", "scripts/ope/results.csv", "the CSV file of results")
	flag.StringVar(&s.only, "only", "", "run only the logs whose name contains this")
	flag.IntVar(&s.seed, "seed", 1, "seed of the logs and policies; give each its own -out")
	flag.Parse()
	if rows, err := os.ReadFile(s.out); err == nil {
		s.rows = string(rows)
	}
	for _, l := range loggers {
		if !strings.Contains(l.name, s.only) {
			continue
		}
		if err := s.measure(context.Background(), l); err != nil {
			log.Fatal(l.name, ": ", err)
		}
	}
}

func (s *study) measure(ctx context.Context, l logger) error {
	env, err := envs.Open(ctx, l.env, "")
	if err != nil {
		return err
	}
	folder := filepath.Join(s.folder, fmt.Sprint(l.name, "-", s.seed))
	data, err := l.prepare(ctx, env, folder, s.seed)
	if err != nil {
		return err
	}
	behavior, controller := trueValue(env, l.actor(env.Spec())), trueValue(env, logs.Scripted(env.Spec(), 0))
	for _, name := range policyNames() {
		key := fmt.Sprintf("%s,%g,%s,", l.name, l.random, name)
		if strings.Contains(s.rows, "\n"+key) {
			continue
		}
		p, err := policy.Load(policyPath(folder, name))
		if err != nil {
			return err
		}
		start := cpuSeconds()
		r, err := evaluate(ctx, data, p)
		if err != nil {
			return err
		}
		seconds := cpuSeconds() - start
		actor, err := run.Simulator{}.Actor(p, env.Spec())
		if err != nil {
			return err
		}
		s.rows += fmt.Sprintf("%s%.5g,%.5g,%.5g,%.5g,%.5g,%.5g,%.5g,%s,%t,%.3f,%d,%.1f,\"%s\"\n", key, trueValue(env, actor), behavior, controller,
			r.Value, r.Low, r.High, r.Behavior, r.Verdict, r.Sound, r.Outside, r.Backups, seconds, strings.ReplaceAll(strings.Join(r.Reasons, "; "), `"`, `""`))
		if err := atomicfile.WriteBytes(s.out, []byte(s.rows)); err != nil {
			return err
		}
	}
	return nil
}

// evaluate starts afresh for each policy, so that its time includes the logger's value and the support.
func evaluate(ctx context.Context, data *datasets.Dataset, p *policy.Policy) (ope.Result, error) {
	judge, err := ope.NewJudge(data, ope.Options{Gamma: gamma, Threads: 1})
	if err != nil {
		return ope.Result{}, err
	}
	return judge.Evaluate(ctx, p)
}
