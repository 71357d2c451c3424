package tabular

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"sactrain/internal/fault"
)

func read(t *testing.T, text string) (*MDP, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "mdp.toml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Read(path)
}

func mustRead(t *testing.T, text string) *MDP {
	t.Helper()
	m, err := read(t, text)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func solve(t *testing.T, m *MDP, options Options) []Iteration {
	t.Helper()
	options.Sweeps, options.Iterations = max(options.Sweeps, 1), 10000
	result, err := Solve(m, options)
	if err != nil || !result.Converged {
		t.Fatalf("%+v did not converge: %v", options, err)
	}
	return result.Iterations
}

func last(iterations []Iteration) Iteration { return iterations[len(iterations)-1] }

func expectTable(t *testing.T, got [][]float64, want ...float64) {
	t.Helper()
	if !(floats.Distance(slices.Concat(got...), want, math.Inf(1)) < 5e-7) || floats.HasNaN(slices.Concat(got...)) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestExampleGivesThePublishedIterations(t *testing.T) {
	iterations := solve(t, Example(), Options{Sweeps: 30})
	expectTable(t, iterations[0].Q, 11.625997, 9.543939, 8.675954, 8.724445, 9.581929, 8.625997)
	expectTable(t, iterations[1].Q, 14.681706, 11.788493, 9.834572, 9.779745, 11.076879, 11.681706)
	if !slices.Equal(iterations[0].Policy, []int{1, 2, 1}) || !slices.Equal(iterations[1].Policy, []int{1, 1, 2}) {
		t.Errorf("policies %v and %v", iterations[0].Policy, iterations[1].Policy)
	}
}

// The values are from numpy: 1,000 backups with max, or with scipy's logsumexp, and linalg.solve.
func TestEveryMethodReachesTheOptimum(t *testing.T) {
	for _, options := range []Options{{Sweeps: 1}, {Sweeps: 30}, {Exact: true}, {Fitted: true}} {
		expectTable(t, last(solve(t, Example(), options)).Q, 14.9115942, 12.1218116, 10.3898551, 10.1959420, 11.5450725, 11.9115942)
		options.Alpha = 0.5
		soft := last(solve(t, Example(), options))
		expectTable(t, soft.Q, 15.0661566, 12.3436650, 10.6602696, 10.5506496, 11.8095696, 12.0661566)
		expectTable(t, soft.Probabilities, 0.9957007, 0.0042993, 0.5545915, 0.4454085, 0.3744498, 0.6255502)
	}
	expectTable(t, solve(t, Example(), Options{Exact: true})[0].Q, 11.6261804, 9.5441224, 8.6761370, 8.7246282, 9.5821122, 8.6261804)
}

func TestTinyTemperatureIsGreedy(t *testing.T) {
	expectTable(t, last(solve(t, Example(), Options{Alpha: 1e-300, Exact: true})).Probabilities, 1, 0, 1, 0, 0, 1)
}

// Staying pays 1 a step. Leaving pays nothing once, then 1.5 a step, which early sweeps do not see.
func TestSteadyPolicyDoesNotEndTheRun(t *testing.T) {
	iterations := solve(t, mustRead(t, `gamma = 0.9
rewards = [[1, 0], [1.5, 1.5]]
transitions = [[[1, 0], [0, 1]], [[0, 1], [0, 1]]]`), Options{Sweeps: 1})
	if iterations[0].Policy[0] != 1 || iterations[1].Policy[0] != 1 || last(iterations).Policy[0] != 2 {
		t.Errorf("got %v, %v, ..., %v", iterations[0].Policy, iterations[1].Policy, last(iterations).Policy)
	}
	expectTable(t, last(iterations).Q, 13.15, 13.5, 15, 15)
}

const twoStates = "gamma = 0.9\nrewards = [[1], [0]]\ntransitions = [[[0, 1], [0, 1]]]\n"

// With one shared weight, w = mean(r) + 0.9 w.
func TestFittedQProjectsOnTheFeatures(t *testing.T) {
	expectTable(t, last(solve(t, mustRead(t, twoStates+"features = [[[1], [1]]]"), Options{Fitted: true})).Q, 5, 5)
}

// With features 1 and 2, each fit multiplies w by 6γ/5, which is above 1.
func TestDivergingFitIsAnError(t *testing.T) {
	_, err := Solve(mustRead(t, twoStates+"features = [[[1], [2]]]"), Options{Fitted: true, Sweeps: 1, Iterations: 10000})
	if !fault.IsDiverged(err) {
		t.Errorf("got %v", err)
	}
}

func TestBadFilesNameThePlace(t *testing.T) {
	for _, c := range [][3]string{
		{"gamma", "gama", `unknown key "gama". Did you mean "gamma"?`},
		{"gamma = 0.9", "", "gamma is missing"},
		{"0.9", "1", "gamma: 1 is not a discount"},
		{"0.9", "nan", "gamma: found NaN"},
		{"0.9", "0,9", "line 1"},
		{"[[1], [0]]", "[]", "rewards: found []"},
		{"[[1], [0]]", "[1, 0]", "rewards: state 1: found 1. Give a list"},
		{"[[1], [0]]", "[[1], [0, 2]]", "rewards: state 2: the list has length 2"},
		{"[[1], [0]]", `[[1], ["0"]]`, "rewards: state 2: action 1: found 0. Give a finite number, without quotes"},
		{"[[1], [0]]", "[[1, 1], [0, 0]]", "transitions: the list has length 1. Give 2 entries, one for each action"},
		{"[0, 1]]]", "[0.5, 0.4]]]", "transitions: action 1: state 2: the probabilities sum to 0.9"},
		{"[0, 1]]]", "[-1, 2]]]", "-1 is not a probability"},
		{"\n", "\nfirst_policy = [1, 0]\n", "first_policy: state 2: 0 is not an action"},
		{"\n", "\nfeatures = [[[1, 2], [2, 4]]]\n", "features: one feature is a combination"},
		{"\n", "\nfeatures = [[[0], [0]]]\n", "features: one feature is a combination"},
	} {
		_, err := read(t, strings.Replace(twoStates, c[0], c[1], 1))
		if err == nil || !strings.Contains(err.Error(), c[2]) || !strings.Contains(err.Error(), "mdp.toml") {
			t.Errorf("%q: got %v, want %q", c[1], err, c[2])
		}
	}
}

func FuzzAcceptedMDPsAreSolvedOrExplained(f *testing.F) {
	const mdp = "gamma = 0.5\nrewards = [[1, 0], [0, 2]]\ntransitions = [[[1, 0], [0, 1]], [[0, 1], [0.5, 0.5]]]\n"
	for _, extra := range []string{"", "first_policy = [1, 2]\nfirst_q = 1e308", "features = [[[1], [0]], [[0], [1]]]", "features = []"} {
		f.Add(mdp + extra)
	}
	f.Fuzz(func(t *testing.T, text string) {
		m, err := read(t, text)
		if err != nil {
			return
		}
		for _, options := range []Options{{Sweeps: 3, Iterations: 3}, {Exact: true, Alpha: 1, Sweeps: 1, Iterations: 3}, {Fitted: true, Sweeps: 1, Iterations: 3}} {
			if result, err := Solve(m, options); err == nil && strings.Contains(result.String(), "NaN") {
				t.Errorf("%+v gave\n%v", options, result)
			}
		}
	})
}
