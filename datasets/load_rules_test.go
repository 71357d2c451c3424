package datasets

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"
)

// logOf makes a CSV file from rows separated by spaces. Each gives obs and then the extra columns.
func logOf(extra, rows string) string {
	return strings.TrimSuffix("action,reward,obs,"+extra, ",") + "\n0,1," + strings.ReplaceAll(rows, " ", "\n0,1,") + "\n"
}

// outline shows each episode's observations, with ~ before a midway start and ! after a terminal.
func outline(d *Dataset) string {
	var text strings.Builder
	for _, e := range d.Episodes {
		text.WriteString(map[bool]string{true: "~"}[e.Midway])
		fmt.Fprint(&text, d.Observations[e.Start:e.Start+e.Steps], map[bool]string{true: "!"}[e.Terminal])
	}
	return text.String()
}

func TestEpisodeRules(t *testing.T) {
	const timed = "0,0 1,1 2,0 3,1 4,1"
	for name, c := range map[string]struct {
		extra   string
		files   []string
		options Options
		want    string
	}{
		"an id ends an episode":           {"episode", []string{"0,a 1,a 2,a 100,b 101,b"}, Options{}, "[0 1 2][100 101]"},
		"one-row terminal episodes":       {"done", []string{"0,1 1,1 2,1"}, Options{}, "[0]![1]![2]!"},
		"rows after the last flag":        {"done", []string{"0,0 1,1 2,0 3,0 4,0"}, Options{}, "[0 1]![2 3 4]"},
		"files end episodes, 9 before 10": {"", []string{"0 1", "2 3"}, Options{}, "[0 1][2 3]"},
		"a flagged episode spans files":   {"done", []string{"0,0 1,0", "2,1"}, Options{}, "[0 1 2]!"},
		"an id spans files":               {"episode", []string{"0,7 1,7", "2,7 3,8"}, Options{}, "[0 1 2][3]"},
		"each file numbers from 0":        {"episode", []string{"0,0 1,0 2,1", "3,0 4,1"}, Options{}, "[0 1][3][2][4]"},
		"each file counts from 0":         {"episode,step", []string{"0,0,0 1,0,1", "2,0,0 3,0,1"}, Options{}, "[0 1][2 3]"},
		"interleaved units span files":    {"episode", []string{"0,u2 10,u10 1,u2", "11,u10 2,u2"}, Options{}, "[0 1 2][10 11]"},
		"a coarse clock is not an order":  {"episode,time", []string{"0,a,5", "1,a,5 2,a,5"}, Options{}, "[0 1 2]"},
		"ids beyond float64":              {"episode", []string{"0,9007199254740992 1,9007199254740993"}, Options{}, "[0][1]"},
		"ids of two columns":              {"line,lot", []string{"0,a,1 5,b,1 1,a,1 9,a,2"}, Options{Episode: []string{"line,lot"}}, "[0 1][9][5]"},
		"exact ids":                       {"episode", []string{"0,a 1,A"}, Options{ExactIDs: true}, "[0][1]"},
		"shuffled rows":                   {"episode,at", []string{"11,b,2 1,a,2 10,b,1 0,a,1"}, Options{Order: "at"}, "[0 1][10 11]"},
		"newest first":                    {"at,done", []string{"2,3,1 1,2,0 0,1,0"}, Options{Order: "at"}, "[0 1 2]!"},
		"a counter restarts at flags":     {"at,done", []string{"0,0,0 1,1,1 2,0,0"}, Options{Order: "at"}, "[0 1]![2]"},
		"a gap splits":                    {"at", []string{"0,0.1 1,0.2 2,0.3 3,0.4 4,0.6"}, Options{Order: "at", MaxGap: "0.1"}, "[0 1 2 3]~[4]"},
		"offsets count": {
			"at", []string{"1,2024-10-27T02:10+01:00 0,2024-10-27T02:50+02:00 2,2024-10-27T02:00Z"}, Options{Order: "at", MaxGap: "30m"}, "[0 1]~[2]",
		},
		"a 13 settles month first": {"at", []string{"1,02/01/2024 0,01/02/2024 2,02/13/2024"}, Options{Order: "at"}, "[0 1 2]"},
		"dates by flag":            {"at", []string{"0,02/01/2024 1,01/02/2024"}, Options{Order: "at", Dates: "dmy"}, "[0 1]"},
		"a missing value splits":   {"episode", []string{"0,a 1,a NA,a 3,a Bad,a 5,b 1e39,b"}, Options{Missing: "drop"}, "[0 1]~[3][5]"},
		"a missing id splits":      {"episode", []string{"0,a 1, 2,a"}, Options{Missing: "drop"}, "[0]~[2]"},
		"done at a time-out":       {"done,timeout", []string{"0,1,1 1,1,0"}, Options{}, "[0][1]!"},
		"terminated at a time-out": {"terminated,truncated", []string{"0,1,1 1,0,1"}, Options{}, "[0]![1]"},
		"done beside terminated":   {"terminated,done", []string{"0,0,1 1,1,1"}, Options{}, "[0][1]!"},
		"a time limit":             {"done", []string{timed}, Options{TimeLimit: "2"}, "[0 1][2 3][4]!"},
		"no time limit":            {"done", []string{timed}, Options{TimeLimit: "none"}, "[0 1]![2 3]![4]!"},
		"a limit with no flag set": {"done", []string{"0,0 1,0 2,0"}, Options{TimeLimit: "2"}, "[0 1][2]"},
	} {
		t.Run(name, func(t *testing.T) {
			var files []string
			for i, rows := range c.files {
				files = append(files, fmt.Sprintf("part-%d.csv", 9+i), logOf(c.extra, rows))
			}
			d := loadOrFail(t, c.options, folderOf(t, files...))
			assertEqual(t, "episodes", outline(d), c.want)
			assertEqual(t, "ambiguity", d.Source.Ambiguous, nil)
		})
	}
	d := loadOrFail(t, Options{}, folderOf(t, "log.csv", logOf("done", timed)))
	if err := d.Source.Ambiguous; err == nil || !strings.Contains(err.Error(), "--time-limit 2") {
		t.Errorf("a lone flag at the longest length gave %v", err)
	}
}

