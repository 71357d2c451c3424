#!/usr/bin/env bash
# Builds an archive for each OS/ARCH (default: linux, darwin and windows on amd64 and arm64), and their checksums.
# usage: scripts/release.sh FOLDER [OS/ARCH...]
set -euo pipefail
mkdir -p "${1:?name a folder for the archives}"
out="$(cd "$1" && pwd)"
shift
[ $# -gt 0 ] || set -- {linux,darwin,windows}/{amd64,arm64}
cd "$(dirname "$0")/.."
version="$(git describe --tags --always --dirty)"
stage="$(mktemp -d)"
trap 'rm -rf "$stage"' EXIT

for target in "$@"; do
	name="sactrain-$version-${target/\//-}"
	mkdir "$stage/$name"
	CGO_ENABLED=0 GOOS="${target%/*}" GOARCH="${target#*/}" go build -trimpath -ldflags=-s -o "$stage/$name/" ./cmd/sactrain
	cp -R README.md CHANGELOG.md LICENSE docs "$stage/$name"
	case "$target" in
	windows/*) (cd "$stage" && zip -qr - "$name") >"$out/$name.zip" ;;
	*) tar -C "$stage" -czf "$out/$name.tar.gz" "$name" ;;
	esac
done
cd "$out"
shasum -a 256 "sactrain-$version"-* | tee "sactrain-$version.sha256"
