#!/usr/bin/env python3
"""Print the figures of docs/evaluation.md from the study's rows beside this script. Needs pandas and scipy."""

from pathlib import Path

import pandas as pd

HERE = Path(__file__).parent
MOST_OUTSIDE = 0.1


def count(name: str, hits: pd.Series) -> None:
    print(f"{name}: {hits.sum()} of {len(hits)}")


def verdicts(rows: pd.DataFrame) -> None:
    gain = rows.true_value - rows.true_behavior_value
    covered = rows.true_value.between(rows.value_low, rows.value_high)
    print(rows.verdict.value_counts().to_dict())
    count("covered, where there is a verdict", covered[rows.verdict != "cannot tell"])
    count("covered, where the estimate is trusted", covered[rows.sound])
    count("false better", (rows.verdict == "better") & (gain <= 0))
    count("false worse", (rows.verdict == "worse") & (gain >= 0))
    # The best known policy stands in for the optimum. The true one would let fewer policies qualify.
    optimum = rows.groupby("log").true_value.transform("max").clip(lower=rows.true_controller_value)
    halfway = (rows.random_share >= 0.3) & (gain >= (optimum - rows.true_behavior_value) / 2)
    count("called better, of those that close half the gap", rows.verdict[halfway] == "better")


def choice(rows: pd.DataFrame) -> float:
    """The true value of the policy that eval ranks first."""
    rows = rows.assign(outside=rows.outside_support.clip(lower=MOST_OUTSIDE))
    return rows.sort_values(["sound", "outside", "value"], ascending=[False, True, False]).true_value.iloc[0]


def rankings(rows: pd.DataFrame) -> None:
    print("\nlog | rank correlation | trusted | best checkpoint | regret of the choice | regret of the last")
    for log, group in rows.groupby("log", sort=False):
        run = group[group.policy.str.startswith("sac-")]
        best, correlation = run.true_value.max(), group.value.corr(group.true_value, method="spearman")
        print(
            f"| {log} | {correlation:.2f} | {group.sound.sum()} of {len(group)} | {best:.4g} "
            f"| {best - choice(run):.3g} | {best - run.true_value.iloc[-1]:.3g} |"
        )


def against_d3rlpy(rows: pd.DataFrame) -> None:
    print("\nlog, policy | true value | error | d3rlpy's error | CPU seconds | d3rlpy's")
    both = pd.read_csv(HERE / "d3rlpy.csv").merge(rows, on=["log", "policy"], suffixes=("_peer", ""))
    for r in both.itertuples():
        print(
            f"| {r.log}, {r.policy} | {r.true_value:.4g} | {abs(r.value - r.true_value):.2f} "
            f"| {abs(r.value_peer - r.true_value):.2f} | {r.cpu_seconds} | {r.cpu_seconds_peer} |"
        )


def main() -> None:
    rows = pd.read_csv(HERE / "results.csv")
    verdicts(rows)
    rankings(rows)
    against_d3rlpy(pd.read_csv(HERE / "calibration.csv"))


if __name__ == "__main__":
    main()
