package main

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"sactrain": main})
}

// TestScripts runs the sessions in testdata/script. They may be conditional on
// [shared] ($SACTRAIN_TESTDATA is set) and [python] ($SACTRAIN_PYTHON is set).
func TestScripts(t *testing.T) {
	variables := map[string]string{"shared": "SACTRAIN_TESTDATA", "python": "SACTRAIN_PYTHON"}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			for _, name := range variables {
				env.Setenv(name, os.Getenv(name))
			}
			return nil
		},
		Condition: func(condition string) (bool, error) {
			name, ok := variables[condition]
			if !ok {
				return false, errors.New("unknown condition " + condition)
			}
			return os.Getenv(name) != "", nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "stored": stored},
	})
}

// exits runs "exits CODE COMMAND ARG..." and fails unless the command ends with that code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	err = ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != want {
		ts.Fatalf("got %v, want exit status %d", err, want)
	}
}

// stored runs "stored VERSION", which copies the files of a format version into the working folder.
func stored(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.CopyFS(ts.MkAbs("."), os.DirFS("testdata/formats/"+args[0])))
}
