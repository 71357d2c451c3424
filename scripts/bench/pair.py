#!/usr/bin/env python3
"""Time `sactrain train` and a baseline in turn on the same cores, and print their ratio.

Flags that this script does not know go to sactrain, as in `pair.py --all --precision bf16`.
Needs Linux, numpy, pyarrow and what the baseline needs. Keep the machine otherwise idle.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

EPISODE_STEPS = 1000


@dataclass(frozen=True)
class Shape:
    observations: int = 17
    actions: int = 6
    hidden: str = "256,256"
    batch: int = 256
    critics: int = 2


def other_cases(base: Shape, cores: list[int]) -> dict[str, tuple[Shape, list[int]]]:
    return {
        "64x64, 3 observations, 1 action": (replace(base, hidden="64,64", observations=3, actions=1), cores),
        "400x300, batch 100": (replace(base, hidden="400,300", batch=100), cores),
        "256x256x256, batch 1024": (replace(base, hidden="256,256,256", batch=1024), cores),
        "10 critics": (replace(base, critics=10), cores),
        "376 observations, 17 actions": (replace(base, observations=376, actions=17), cores),
        "one core": (base, cores[:1]),
    }


def write_log(path: Path, shape: Shape, rows: int = 100_000) -> None:
    rng, row = np.random.default_rng(0), np.arange(rows)

    def observations() -> pa.Array:
        numbers = rng.standard_normal(rows * shape.observations, np.float32)
        return pa.FixedSizeListArray.from_arrays(numbers, shape.observations)

    actions = rng.uniform(-1, 1, rows * shape.actions).astype(np.float32)
    columns = {
        "episode": row // EPISODE_STEPS,
        "observation": observations(),
        "action": pa.FixedSizeListArray.from_arrays(actions, shape.actions),
        "reward": rng.standard_normal(rows, np.float32),
        "next_observation": observations(),
        "terminated": np.zeros(rows, bool),
        "truncated": (row + 1) % EPISODE_STEPS == 0,
    }
    pq.write_table(pa.table(columns), path)


def flags(**values: object) -> list[str]:
    return [f"--{name}={value}" for name, value in values.items()]


def updates_per_second(command: list[str]) -> float:
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        sys.exit(f"{' '.join(command)} exited with {result.returncode}:\n{result.stderr}")
    return float(json.loads(result.stdout)["updates_per_second"])


def median_ratio(name: str, shape: Shape, cores: list[int], args: argparse.Namespace, extra: list[str]) -> float:
    os.sched_setaffinity(0, cores)  # Both programs inherit it.
    print(f"{name}: {shape} on cores {cores}", flush=True)
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log.parquet")
        write_log(log, shape)
        for pair in range(1, args.pairs + 1):
            algo = flags(algo=args.algo) if args.algo != "sac" else []
            theirs = updates_per_second([args.python, args.baseline, *flags(**asdict(shape)), *algo])
            steps = args.steps or max(100, round(6 * theirs))
            sizes = flags(hidden=shape.hidden, batch=shape.batch, critics=shape.critics)
            run = flags(algo=args.algo, steps=steps, checkpoints=1, threads=len(cores), out=Path(folder, f"run{pair}"))
            ours = updates_per_second([args.sactrain, "train", str(log), *sizes, *run, "--json", *extra])
            ratios.append(ours / theirs)
            print(f"  pair {pair}: sactrain {ours:.1f}/s, baseline {theirs:.1f}/s, ratio {ratios[-1]:.2f}", flush=True)
    print(f"  median ratio {statistics.median(ratios):.2f}", flush=True)
    return statistics.median(ratios)


def core_list(text: str) -> list[int]:
    return sorted({int(core) for core in text.split(",")})


def parse_arguments() -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    for field in fields(Shape):
        parser.add_argument(f"--{field.name}", type=type(field.default), default=field.default)
    allowed = os.sched_getaffinity(0)
    parser.add_argument("--all", action="store_true", help="also time six variations, and give their geometric mean")
    parser.add_argument("--pairs", type=int, default=5)
    parser.add_argument("--cores", type=core_list, default=sorted(allowed), help="such as 0,1 (default: all)")
    parser.add_argument("--steps", type=int, help="of sactrain (default: as many as the baseline makes in 6 s)")
    parser.add_argument("--sactrain", default="sactrain", help="the program (default: the one on PATH)")
    parser.add_argument("--baseline", default=str(Path(__file__).with_name("jax_baseline.py")), help="a Python script")
    parser.add_argument("--python", default=sys.executable, help="the interpreter of the baseline")
    parser.add_argument("--algo", default="sac", help="another one needs --baseline d3rlpy_baseline.py")
    args, extra = parser.parse_known_args()
    if args.pairs < 1:
        parser.error("--pairs must be at least 1")
    if not allowed.issuperset(args.cores):
        parser.error(f"--cores must be among {sorted(allowed)}")
    if shutil.which(args.sactrain) is None:
        parser.error(f"found no {args.sactrain}. Run `go build ./cmd/sactrain` and pass --sactrain ./sactrain")
    return args, extra


def main() -> None:
    args, extra = parse_arguments()
    base = Shape(**{field.name: getattr(args, field.name) for field in fields(Shape)})
    median_ratio("reference" if base == Shape() else "custom", base, args.cores, args, extra)
    if args.all:
        ratios = [median_ratio(name, *case, args, extra) for name, case in other_cases(base, args.cores).items()]
        print(f"the six variations: geometric mean {statistics.geometric_mean(ratios):.2f}, least {min(ratios):.2f}")


if __name__ == "__main__":
    main()
