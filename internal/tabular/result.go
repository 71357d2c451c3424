package tabular

import (
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Result is every iteration of a run.
type Result struct {
	Method     string      `json:"method"`
	Gamma      float64     `json:"gamma"`
	Alpha      float64     `json:"alpha"`
	Converged  bool        `json:"converged"`
	Iterations []Iteration `json:"iterations"`
}

// Iteration is a Q table and the policy improved from it. Tables have a row for each state.
type Iteration struct {
	// Policy is each state's best action, counting from 1.
	Policy []int       `json:"policy"`
	Q      [][]float64 `json:"q"`
	// Probabilities is the Boltzmann policy, or nil for a greedy one.
	Probabilities [][]float64 `json:"probabilities,omitempty"`
}

func (r *Result) add(policy, q *mat.Dense) {
	var iteration Iteration
	states, _ := q.Dims()
	for state := range states {
		iteration.Policy = append(iteration.Policy, floats.MaxIdx(q.RawRowView(state))+1)
		iteration.Q = append(iteration.Q, q.RawRowView(state))
		if r.Alpha > 0 {
			iteration.Probabilities = append(iteration.Probabilities, policy.RawRowView(state))
		}
	}
	r.Iterations = append(r.Iterations, iteration)
}

// String prints each iteration's policy and tables.
func (r *Result) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s, gamma %g", r.Method, r.Gamma)
	if r.Alpha > 0 {
		fmt.Fprintf(&text, ", alpha %g", r.Alpha)
	}
	text.WriteString("\n")
	for i, iteration := range r.Iterations {
		fmt.Fprintf(&text, "\niteration %d: %s", i+1, iteration)
	}
	if r.Converged {
		fmt.Fprintf(&text, "\nConverged after %d iterations.\n", len(r.Iterations))
	} else {
		text.WriteString("\nStopped before converging. Raise --iterations to go on.\n")
	}
	return text.String()
}

func (it Iteration) String() string {
	var text strings.Builder
	actions := make([]string, len(it.Policy))
	for state, action := range it.Policy {
		actions[state] = strconv.Itoa(action)
	}
	fmt.Fprintf(&text, "policy (%s)\n", strings.Join(actions, ","))

	headings, tables := []string{"Q(s,%d)\t"}, [][][]float64{it.Q}
	if it.Probabilities != nil {
		headings, tables = append(headings, "pi(%d|s)\t"), append(tables, it.Probabilities)
	}
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprint(w, "state\t")
	for _, heading := range headings {
		for action := range it.Q[0] {
			fmt.Fprintf(w, heading, action+1)
		}
	}
	for state := range it.Q {
		fmt.Fprintf(w, "\n%d\t", state+1)
		for _, table := range tables {
			for _, value := range table[state] {
				fmt.Fprintf(w, "%.6f\t", value)
			}
		}
	}
	fmt.Fprintln(w)
	_ = w.Flush() // A strings.Builder cannot fail.
	return text.String()
}
