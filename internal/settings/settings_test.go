package settings

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

type Inner struct {
	Names []string `toml:"names"`
}

type sample struct {
	Inner
	Steps  int     `toml:"steps" range:"[0,1e9]"`
	Gamma  float64 `toml:"gamma" range:"[0,1)"`
	Hidden []int   `toml:"hidden" range:"[1,99]"`
	Norm   bool    `toml:"layer_norm"`
	Mode   string  `toml:"mode" oneof:"a,b"`
}

func fromFile(t *testing.T, contents string) ([]Assignment, error) {
	path := filepath.Join(t.TempDir(), "config.toml")
	if err := os.WriteFile(path, []byte(contents), 0o666); err != nil {
		t.Fatal(err)
	}
	table, err := ReadTOML(path)
	return FromTable(table, "config.toml"), err
}

func TestFilesAndTextGiveTheSameSettings(t *testing.T) {
	want := sample{Inner{[]string{"a,b"}}, 1_000_000, 0.5, []int{3, 4}, true, "b"}
	encoded, _ := Encode(&want)
	stored, _ := fromFile(t, string(encoded))
	typed, _ := fromFile(t, "\ufeffsteps = 1e6\r\ngamma = 0.5\r\nhidden = '3, 4'\r\nlayer-norm = true\r\nmode = 'b'\r\nnames = 'a,b'\r\n")
	pairs, _ := FromPairs([]string{"steps=7", "steps=1_000_000", "gamma=.5", "hidden=[3,4]", "layer_norm=True", "mode=b", "names=a,b"})
	for _, assignments := range [][]Assignment{stored, typed, pairs} {
		var got sample
		if err := Apply(&got, assignments); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%v gives %+v, %v", assignments, got, err)
		}
	}
}

func TestMistakesNameThePlaceAndTheWayOut(t *testing.T) {
	for contents, want := range map[string]string{
		"gama = 0.5":       `config.toml: there is no setting "gama". Did you mean "gamma"?`,
		"layernorm = true": `Did you mean "layer_norm"?`,
		"zzzzzz = 1":       `--help`,
		"gamma = 1":        "gamma is 1, but must lie in [0, 1)",
		"gamma = nan":      "gamma must be a number",
		"steps = 1.5":      "steps must be a whole number",
		"steps = [1, 2]":   "steps takes one value",
		"hidden = [3, 0]":  "hidden is 3,0, but must lie in [1, 99]",
		"mode = 'c'":       "must be one of a, b",
		"[steps]\na = 1":   "steps takes a value, not a table",
		"\nmode = a":       "config.toml, line 2",
	} {
		assignments, err := fromFile(t, contents)
		if err == nil {
			err = Apply(&sample{}, assignments)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", contents, err, want)
		}
	}
}
