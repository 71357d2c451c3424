#!/usr/bin/env python3
"""Run d3rlpy's FQE on five of the study's pairs of log and policy.

FOLDER is where `go run ./scripts/ope -seed 0` keeps its logs and policies. Each finished pair adds a row to the
CSV file, and a pair that already has one is skipped. Needs d3rlpy 2.8, pyarrow and safetensors.
"""

import argparse
import csv
import json
import time
from pathlib import Path
from typing import Any

import d3rlpy
import numpy as np
import pyarrow.parquet as pq
import torch
from safetensors import safe_open

PAIRS = [
    ("pendulum-random", "sac-12000"),
    ("pendulum-mixed", "td3-bc-6000"),
    ("linear-quadratic-random", "sac-12000"),
    ("linear-quadratic-mixed", "bc-2000"),
    ("mountain-car-mixed", "bc-2000"),
]
# d3rlpy's defaults would make 250 backups in this many steps, which reach 92% of a value. These settings make 500.
STEPS = 25_000
CONFIG = d3rlpy.ope.FQEConfig(
    learning_rate=1e-3,
    batch_size=256,
    target_update_interval=50,
    encoder_factory=d3rlpy.models.VectorEncoderFactory(hidden_units=[64, 64]),
)


class Policy:
    """A sactrain policy on scaled observations and actions, with the parts of a d3rlpy algorithm that FQE uses."""

    def __init__(self, path: Path) -> None:
        with safe_open(path, "pt") as file:
            self.spaces = json.loads(file.metadata()["policy"])
            self.layers = [[file.get_tensor(f"policy.{i}.{part}") for part in ("weight", "bias")] for i in range(3)]
        self.impl = self

    def predict_best_action(self, x: torch.Tensor) -> torch.Tensor:
        for weight, bias in self.layers[:-1]:
            x = torch.relu(torch.addmm(bias, x, weight))
        weight, bias = self.layers[-1]
        return torch.tanh(torch.addmm(bias, x, weight)[:, :1])


def read_episodes(path: Path, spaces: dict[str, Any]) -> tuple[list[Any], float]:
    """Return scaled episodes, and the unit of their rewards."""
    table = pq.read_table(path)
    observations, actions, following = (
        table[name].combine_chunks().flatten().to_numpy().reshape(len(table), -1)
        for name in ("observation", "action", "next_observation")
    )
    mean, scale = spaces["observation_mean"], spaces["observation_scale"]
    observations, following = (((x - mean) * scale).astype(np.float32) for x in (observations, following))
    actions = ((actions - spaces["action_center"]) / spaces["action_radius"]).astype(np.float32)
    rewards, terminated = table["reward"].to_numpy()[:, None], table["terminated"].to_numpy()
    unit = 10 * float(np.abs(rewards).mean())

    episodes = []
    for rows in np.split(np.arange(len(table)), np.flatnonzero(np.diff(table["episode"].to_numpy())) + 1):
        columns = [observations[rows], actions[rows], rewards[rows] / unit]
        if not terminated[rows[-1]]:  # d3rlpy reads a time-out's next observation from one more row.
            extra = (following[rows[-1]], np.zeros(1, np.float32), np.zeros(1, np.float32))
            columns = [np.vstack(pair) for pair in zip(columns, extra, strict=True)]
        episodes.append(d3rlpy.dataset.Episode(*columns, terminated=bool(terminated[rows[-1]])))
    return episodes, unit


def estimate(folder: Path, name: str) -> float:
    d3rlpy.seed(0)
    policy = Policy(folder / f"{name}.safetensors")
    episodes, unit = read_episodes(folder / "log.parquet", policy.spaces)
    dataset = d3rlpy.dataset.ReplayBuffer(
        d3rlpy.dataset.InfiniteBuffer(), episodes=episodes, action_space=d3rlpy.ActionSpace.CONTINUOUS
    )
    fqe = d3rlpy.ope.FQE(policy, CONFIG)
    no_files = d3rlpy.logging.NoopAdapterFactory()
    fqe.fit(dataset, n_steps=STEPS, n_steps_per_epoch=STEPS, logger_adapter=no_files, show_progress=False)
    starts = np.stack([episode.observations[0] for episode in episodes])
    return unit * float(fqe.predict_value(starts, policy.predict_best_action(torch.tensor(starts)).numpy()).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--out", type=Path, required=True, help="the CSV file of results")
    args = parser.parse_args()

    torch.set_num_threads(1)
    if not args.out.exists():
        args.out.write_text("log,policy,value,steps,cpu_seconds\n")
    done = {(row["log"], row["policy"]) for row in csv.DictReader(args.out.read_text().splitlines())}
    for log, name in PAIRS:
        if (log, name) not in done:
            start = time.process_time()
            value = estimate(args.folder / f"{log}-0", name)
            with args.out.open("a") as file:
                print(log, name, f"{value:.5g}", STEPS, f"{time.process_time() - start:.1f}", sep=",", file=file)


if __name__ == "__main__":
    main()
