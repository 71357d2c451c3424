// Package kernel holds the float32 routines that all training and inference run on.
// Each has a portable form and generated AVX-512, AVX2 and NEON forms, chosen at start-up.
//
// On one instruction set, a row of a result depends only on the matching rows
// of the inputs, bit for bit, however the rows are split between calls.
package kernel

//go:generate go -C gen run .

import (
	"fmt"
	"os"
	"strings"
)

// Variable names the environment variable that forces an instruction set.
const Variable = "SACTRAIN_KERNEL"

type (
	unaryFunc  func(dst, x []float32)
	binaryFunc func(dst, x, y []float32)
)

// instructionSet is one implementation of every routine. None checks bounds or takes empty input.
type instructionSet struct {
	name                              string
	panels                            []panel
	sparse                            *sparseSet
	exp, log, tanh, logTanhSlope, elu unaryFunc
	add, sub, mul, div, gate          binaryFunc

	affine            func(dst, x []float32, scale, shift float32)
	clamp             func(dst, x []float32, low, high float32)
	blend             func(dst, x []float32, share float32)
	adam              func(weights, mean, square, gradient []float32, scale, step, unbias float32)
	dot               func(dst, x, y []float32, shift float32)
	normalize         func(dst, x []float32, width int, perValue, floor float32)
	normalizeGradient func(dst, x, gradient []float32, width int, perValue float32)
	transpose         func(dst, x []float32, dstStride, xStride, blocks int)
}

var (
	supported = append(native(), &portable)
	active    = supported[0]
	forcedErr = Use(os.Getenv(Variable))
)

// Name is the instruction set in use.
func Name() string { return active.name }

// Supported lists the instruction sets that this CPU runs, fastest first.
func Supported() []string {
	names := make([]string, len(supported))
	for i, set := range supported {
		names[i] = set.name
	}
	return names
}

// Use switches to the named instruction set, or to the fastest for "".
// No routine may be running meanwhile.
func Use(name string) error {
	for _, set := range supported {
		if name == "" || name == set.name {
			active = set
			return nil
		}
	}
	return fmt.Errorf("%s is %q, but this CPU runs only %s. Choose one of them, or unset it",
		Variable, name, strings.Join(Supported(), ", "))
}

// Err reports an environment that forces an instruction set which this CPU lacks.
func Err() error { return forcedErr }
