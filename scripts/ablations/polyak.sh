#!/bin/sh
exec sactrain sweep run "$(dirname "$0")/polyak.toml" --out runs/ablations/polyak "$@"
