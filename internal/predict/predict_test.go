package predict

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"sactrain/internal/fault"
	"sactrain/policy"
)

// switching gives 10, 0 or −10 as x is above, at or below the x of the step before plus y. Training saw 0 to 5.
func switching(t *testing.T, logStd ...float32) *policy.Policy {
	t.Helper()
	layer := policy.Layer{Bias: append([]float32{0}, logStd...)}
	for _, weight := range []float32{-100, 0, 100, -100} {
		layer.Weights = append(append(layer.Weights, weight), make([]float32, len(logStd))...)
	}
	p, err := policy.New(policy.Description{Activation: policy.ReLU, Layers: []policy.Layer{layer}, Spaces: policy.Spaces{
		ObservationNames: []string{"x", "y"}, ObservationMean: []float32{0, 0}, ObservationScale: []float32{1, 1},
		ObservationLow: []float32{0, 0}, ObservationHigh: []float32{5, 5}, History: 2,
		ActionNames: []string{"=u"}, ActionCenter: []float32{0}, ActionRadius: []float32{10}, ActionLow: []float32{-10}, ActionHigh: []float32{10},
	}})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func answers(p *policy.Policy, options Options, in string) (string, error) {
	var out strings.Builder
	err := Run(p, options, "in.csv", strings.NewReader(in), &out)
	return out.String(), err
}

func TestInputAsPeopleSaveIt(t *testing.T) {
	for in, want := range map[string]string{
		"":                                    "",
		"1,0\n2,0\n1,0":                       "0\n10\n-10\n",
		"1,0\n\n2,0\n":                        "0\n0\n",
		"1,0\r\n,\r\n2,0\r\n":                 "0\n0\n",
		"x,y\n":                               "'=u\n",
		"note,Y,x\n\"a,b\",0,1\nc,0,2\n":      "'=u\n0\n10\n",
		"\ufeffx;y\r\n1,5;0\r\n1,25;0\r\n":    "'=u\n0\n-10\n",
		"1\t0\n1\ttrue\n":                     "0\n-10\n",
		"\xff\xfe1\x00,\x001\x00\r\x00\n\x00": "-10\n",
	} {
		if got, err := answers(switching(t), Options{}, in); got != want || err != nil {
			t.Errorf("%q gives %q, %v; want %q", in, got, err, want)
		}
	}
}

func TestBadInputNamesItsLineAndKeepsEarlierAnswers(t *testing.T) {
	for in, want := range map[string][2]string{
		"1,2,3\n":        {"", "line 1: there are 3 values, but the policy takes 2"},
		"x,z\n":          {"", `line 1: the header has no column "y"`},
		"PAR1\x15\x04":   {"", "line 1: it is not text"},
		"ARROW1\x00\x00": {"", "line 1: it is not text"},
		"x,y,x\n":        {"", `column "x" twice`},
		"1,0\n1\n":       {"0\n", "line 2: there are 1 values"},
		"1,0\n\n1,\n":    {"0\n", `line 3: column "y" holds ""`},
		"1,0\n1,NaN\n":   {"0\n", `line 2: observation "y" is NaN`},
		"1,0\n1e39,0":    {"0\n", `line 2: column "x" holds "1e39"`},
	} {
		if got, err := answers(switching(t), Options{}, in); got != want[0] || fault.ExitCode(err) != 2 || !strings.Contains(err.Error(), want[1]) {
			t.Errorf("%q gives %q, %v; want %q", in, got, err, want)
		}
	}
}

func TestEachLineIsAnsweredBeforeTheNextIsRead(t *testing.T) {
	in, questions := io.Pipe()
	replies, out := io.Pipe()
	p := switching(t)
	go func() { out.CloseWithError(Run(p, Options{}, "stdin", in, out)) }()
	defer func() { _ = questions.Close() }()
	lines := bufio.NewReader(replies)
	for _, exchange := range [][2]string{{"1,0", "0\n"}, {"2,0", "10\n"}, {"\n1,0", "0\n"}} {
		fmt.Fprintln(questions, exchange[0])
		if got, err := lines.ReadString('\n'); got != exchange[1] {
			t.Fatalf("%q gives %q, %v", exchange[0], got, err)
		}
	}
}

func TestOptions(t *testing.T) {
	const in = "x,y\n1,0\n6,0\n7,0\n\n1,1\n"
	var notes strings.Builder
	for _, c := range []struct {
		Options
		want, failure string
	}{
		{Options{MaxChange: []float32{4}}, "'=u\n0\n4\n8\n-10\n", ""},
		{Options{MaxChange: []float32{1, 2}}, "", "--max-change: there are 2 limits"},
		{Options{Outside: "column"}, "'=u,outside\n0,0\n10,1\n10,1\n-10,0\n", ""},
		{Options{Outside: "stop"}, "'=u\n0\n", `line 3: "x" is 6, outside the training range of 0 to 5`},
		{Options{Outside: "note", Notes: &notes}, "'=u\n0\n10\n10\n-10\n", ""},
		{Options{Random: rand.New(rand.NewPCG(0, 0))}, "", "deterministic"},
	} {
		got, err := answers(switching(t), c.Options, in)
		if got != c.want || (err == nil) != (c.failure == "") || !strings.Contains(fmt.Sprint(err), c.failure) {
			t.Errorf("%+v gives %q, %v; want %q, %q", c.Options, got, err, c.want, c.failure)
		}
	}
	if got := notes.String(); strings.Count(got, "\n") != 1 || !strings.Contains(got, "in.csv, line 3") {
		t.Errorf("the notes are %q, want one about line 3", got)
	}
}

func TestSamplesVaryAndRepeatWithTheSeed(t *testing.T) {
	sample := func() string {
		out, _ := answers(switching(t, 0), Options{Random: rand.New(rand.NewPCG(1, 0))}, "1,0\n1,0\n")
		return out
	}
	first := sample()
	if lines := strings.Fields(first); len(lines) != 2 || lines[0] == lines[1] || sample() != first {
		t.Errorf("got %q, then %q", first, sample())
	}
}

func FuzzAnswersAreInBounds(f *testing.F) {
	for _, seed := range []string{"1,0\n\n2,0\n", "note;Y;x\r\n\"a;b\";0;1,5\r\n", "3e38\t-3e38\n", "nan,1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, in string) {
		out, _ := answers(switching(t), Options{}, in)
		for line := range strings.Lines(strings.TrimPrefix(out, "'=u\n")) {
			if action, err := strconv.ParseFloat(strings.TrimSpace(line), 32); err != nil || !(-10 <= action && action <= 10) {
				t.Errorf("answered %q", line)
			}
		}
	})
}
