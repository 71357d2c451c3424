#!/bin/sh
exec sactrain sweep run "$(dirname "$0")/kl.toml" --out runs/ablations/kl "$@"