func TestColumnsByFlagsAndRewardByExpression(t *testing.T) {
	d := loadOrFail(t, Options{
		Observation: []string{"Flow, kg/h", "t?"}, NextObservation: []string{"*_next"},
		Action: []string{"valve,dose"}, Reward: "-abs(valve - 70) / 1e1 + 'Flow, kg/h' * v[1] + (t1 > 1 ? sqrt(t2) : 0)",
	}, folderOf(t, "log.csv", `t2_next,t1_next,"Flow, kg/h_next","Flow, kg/h",t1,t2,Valve,dose,v
9,2,3,2,1,4,50,5,"[0, 0.5]"
16,3,4,3,2,9,100,5,[0 2]
`))
	assertEqual(t, "names", d.ObservationNames, []string{"Flow, kg/h", "t1", "t2"})
	assertEqual(t, "next observations", d.NextObservations, []float32{3, 2, 9, 4, 3, 16})
	assertEqual(t, "rewards", d.Rewards, []float32{-1, 6})
	assertEqual(t, "bounds", [][]float32{d.ActionLow, d.ActionHigh}, [][]float32{{50, 5}, {100, 5}})
}

func TestShardsAreMatchedByColumnName(t *testing.T) {
	d := loadOrFail(t, Options{Observation: []string{"x*"}}, folderOf(t,
		"a.csv", "xa,xb,action,reward\n1,2,0,0\n", "b.csv", "reward,XB,action,xa\n0,4,0,3\n", "c.csv", "xa,xb,action,reward\n"))
	assertEqual(t, "observations", d.Observations, []float32{1, 2, 3, 4})
}

func TestTextAsPeopleSaveIt(t *testing.T) {
	const clean = "obs,action,reward,done\n1234.5,-0.25,1,false\n2,0.5,1,true\n"
	wide := "\xff\xfe"
	for _, unit := range utf16.Encode([]rune(clean)) {
		wide += string([]byte{byte(unit), byte(unit >> 8)})
	}
	for name, text := range map[string]string{
		"clean":             clean,
		"UTF-16":            wide,
		"CR":                strings.ReplaceAll(clean, "\n", "\r"),
		"German Excel":      "\ufeffsep=;\r\nOBS;Action;Reward;Done\r\n1.234,5;-0,25;1;FALSCH\r\n;;;\r\n2;0,5;1;WAHR",
		"title and units":   "Plant log, line 4\nEpisode,12\n\nobs,action,reward,done\nm,%,EUR,-\n1234.5,-0.25,1,False\n2,0.5,1,TRUE\nTotal,,2,\n",
		"quotes and spaces": "note, obs, action, reward, done,\n\"a,\n\"\"b\"\"\", \"1,234.5\" , −0.25, 1, no,\n5\" pipe, 2, 0.5, 1, yes,\n",
		"joined files":      "obs\taction\treward\tdone\n1234.5\t-0.25\t1\t0\n# day 2\nobs\taction\treward\tdone\n2\t0.5\t1\t1.0\n",
		"JSON":              `{"done":false,"obs":[1234.5],"action":{"a":"-0.25"},"reward":1,"x":NaN}` + "\r\n\n" + `{"\u006fbs":[2],"action":{"a":0.5},"reward":1,"done":true,"y":["]"]}`,
	} {
		t.Run(name, func(t *testing.T) {
			d := loadOrFail(t, Options{}, folderOf(t, "log.CSV", text))
			assertEqual(t, "episodes", outline(d), "[1234.5 2]!")
			assertEqual(t, "actions", d.Actions, []float32{-0.25, 0.5})
		})
	}
	open := folderOf(t, "log.csv", "obs;action;reward\n1,234;0;1\n")
	assertRefused(t, open, Options{}, `line 2: column "obs" holds "1,234"`, "--decimal")
	assertEqual(t, "with a decimal comma", loadOrFail(t, Options{Decimal: "comma"}, open).Observations, []float32{1.234})
	assertEqual(t, "with a decimal point", loadOrFail(t, Options{Decimal: "point"}, open).Observations, []float32{1234})
}

