//go:build !amd64 && !arm64

package kernel

var bfloat *bfloatSet

func native() []*instructionSet { return nil }
