// Package fault sorts errors by whose they are to fix, which decides the exit code.
package fault

import (
	"errors"
	"fmt"
)

type coded struct {
	error
	code int
}

func (c coded) Unwrap() error { return c.error }

const (
	exitOther    = 1
	exitInput    = 2
	exitDiverged = 3
)

// Input marks err as bad usage or bad input. It returns nil for nil.
func Input(err error) error {
	if err == nil {
		return nil
	}
	return coded{err, exitInput}
}

// Inputf formats an error of bad usage or bad input.
func Inputf(format string, args ...any) error { return Input(fmt.Errorf(format, args...)) }

// Divergedf formats the error of a training run that blew up.
func Divergedf(format string, args ...any) error {
	return coded{fmt.Errorf(format, args...), exitDiverged}
}

// IsDiverged reports whether err comes from Divergedf.
func IsDiverged(err error) bool { return ExitCode(err) == exitDiverged }

// ExitCode is 0 for nil, 2 for bad usage or input, 3 for divergence and 1 otherwise.
func ExitCode(err error) int {
	if err == nil {
		return 0
	}
	if c, ok := errors.AsType[coded](err); ok {
		return c.code
	}
	return exitOther
}
