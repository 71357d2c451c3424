#!/usr/bin/env python3
"""Compare a sweep of eight 64x64 trials on two cores with one single-threaded run, in speed and in peak memory.

Needs Linux and nothing but Python. Keep the machine otherwise idle.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

TRIALS, CORES = 8, 2
SWEEP = "seeds = 2\n[base]\nhidden = [64, 64]\n[grid]\npolyak = [0.001, 0.02, 0.05]\n"
# A pendulum episode has 200 rows of eight float32.
EPISODE_MEGABYTES = 200 * 8 * 4 / 1e6


@dataclass
class Measured:
    output: dict[str, Any]
    seconds: float
    megabytes: float


def measure(*command: str) -> Measured:
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        process = subprocess.Popen([*command, "--json", "--out", f"{folder}/out"], stdout=subprocess.PIPE, stderr=log)
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status != 0:
            log.seek(0)
            sys.exit(log.read())
    return Measured(json.loads(output), seconds, usage.ru_maxrss * 1024 / 1e6)


def train(sactrain: str, data: str, *flags: str) -> Measured:
    return measure(sactrain, "train", data, "--hidden", "64,64", "--threads", "1", *flags)


def sweep(sactrain: str, file: Path, data: str, *flags: str) -> Measured:
    result = measure(sactrain, "sweep", "run", str(file), data, *flags)
    assert [trial["status"] for trial in result.output["trials"]] == ["finished"] * TRIALS
    return result


def compare_speed(sactrain: str, file: Path, steps: int, repeats: int) -> None:
    data, length, ratios = "builtin:pendulum", f"--set=steps={steps}", []
    for _ in range(repeats):
        one = train(sactrain, data, length).output["updates_per_second"]
        many = TRIALS * steps / sweep(sactrain, file, data, length).seconds
        ratios.append(many / one)
        print(f"one run's loop: {one:.0f} updates/s; the sweep, from start to exit: {many:.0f} updates/s")
    print(f"ratio: median {statistics.median(ratios):.2f}, from {min(ratios):.2f} to {max(ratios):.2f}")


def compare_memory(sactrain: str, file: Path, episodes: int) -> None:
    data, short = str(file.with_name("log.parquet")), ("--set=steps=1000", "--set=behavior_steps=250")
    collect = [sactrain, "data", "collect", "--env", "pendulum", "--episodes", str(episodes), "--out", data]
    subprocess.run(collect, check=True, capture_output=True)
    print(f"peak memory with {episodes * EPISODE_MEGABYTES:.0f} MB of data")
    print(f"  one run: {train(sactrain, data, *short).megabytes:.0f} MB")
    for jobs in (CORES, TRIALS):
        print(f"  {jobs} trials at once: {sweep(sactrain, file, data, *short, f'--jobs={jobs}').megabytes:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sactrain", default="sactrain", help="the program to time")
    parser.add_argument("--steps", type=int, default=30_000, help="updates in each trial")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--episodes", type=int, default=20_000, help="size of the log for the memory figures")
    args = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "sweep.toml")
        file.write_text(SWEEP)
        compare_speed(args.sactrain, file, args.steps, args.repeats)
        compare_memory(args.sactrain, file, args.episodes)


if __name__ == "__main__":
    main()
