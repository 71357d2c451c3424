package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")
	// A comment in a block is a part of what the commands print.
	shownOutput = regexp.MustCompile(`(?m)^# (.*)$`)
)

func TestGuidesRunAsWritten(t *testing.T) {
	python := os.Getenv("SACTRAIN_PYTHON")
	if python == "" {
		t.Skip("set SACTRAIN_PYTHON to a Python with the packages of .ci/requirements.txt")
	}
	for _, name := range []string{"plant", "minari"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			if err := os.CopyFS(dir, os.DirFS("../../examples/"+name)); err != nil {
				t.Fatal(err)
			}
			guide, err := os.ReadFile("../../docs/guide-" + name + ".md")
			blocks := shellBlock.FindAllStringSubmatch(string(guide), -1)
			if len(blocks) == 0 {
				t.Fatal("the guide has no commands:", err)
			}
			for _, block := range blocks {
				command := exec.Command("bash", "-ec", block[1])
				command.Dir, command.Env = dir, append(os.Environ(), "MINARI_DATASETS_PATH="+filepath.Join(dir, "minari"),
					"PATH="+filepath.Dir(python)+string(os.PathListSeparator)+os.Getenv("PATH"))
				output, err := command.CombinedOutput()
				if err != nil {
					t.Fatalf("%s%v\n%s", block[1], err, output)
				}
				for _, shown := range shownOutput.FindAllStringSubmatch(block[1], -1) {
					if !strings.Contains(string(output), shown[1]) {
						t.Errorf("%sprinted\n%s", block[1], output)
					}
				}
			}
		})
	}
}