func TestBadInputNamesThePlaceAndTheWayOut(t *testing.T) {
	const object = `{"action":0,"reward":0,"obs":`
	for _, c := range []struct {
		text    string
		options Options
		want    string
	}{
		{logOf("episode", "0,a ,a"), Options{}, `line 3: column "obs" is empty or NaN. Fill it in, or pass --missing drop`},
		{logOf("", "0 1e39"), Options{}, `line 3: column "obs" is infinite or beyond the range of float32`},
		{logOf("", "0 12kg"), Options{Missing: "drop"}, `line 3: column "obs" holds "12kg"`},
		{logOf("", "NA"), Options{Missing: "drop"}, "every row has a missing value"},
		{logOf("done", "0,2"), Options{}, `line 2: column "done" holds 2`},
		{logOf("done", "0,0 1"), Options{}, "line 3: it has 3 cells, but the header has 4"},
		{logOf("note", `0,"a 1,b`), Options{}, "line 2: a quote opens"},
		{logOf("note", `0,"a 1,b 2,"c`), Options{}, "line 2: a quote opens"},
		{logOf("obs", "0,1"), Options{}, `"obs" appears more than once`},
		{logOf("episode", "0,North 1,north"), Options{}, "--exact-ids"},
		{logOf("at", "0,1 1,1"), Options{Order: "at"}, `line 3: column "at" has the same value as in`},
		{logOf("at", "0,01/02/2024"), Options{Order: "at"}, "--dates"},
		{logOf("", "0"), Options{Observation: []string{"flow"}}, `no column matches "flow". The columns are "action", "reward", "obs"`},
		{logOf("", "0"), Options{Reward: "2 * flow"}, "unknown name flow"},
		{logOf("", "1 0"), Options{Reward: "1 / obs"}, `line 3: the reward "1 / obs" is +Inf`},
		{logOf("", "0"), Options{ActionLow: []float64{1}}, `line 2: column "action" is 0, outside the stated bounds`},
		{logOf("", "0"), Options{MaxGap: "5"}, "--order"},
		{logOf("", strings.Repeat("1", 17<<20)), Options{}, "line 2: the line is longer than the limit"},
		{"1,2,3\n4,5,6\n", Options{}, "no header"},
		{"obs,action,reward\n", Options{}, "no rows"},
		{"\n", Options{}, "empty"},
		{object + "[1,2]}\n" + object + "[1]}", Options{}, `line 2: column "obs" does not have the 2 values`},
		{object + "1}\n" + object, Options{}, "line 2: it is not valid JSON"},
		{object + strings.Repeat("[", 20) + strings.Repeat("]", 20) + "}", Options{}, "nested more than 16"},
		{object + "[" + strings.Repeat("1,", 10_000) + "1]}", Options{}, "limit of 10000"},
	} {
		assertRefused(t, filepath.Join(folderOf(t, "log.csv", c.text), "log.csv"), c.options, "log.csv", c.want)
	}
	disagreeing := folderOf(t, "a.csv", logOf("done", "0,0"), "b.csv", logOf("", "0"))
	assertRefused(t, disagreeing, Options{}, "a.csv", "b.csv", "terminated")
}

func TestUnitsTakingTurnsWithNoIDAreAmbiguous(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	load := func(options Options, value func(row int) float64) error {
		rows := make([]string, 600)
		for i := range rows {
			rows[i] = fmt.Sprint(value(i))
		}
		return loadOrFail(t, options, folderOf(t, "log.csv", logOf("", strings.Join(rows, " ")))).Source.Ambiguous
	}
	threeUnits := func(row int) float64 { return float64(10*(row%3)) + math.Sin(float64(row)/50) }
	if err := load(Options{}, threeUnits); err == nil || !strings.Contains(err.Error(), "as if 3 units took turns") {
		t.Errorf("three units give %v", err)
	}
	assertEqual(t, "said to be one sequence", load(Options{Episode: []string{"none"}}, threeUnits), nil)
	assertEqual(t, "an exact cycle", load(Options{}, func(row int) float64 { return float64(row % 24) }), nil)
	assertEqual(t, "noise", load(Options{}, func(int) float64 { return random.Float64() }), nil)
	assertEqual(t, "a wave", load(Options{}, func(row int) float64 { return math.Sin(float64(row) * 0.314) }), nil)
}
