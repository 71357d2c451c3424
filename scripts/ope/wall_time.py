#!/usr/bin/env python3
"""Time `sactrain eval --data` with its defaults, for a 256x256 policy. Run it on a quiet machine.

Without --data it collects 200,000 pendulum steps.
"""

import argparse
import json
import subprocess
import tempfile
import time


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sactrain", default="sactrain", help="the binary")
    parser.add_argument("--data", help="a log that needs no column flags")
    args = parser.parse_args()

    def sactrain(*words: str) -> str:
        return subprocess.run([args.sactrain, *words], check=True, stdout=subprocess.PIPE, text=True).stdout

    with tempfile.TemporaryDirectory() as folder:
        data, run = args.data or f"{folder}/log.parquet", f"{folder}/run"
        if not args.data:
            sactrain("data", "collect", "--env", "pendulum", "--episodes", "1000", "--out", data)
        sactrain("train", data, "--algo", "bc", "--steps", "5000", "--out", run)
        start = time.perf_counter()
        result = json.loads(sactrain("eval", run, "--data", data, "--json"))
        print(f"{time.perf_counter() - start:.1f} s for {result['backups']} backups; verdict: {result['verdict']}")


if __name__ == "__main__":
    main()
