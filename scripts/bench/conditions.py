#!/usr/bin/env python3
"""Time sactrain against itself: other settings, shared cores, large logs and long runs. Keep the machine idle.

Needs Linux, two cores, 3 GB of disk, numpy and pyarrow.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pair import Shape, updates_per_second, write_log


class Bench:
    def __init__(self, sactrain: str, folder: Path) -> None:
        self.sactrain, self.folder = sactrain, folder

    def log(self, rows: int) -> str:
        path = self.folder / f"{rows}.parquet"
        if not path.exists():
            # A child writes it, since later children would inherit this process's peak memory.
            if os.fork() == 0:
                write_log(path, Shape(), rows)
                os._exit(0)
            os.wait()
        return str(path)

    def command(self, *flags: str, rows: int = 100_000) -> list[str]:
        usual = ["--algo=sac", "--steps=1500", "--checkpoints=1", "--json", "--out", tempfile.mkdtemp(dir=self.folder)]
        return [self.sactrain, "train", self.log(rows), *usual, *flags]

    def rate(self, *flags: str, rows: int = 100_000) -> float:
        return updates_per_second(self.command(*flags, rows=rows))

    def two_at_once(self, *flags: str) -> float:
        with ThreadPoolExecutor() as pool:
            return sum(pool.map(updates_per_second, [self.command("--steps=800", *flags) for _ in range(2)]))

    def comparisons(self) -> dict[str, tuple[Callable[[], float], Callable[[], float]]]:
        return {
            "default": (lambda: self.rate("--algo=sac-kl", "--behavior-steps=1", "--behavior-components=1"), self.rate),
            "avx2": (lambda: updates_per_second(["env", "SACTRAIN_KERNEL=avx2", *self.command()]), self.rate),
            "shared": (self.two_at_once, lambda: self.two_at_once("--threads=1")),
            "large": (lambda: self.rate(rows=10_000_000), self.rate),
        }

    def start_up(self) -> None:
        command = self.command("--steps=1", rows=1_000_000)
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        seconds = time.perf_counter() - start
        child = subprocess.Popen(self.command(rows=1_000_000), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        peak = os.wait4(child.pid, 0)[2].ru_maxrss * 1024 / 1e6
        print(
            f"start: on 1M rows, a run of one step ends after {seconds:.2f} s, and a longer one peaks at {peak:.0f} MB"
        )

    def long_run(self, pairs: int) -> None:
        """Resume from step 5,000 and from step 500,000 in turn, so that the machine's drift cancels."""
        small = ["--hidden=64,64", "--batch=64", "--critic-layer-norm"]
        runs = {steps: self.command(*small, f"--steps={steps}") for steps in (500_000, 5000)}
        for command in runs.values():
            updates_per_second(command)

        def go_on(steps: int) -> float:
            done = json.loads(Path(runs[steps][runs[steps].index("--out") + 1], "result.json").read_text())["steps"]
            return updates_per_second([*runs[steps], "--resume", f"--steps={done + 5000}"])

        compare("long", lambda: go_on(500_000), lambda: go_on(5000), pairs)


def compare(name: str, changed: Callable[[], float], usual: Callable[[], float], pairs: int) -> None:
    rates = [(changed(), usual()) for _ in range(pairs)]
    listed = ", ".join(f"{a:.0f}/{b:.0f}" for a, b in rates)
    print(f"{name}: median ratio {statistics.median(a / b for a, b in rates):.2f} ({listed})", flush=True)


def main() -> None:
    cases = ["default", "avx2", "shared", "large", "start", "long"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=cases, default=cases)
    parser.add_argument("--sactrain", default="sactrain", help="the program to time")
    parser.add_argument("--pairs", type=int, default=11)
    args = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(args.sactrain, Path(folder))
        for case in args.cases:
            if case == "start":
                bench.start_up()
            elif case == "long":
                bench.long_run(args.pairs)
            else:
                compare(case, *bench.comparisons()[case], args.pairs)


if __name__ == "__main__":
    main()
