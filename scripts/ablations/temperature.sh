#!/bin/sh
exec sactrain sweep run "$(dirname "$0")/temperature.toml" --out runs/ablations/temperature "$@"
