#!/bin/sh
exec sactrain sweep run "$(dirname "$0")/layer_norm.toml" --out runs/ablations/layer_norm "$@"
