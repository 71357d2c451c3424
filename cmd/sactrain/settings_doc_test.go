package main

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"sactrain/agent"
	"sactrain/internal/run"
	"sactrain/internal/settings"
)

var update = flag.Bool("update", false, "rewrite docs/settings.md")

func settingsReference() string {
	text := new(strings.Builder)
	fmt.Fprint(text, "# Settings\n\nEach key is also a flag of `train`, with dashes for underscores. ",
		"`go test ./cmd/sactrain -run Settings -update` writes this page\nfrom their definition.\n")
	defaults, _ := run.Defaults(agent.DefaultAlgo)
	for _, group := range []struct {
		title  string
		fields any
	}{{"The run", &defaults.Loop}, {"Learning", &defaults.Learning}, {"Reading the data", &defaults.Reading}} {
		fmt.Fprintf(text, "\n## %s\n\n| Key | Default | Values | Meaning |\n|---|---|---|---|\n", group.title)
		for _, f := range settings.Fields(group.fields) {
			fmt.Fprintf(text, "| `%s` | %s | %s | %s |\n", f.Key, f, f.Allowed(), f.Help)
		}
	}
	fmt.Fprint(text, "\n## Defaults of the other algorithms\n\nThe defaults above are `sac-kl`'s. `sac` changes some, and the rest are given as changes to `sac`.\n\n",
		"| `algo` | Changes |\n|---|---|\n")
	sac, _ := agent.Defaults("sac")
	row := func(from, to agent.Config) {
		var changes []string
		for _, change := range settings.Changes(&from, &to)[1:] { // the first is algo
			changes = append(changes, fmt.Sprintf("`%s=%s`", change.Key, change.New))
		}
		fmt.Fprintf(text, "| `%s` | %s |\n", to.Algo, strings.Join(changes, ", "))
	}
	row(defaults.Learning, sac)
	for _, algo := range agent.Algorithms() {
		if config, _ := agent.Defaults(algo); algo != "sac" && algo != agent.DefaultAlgo {
			row(sac, config)
		}
	}
	return text.String()
}

func TestSettingsReferenceIsCurrent(t *testing.T) {
	const path = "../../docs/settings.md"
	if *update {
		if err := os.WriteFile(path, []byte(settingsReference()), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if page, _ := os.ReadFile(path); strings.ReplaceAll(string(page), "\r", "") != settingsReference() {
		t.Error("docs/settings.md is out of date; run this test with -update")
	}
}
