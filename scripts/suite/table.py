#!/usr/bin/env python3
"""Print the tables of docs/benchmarks.md from the rows in scripts/suite/results.

With a sweep's trials.csv as its argument, first copy that sweep's rows into sactrain.csv.
"""

import csv
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

RESULTS = Path(__file__).with_name("results")
TUNED = ["hopper-medium", "walker2d-medium", "walker2d-mixed"]
UNTOUCHED = ["halfcheetah-medium", "hopper-medium-expert", "halfcheetah-medium-expert", "walker2d-medium-expert"]
PENDULUM = ["pendulum-random", "pendulum-rllib", "pendulum-replay"]
NAMES = {"base": "sac-kl", "iql, short": "iql"}
Runs = dict[tuple[str, str], list[tuple[float, float]]]


def read(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text().splitlines()))


def take_sweep(trials: Path) -> None:
    with (RESULTS / "sactrain.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["task", "algorithm", "seed", "score", "seconds"])
        for row in read(trials):
            score, seconds = row["last_normalized"] or row["last"], row["seconds"]
            numbers = [score and round(float(score), 2), seconds and round(float(seconds))]
            if row["status"] in ("finished", "diverged"):
                writer.writerow([row["dataset"], NAMES.get(row["variant"], row["variant"]), row["seed"], *numbers])


def load() -> Runs:
    """Each run's score and seconds. A diverged run has no score."""
    runs: Runs = defaultdict(list)
    for name, prefix in (("sactrain.csv", ""), ("d3rlpy.csv", "d3rlpy ")):
        for row in read(RESULTS / name):
            numbers = float(row["score"] or "nan"), float(row["seconds"] or "nan")
            runs[row["task"], prefix + row["algorithm"]].append(numbers)
    return runs


def summary(strata: list[NDArray[np.float64]]) -> str:
    """The mean over tasks, with a 95% interval from redrawing the seeds of each."""
    mean, random = np.mean([scores.mean() for scores in strata]), np.random.default_rng(0)
    if np.isnan(mean):
        return "diverged"
    if len(strata[0]) == 1:
        return f"{mean:.1f}"
    means = np.mean([random.choice(scores, (10_000, len(scores))).mean(1) for scores in strata], axis=0)
    return "{:.1f} [{:.1f}, {:.1f}]".format(mean, *np.percentile(means, [2.5, 97.5]))


def print_table(runs: Runs, algorithms: list[str], rows: dict[str, list[str]], timed: dict[str, list[str]]) -> None:
    seeds = [max(len(runs[task, algorithm]) for task in TUNED + PENDULUM) for algorithm in algorithms]
    lines = [["Task", *algorithms], ["---"] * (len(algorithms) + 1), ["Seeds", *map(str, seeds)]]
    for label, tasks in (rows | timed).items():
        lines.append([label])
        for algorithm in algorithms:
            cells = [np.array(runs[task, algorithm]) for task in tasks]
            if not all(len(cell) for cell in cells):
                lines[-1].append("")
            elif label in timed:
                seconds = np.concatenate(cells)[:, 1]
                lines[-1].append("" if np.isnan(seconds).any() else f"{seconds.mean():.0f}")
            else:
                lines[-1].append(summary([cell[:, 0] for cell in cells]))
    print("\n".join(f"| {' | '.join(line)} |" for line in lines), end="\n\n")


def each(tasks: list[str]) -> dict[str, list[str]]:
    return {task: [task] for task in tasks}


def main() -> None:
    if len(sys.argv) > 1:
        take_sweep(Path(sys.argv[1]))
    runs = load()
    rows = each(TUNED) | {"**Mean, tuned**": TUNED} | each(UNTOUCHED) | {"**Mean, untouched**": UNTOUCHED}
    rows |= {"**Mean of all seven**": TUNED + UNTOUCHED} | each(PENDULUM)
    timed = {"Seconds, locomotion": TUNED + UNTOUCHED, "Seconds, pendulum-rllib": ["pendulum-rllib"]}
    print_table(runs, ["sac-kl", "bc", "td3-bc", "d3rlpy td3-bc", "iql", "d3rlpy iql"], rows, timed)
    others = ["sac", "bear", "cql", "sac-n", "edac", "rebrac"]
    print_table(runs, others, each(["hopper-medium", *PENDULUM[:2]]), {"Seconds, hopper-medium": ["hopper-medium"]})
    print_table(runs, ["sac-kl", "bf16"], each(["hopper-medium", "halfcheetah-medium", "pendulum-random"]), {})


if __name__ == "__main__":
    main()
