#!/usr/bin/env python3
"""Time every command, from start to exit, on a small log and a large one. Prints a Markdown table of seconds.

Needs numpy, pandas, pyarrow, h5py and gymnasium. Keep the machine otherwise idle.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np
import pandas as pd

OBSERVATIONS, ACTIONS, EPISODE_STEPS = 11, 3, 200
FILES = ["log.parquet", "log.arrow", "log.npz", "log.hdf5", "log.csv", "log.csv.gz", "log.jsonl"]
SWEEP = 'data = "log.parquet"\nseeds = 5\n[base]\nalgo = "sac"\nsteps = 1\n[grid]\npolyak = [0.001, 0.01, 0.1]\n'


def write_files(folder: Path, rows: int) -> None:
    rng = np.random.default_rng(0)
    observations = rng.standard_normal((rows, OBSERVATIONS), np.float32)
    actions = np.tanh(0.5 * observations[:, :ACTIONS] + 0.5 * rng.standard_normal((rows, ACTIONS), np.float32))
    ends = {"terminals": np.zeros(rows, bool), "timeouts": (np.arange(rows) + 1) % EPISODE_STEPS == 0}
    arrays = {"observations": observations, "actions": actions, "rewards": actions[:, 0] * observations[:, 0]} | ends
    np.savez(folder / "log.npz", allow_pickle=False, **arrays)
    with h5py.File(folder / "log.hdf5", "w") as file:
        file.update(arrays)
    columns = {f"{name}_{i}": c for name in ("observations", "actions") for i, c in enumerate(arrays[name].T)}
    table = pd.DataFrame(columns | {"rewards": arrays["rewards"]} | ends)
    table.to_parquet(folder / "log.parquet")
    table.to_feather(folder / "log.arrow")
    table.to_csv(folder / "log.csv", index=False)
    subprocess.run(["gzip", "-1", "--keep", folder / "log.csv"], check=True)
    table.to_json(folder / "log.jsonl", orient="records", lines=True)
    (folder / "sweep.toml").write_text(SWEEP)


def commands(rows: int) -> dict[str, str]:
    episodes = rows // EPISODE_STEPS
    return {f"`data inspect` {name}": f"data inspect {name} --python {sys.executable}" for name in FILES} | {
        "`data convert` to Parquet": "data convert log.parquet --out native.parquet",
        "`data convert` to Arrow": "data convert log.parquet --out native.arrow",
        "`data collect`, pendulum": f"data collect --env pendulum --episodes {episodes} --out pendulum.parquet",
        "`train`, one step: the behaviour fit": "train log.parquet --steps 1 --out run",
        "`train --resume`, one step: a checkpoint read and written": "train log.parquet --steps 2 --out run --resume",
        "`eval --data`": "eval run --data log.parquet",
        "`predict` from CSV": "predict run log.csv",
        "`export`": "export run --out policy.onnx",
        "`report`": "report run",
        "`train --algo bc`, 100 steps": "train pendulum.parquet --algo bc --steps 100 --out cloned",
        "`eval --env pendulum`, as many steps as rows": f"eval cloned --env pendulum --episodes {episodes}",
        "`eval --env gym:Pendulum-v1`, a tenth of that": (
            f"eval cloned --env gym:Pendulum-v1 --episodes {episodes // 10} --python {sys.executable}"
        ),
        "`sweep run`, 20 trials of one step": "sweep run sweep.toml --out sweep",
        "`sweep report`": "sweep report sweep",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sactrain", default="sactrain", help="the program to time")
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 500_000])
    args = parser.parse_args()
    table: dict[str, list[str]] = {"Command": [f"{rows:,} rows" for rows in args.rows], "---": ["---"] * len(args.rows)}
    for rows in args.rows:
        with tempfile.TemporaryDirectory() as folder:
            write_files(Path(folder), rows)
            for name, command in commands(rows).items():
                start = time.perf_counter()
                subprocess.run([args.sactrain, *command.split()], cwd=folder, check=True, stdout=subprocess.DEVNULL)
                table.setdefault(name, []).append(f"{time.perf_counter() - start:.2f}")
    print("\n".join(f"| {' | '.join([name, *cells])} |" for name, cells in table.items()))


if __name__ == "__main__":
    main()
