package main

import (
	"os/exec"
	"strings"
	"testing"
)

func TestEveryCommandsHelpHasAnExample(t *testing.T) {
	t.Parallel()
	commands := newParser().Model.Leaves(true)
	if len(commands) < 12 {
		t.Fatalf("found only %d commands", len(commands))
	}
	for _, command := range commands {
		help, err := exec.Command("sactrain", append(strings.Fields(command.Path()), "--help")...).Output()
		if _, examples, _ := strings.Cut(string(help), "Example"); err != nil || !strings.Contains(examples, command.FullPath()) {
			t.Errorf("%s has no example: %v", command.FullPath(), err)
		}
	}
}
