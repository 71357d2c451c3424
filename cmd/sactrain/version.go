package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"sactrain/internal/kernel"
)

// describeBuild gives the version that Go takes from the repository's tag or commit.
func describeBuild() string {
	version := "(devel)"
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		version = build.Main.Version
	}
	kernels := kernel.Name()
	if kernel.HasBFloat() {
		kernels += " and bf16"
	}
	return fmt.Sprintf("sactrain %s, %s/%s, %s kernels", version, runtime.GOOS, runtime.GOARCH, kernels)
}
