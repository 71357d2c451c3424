#!/bin/sh
exec sactrain sweep run "$(dirname "$0")/critics.toml" --out runs/ablations/critics "$@"
