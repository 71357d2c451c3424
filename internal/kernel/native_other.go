//go:build !amd64

package kernel

func native() []*instructionSet { return nil }
