#!/usr/bin/env bash
# Installs the committed tree in each way that the README offers, and trains with each from an empty folder.
set -euo pipefail
source="$(cd "$(dirname "$0")/.." && pwd)"
work="$(mktemp -d)"
trap 'rm -rf "$work"' EXIT
cd "$work"
# The release's own flags, so that everything is compiled once.
export CGO_ENABLED=0 GOFLAGS=-trimpath

git clone --quiet "file://$source" clone
(cd clone && GOBIN="$work/installed" go install ./cmd/sactrain)
clone/scripts/release.sh archives "$(go env GOOS)/$(go env GOARCH)"
tar -xzf archives/*.tar.gz
for program in installed/sactrain sactrain-*/sactrain; do
	"$program" --version
	(cd "$(mktemp -d empty-XXXX)" && "../$program" train builtin:pendulum --env pendulum --json "$@")
done

mkdir module && cd module && cp ../clone/examples/embed/main.go .
go mod init example
go mod edit -require sactrain@v0.0.0 -replace sactrain=../clone
go mod tidy
../installed/sactrain data convert builtin:pendulum --out log.parquet
go run . log.parquet
