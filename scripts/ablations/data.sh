#!/bin/sh
exec sactrain sweep run "$(dirname "$0")/data.toml" --out runs/ablations/data "$@"
