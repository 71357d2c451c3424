"""Times loading against pyarrow and pandas, and reports peak memory. Needs Go, NumPy, pandas and pyarrow.

    python scripts/bench/load.py [--rows 1000000] [--repeats 5] [--large] [--folder DIR]

A row holds 40 random float32 values (33 observations, 6 actions, a reward), an episode id and two flags.
Each load is a new process, run in turn with its peer's; start-up and imports are not timed.
--large adds 10 and 25 times the rows (1.6 GB and 4 GB by default), and needs about 12 GB of disk.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
OBSERVATIONS, ACTIONS = 33, 6
ROW_BYTES = 4 * (OBSERVATIONS + ACTIONS + 1)
ROW_GROUP = 1 << 20
MB = 1e6


class Run(NamedTuple):
    seconds: float
    peak: float
    heap: float


def write(path: Path, rows: int) -> None:
    import numpy as np
    import pyarrow as pa
    import pyarrow.csv
    import pyarrow.parquet as pq

    random = np.random.default_rng(0)
    writer = None
    for start in range(0, rows, ROW_GROUP):
        row = np.arange(start, min(start + ROW_GROUP, rows))
        columns = {"episode": row // 1000, "reward": random.standard_normal(len(row), np.float32)}
        for name, width in (("observation", OBSERVATIONS), ("action", ACTIONS)):
            values = random.standard_normal((len(row), width), np.float32)
            if path.stem.startswith("lists"):
                columns[name] = pa.FixedSizeListArray.from_arrays(values.ravel(), width)
            else:
                columns |= {f"{name}_{i}": values[:, i] for i in range(width)}
        table = pa.table(columns | {"terminated": row < 0, "truncated": row % 1000 == 999})
        writer = writer or (pyarrow.csv.CSVWriter if path.suffix == ".csv" else pq.ParquetWriter)(path, table.schema)
        writer.write_table(table)
    assert writer is not None
    writer.close()


def read_as_peer(path: Path) -> None:
    """pyarrow gives one array for each column; it is not asked to stack columns into a matrix."""
    import pandas as pd
    import pyarrow as pa
    import pyarrow.parquet as pq

    start = time.perf_counter_ns()
    if path.suffix == ".csv":
        kept = [pd.read_csv(path)]
    else:
        kept = []
        for column in pq.read_table(path).columns:
            if pa.types.is_fixed_size_list(column.type):
                kept.append(column.combine_chunks().flatten().to_numpy().reshape(len(column), -1))
            else:
                kept.append(column.to_numpy())
    print(time.perf_counter_ns() - start, "ns/op 0 heap-bytes")


def measure(command: list[str], path: Path) -> Run:
    environment = os.environ | {"SACTRAIN_BENCH_DATA": str(path)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as child:
        output = child.stdout.read() if child.stdout else ""
        usage = os.wait4(child.pid, 0)[2]
    found = re.search(r"(\d+) ns/op\s+(\d+) heap-bytes", output)
    if not found:
        sys.exit(f"{command[0]} failed on {path}:\n{output}")
    return Run(int(found[1]) / 1e9, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024), int(found[2]))


def summarise(runs: list[Run]) -> Run:
    return Run(statistics.median(r.seconds for r in runs), max(r.peak for r in runs), max(r.heap for r in runs))


def compare(folder: Path, rows: int, repeats: int, large: bool) -> None:
    binary = str(folder / "load.test")
    subprocess.run(["go", "test", "-c", "-o", binary, "./datasets"], cwd=ROOT, check=True)
    ours = [binary, "-test.run=^$", "-test.bench=^BenchmarkLoad$", "-test.benchtime=1x"]

    def made(name: str, count: int) -> Path:
        # A child writes the file, since children inherit this process's peak memory.
        subprocess.run([sys.executable, __file__, "--write", str(folder / name), "--rows", str(count)], check=True)
        return folder / name

    print(f"{rows} rows, {rows * ROW_BYTES / MB:.0f} MB of floats; medians of {repeats} runs")
    seconds = {}
    for name, peer in (("lists.parquet", "pyarrow"), ("columns.parquet", "pyarrow"), ("columns.csv", "pandas")):
        path = made(name, rows)
        peers = [sys.executable, __file__, "--peer", str(path)]
        pairs = [(measure(ours, path), measure(peers, path)) for _ in range(repeats)]
        us, them = summarise([pair[0] for pair in pairs]), summarise([pair[1] for pair in pairs])
        seconds[name] = us.seconds
        print(
            f"{name:16} sactrain {us.seconds:.3f} s, peak {us.peak / MB:.0f} MB; "
            f"{peer} {them.seconds:.3f} s, peak {them.peak / MB:.0f} MB; {them.seconds / us.seconds:.2f}x as fast"
        )
        path.unlink()
    for factor in (10, 25) if large else ():
        path = made(f"lists-{factor}.parquet", factor * rows)
        us = summarise([measure(ours, path) for _ in range(repeats)])
        print(
            f"{factor}x the rows: {us.seconds:.2f} s, {us.seconds / seconds['lists.parquet']:.1f}x the time; "
            f"peak {us.peak / MB:.0f} MB with mapped pages, heap {us.heap / MB:.0f} MB"
        )
        path.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--large", action="store_true")
    parser.add_argument("--folder", type=Path, help="where to make the files (default: the temporary folder)")
    parser.add_argument("--write", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--peer", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.write:
        write(args.write, args.rows)
    elif args.peer:
        read_as_peer(args.peer)
    else:
        with tempfile.TemporaryDirectory(dir=args.folder) as folder:
            compare(Path(folder).resolve(), args.rows, args.repeats, args.large)


if __name__ == "__main__":
    main()
