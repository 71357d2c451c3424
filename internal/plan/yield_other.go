//go:build !linux

package plan

func yield() {}
