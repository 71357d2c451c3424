package onnx

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"sactrain/agent"
	"sactrain/datasets"
	"sactrain/internal/predict"
	"sactrain/policy"
	"sactrain/replay"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// plant has columns of very different sizes, a constant observation and a constant action.
func plant(random *rand.Rand) *datasets.Dataset {
	const steps = 300
	d := &datasets.Dataset{
		ObservationNames: []string{"pressure", "site", "drift"}, ActionNames: []string{"valve", "mode", "dose"},
		ActionLow: []float32{0, 3, -0.01}, ActionHigh: []float32{100, 3, 0.03}, Episodes: []datasets.Episode{{Steps: steps}},
	}
	for range steps {
		x, y := random.Float32(), random.Float32()
		d.Observations = append(d.Observations, 1e5+1e3*x, -2e38, 1e-4*y)
		d.Actions, d.Rewards = append(d.Actions, 100*x, 3, 0.04*y-0.01), append(d.Rewards, x-y)
	}
	return d
}

// rawRows are the log's own, then ones in which a column is ever further outside it.
func rawRows(random *rand.Rand, data *datasets.Dataset) []byte {
	var text bytes.Buffer
	for i := range 1000 {
		row := [3]float32(data.Observation(i % data.Steps()))
		if i >= 500 {
			size := min(math.Pow(10, float64(i%45-5)), math.MaxFloat32)
			row[random.IntN(3)] = float32(math.Copysign(size, random.NormFloat64()))
		}
		fmt.Fprintf(&text, "%g,%g,%g\n", row[0], row[1], row[2])
	}
	return text.Bytes()
}

func train(t *testing.T, data *datasets.Dataset, algo string, change func(*agent.Config)) *policy.Policy {
	t.Helper()
	config, err := agent.Defaults(algo)
	check(t, err)
	config.Hidden, config.Batch, config.BehaviorSteps, config.ActorRate = []int{32, 32}, 32, 50, 3e-3
	change(&config)
	buffer, err := replay.New(data, config.Options)
	check(t, err)
	a, err := agent.New(t.Context(), config, buffer, agent.Options{Threads: 1})
	check(t, err)
	defer a.Close()
	for range 50 {
		check(t, a.Update())
	}
	p, err := a.Policy()
	check(t, err)
	return p
}

func policies(t *testing.T, data *datasets.Dataset) map[string]*policy.Policy {
	t.Helper()
	fixed := *data
	fixed.Actions = slices.Repeat(data.Action(0), data.Steps())
	all := map[string]*policy.Policy{
		"tanh":         train(t, data, "sac", func(c *agent.Config) { c.Activation = "tanh" }),
		"elu":          train(t, data, "sac", func(c *agent.Config) { c.Activation = "elu" }),
		"wide":         train(t, data, "bc", func(c *agent.Config) { c.Hidden = []int{256, 256} }),
		"history":      train(t, data, "bc", func(c *agent.Config) { c.History = 3 }),
		"past-actions": train(t, data, "sac", func(c *agent.Config) { c.History, c.PastActions = 2, true }),
		"all-constant": train(t, &fixed, "bc", func(c *agent.Config) { c.History, c.PastActions = 2, true }),
	}
	for _, algo := range agent.Algorithms() {
		all[algo] = train(t, data, algo, func(*agent.Config) {})
	}
	return all
}

func TestOnnxruntimeAgreesWithPredict(t *testing.T) {
	python := os.Getenv("SACTRAIN_PYTHON")
	if python == "" {
		t.Skip("SACTRAIN_PYTHON names no Python with onnx and onnxruntime")
	}
	random, folder := rand.New(rand.NewPCG(1, 2)), t.TempDir()
	data := plant(random)
	all, rows := policies(t, data), rawRows(random, data)
	for name, p := range all {
		model, err := Encode(p)
		check(t, err)
		check(t, os.WriteFile(filepath.Join(folder, name+".onnx"), model, 0o666))
		check(t, os.WriteFile(filepath.Join(folder, name+".csv"), rows, 0o666))
	}
	if output, err := exec.Command(python, "testdata/run_models.py", folder).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for name, p := range all {
		t.Run(name, func(t *testing.T) { compare(t, p, rows, filepath.Join(folder, name+".json")) })
	}
}

func compare(t *testing.T, p *policy.Policy, rows []byte, answers string) {
	var predicted strings.Builder
	check(t, predict.Run(p, predict.Options{}, "rows", bytes.NewReader(rows), &predicted))
	text, err := os.ReadFile(answers)
	check(t, err)
	var got [][]float64
	check(t, json.Unmarshal(text, &got))
	lines, d := strings.Fields(predicted.String()), p.Description()
	if len(lines) != 1000 || len(got) != 1000 {
		t.Fatalf("predict gave %d rows and onnxruntime %d", len(lines), len(got))
	}
	for i, line := range lines {
		for j, field := range strings.Split(line, ",") {
			want, err := strconv.ParseFloat(field, 32)
			check(t, err)
			if !(math.Abs(got[i][j]-want) <= 1e-5*float64(d.ActionHigh[j]-d.ActionLow[j])) {
				t.Fatalf("row %d, %s: onnxruntime gives %g and predict %g", i, d.ActionNames[j], got[i][j], want)
			}
		}
	}
}
