#!/usr/bin/env python3
"""Train d3rlpy's TD3+BC and IQL on the suite's datasets, and score the last policy of each run.

FOLDER holds one TASK.parquet for each task, in the table that `sactrain data convert` writes.
Each finished run adds a row to the CSV file, and a run that already has one is skipped.

Needs d3rlpy 2.8, pyarrow and gymnasium[mujoco]. d3rlpy pins an old Gymnasium: install it first, then
upgrade Gymnasium to the version that scores sactrain, so that both face the same simulator.
"""

import argparse
import csv
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import d3rlpy
import gymnasium
import numpy as np
import pyarrow.parquet as pq
import torch
from numpy.typing import NDArray

BATCH = 256
NETWORK = d3rlpy.models.VectorEncoderFactory(hidden_units=[128, 128])


@dataclass(frozen=True)
class Task:
    env: str
    steps: int = 50_000
    episodes: int = 20
    # D4RL's returns of a random and of an expert policy.
    reference: tuple[float, float] | None = None
    # d3rlpy's policies act in [-1, 1]. With this set, that stands for the log's range in training,
    # and for the environment's bounds in evaluation.
    rescale: bool = False


HOPPER = Task("Hopper-v5", reference=(-20.272305, 3234.3))
HALFCHEETAH = Task("HalfCheetah-v5", reference=(-280.178953, 12135.0))
WALKER = Task("Walker2d-v5", reference=(1.629008, 4592.3))
PENDULUM = Task("Pendulum-v1", steps=15_000, episodes=100, rescale=True)
TASKS = {
    "hopper-medium": HOPPER,
    "halfcheetah-medium": HALFCHEETAH,
    "walker2d-medium": WALKER,
    "hopper-medium-expert": HOPPER,
    "halfcheetah-medium-expert": HALFCHEETAH,
    "walker2d-medium-expert": WALKER,
    "walker2d-mixed": WALKER,
    "pendulum-rllib": PENDULUM,
    "pendulum-replay": PENDULUM,
    "pendulum-random": PENDULUM,
}


# d3rlpy's reproduction scripts keep the library's defaults, apart from the scalers and the schedule set here.
def td3_bc(task: Task) -> Any:
    return d3rlpy.algos.TD3PlusBCConfig(
        batch_size=BATCH,
        actor_encoder_factory=NETWORK,
        critic_encoder_factory=NETWORK,
        observation_scaler=d3rlpy.preprocessing.StandardObservationScaler(),
    ).create()


def iql(task: Task) -> Any:
    decay = d3rlpy.optimizers.CosineAnnealingLRFactory(T_max=task.steps)
    return d3rlpy.algos.IQLConfig(
        batch_size=BATCH,
        actor_encoder_factory=NETWORK,
        critic_encoder_factory=NETWORK,
        value_encoder_factory=NETWORK,
        actor_optim_factory=d3rlpy.optimizers.AdamFactory(lr_scheduler_factory=decay),
        reward_scaler=d3rlpy.preprocessing.ReturnBasedRewardScaler(multiplier=1000.0),
    ).create()


ALGORITHMS: dict[str, Callable[[Task], Any]] = {"td3-bc": td3_bc, "iql": iql}


def read_episodes(path: Path, task: Task) -> list[Any]:
    table = pq.read_table(path)
    observations, actions, following = (
        table[name].combine_chunks().flatten().to_numpy().reshape(len(table), -1)
        for name in ("observation", "action", "next_observation")
    )
    rewards, terminated = table["reward"].to_numpy()[:, None], table["terminated"].to_numpy()
    if task.rescale:
        actions = 2 * (actions - actions.min(0)) / np.ptp(actions, axis=0) - 1

    episodes = []
    for rows in np.split(np.arange(len(table)), np.flatnonzero(np.diff(table["episode"].to_numpy())) + 1):
        last = rows[-1]
        columns = [observations[rows], actions[rows], rewards[rows]]
        if not terminated[last]:
            # d3rlpy takes only the observation from a timed-out episode's last row, so add a row that holds it.
            padding = (following[last], actions[last], np.zeros(1, np.float32))
            columns = [np.vstack(pair) for pair in zip(columns, padding, strict=True)]
        episodes.append(d3rlpy.dataset.Episode(*columns, terminated=bool(terminated[last])))
    return episodes


def evaluate(learner: Any, task: Task) -> NDArray[np.float64]:
    env = gymnasium.make(task.env)
    if task.rescale:
        env = gymnasium.wrappers.RescaleAction(env, np.float32(-1), np.float32(1))
    returns = np.zeros(task.episodes)
    for episode in range(task.episodes):
        observation, ended = env.reset(seed=episode)[0], False
        while not ended:
            action = learner.predict(observation[None].astype(np.float32))[0]
            observation, reward, terminated, truncated, _ = env.step(action)
            returns[episode] += float(reward)
            ended = terminated or truncated
    env.close()
    return returns


def run(folder: Path, name: str, algorithm: str, seed: int) -> dict[str, object]:
    """Return one row of results. Its seconds are CPU time on one thread, for loading, training and evaluation."""
    task, start = TASKS[name], time.process_time()
    d3rlpy.seed(seed)
    dataset = d3rlpy.dataset.ReplayBuffer(
        d3rlpy.dataset.InfiniteBuffer(),
        episodes=read_episodes(folder / f"{name}.parquet", task),
        action_space=d3rlpy.ActionSpace.CONTINUOUS,
    )
    learner = ALGORITHMS[algorithm](task)
    no_files = d3rlpy.logging.NoopAdapterFactory()
    learner.fit(dataset, n_steps=task.steps, n_steps_per_epoch=1000, logger_adapter=no_files, show_progress=False)

    score = evaluate(learner, task).mean()
    if task.reference:
        random, expert = task.reference
        score = 100 * (score - random) / (expert - random)
    seconds = round(time.process_time() - start)
    return {"task": name, "algorithm": algorithm, "seed": seed, "score": round(score, 2), "seconds": seconds}


def is_finished(results: Path, name: str, algorithm: str, seed: int) -> bool:
    rows = csv.DictReader(results.read_text().splitlines())
    return any((row["task"], row["algorithm"], row["seed"]) == (name, algorithm, str(seed)) for row in rows)


def append(results: Path, row: dict[str, object]) -> None:
    with results.open("a", newline="") as file:
        writer = csv.DictWriter(file, list(row), lineterminator="\n")
        if file.tell() == 0:
            writer.writeheader()
        writer.writerow(row)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--out", type=Path, required=True, help="the CSV file of results")
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS), metavar="TASK")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    torch.set_num_threads(1)
    args.out.touch()
    for name in args.tasks:
        for algorithm in ALGORITHMS:
            if not is_finished(args.out, name, algorithm, args.seed):
                append(args.out, run(args.folder, name, algorithm, args.seed))


if __name__ == "__main__":
    main()
