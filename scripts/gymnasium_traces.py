#!/usr/bin/env python3
"""Record Gymnasium's episodes, for a built-in environment to be tested against.

usage: gymnasium_traces.py NAME > envs/testdata/NAME.json, where NAME is pendulum or mountain-car
"""

import json
import sys
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np


def decimals(values: Any) -> list[float]:
    """The shortest decimals that read back as the same float32 values."""
    return [float(str(value)) for value in values]


def trace(name: str, seed: int, control: Callable[[Any], float] | None = None) -> dict[str, object]:
    """One episode, or only its start if there is no control."""
    env = gymnasium.make(name)
    observation, _ = env.reset(seed=seed)
    start, steps, ended = decimals(observation), [], False
    while control and not ended:
        action = np.array([control(observation)], np.float32)
        observation, reward, terminated, truncated, _ = env.step(action)
        steps.append(
            {
                "action": decimals(action),
                "observation": decimals(observation),
                "reward": reward,
                "terminated": terminated,
                "truncated": truncated,
            }
        )
        ended = terminated or truncated
    return {"seed": seed, "start": start, "steps": steps}


def pendulum() -> list[dict[str, object]]:
    rng, name = np.random.default_rng(0), "Pendulum-v1"
    return [
        trace(name, 0, lambda _: rng.uniform(-3, 3)),  # Passes the torque limit.
        trace(name, 1, lambda observation: np.copysign(2, observation[2])),  # Spins up to the speed limit.
        trace(name, 2, lambda observation: 2 if observation[2] > 3 else -2 if observation[2] < 0 else 0.5),
        *(trace(name, seed) for seed in (3, 42, 2**32 - 1, 2**32, 2**40 + 7, 2**64 - 1)),
    ]


def mountain_car() -> list[dict[str, object]]:
    rng, name = np.random.default_rng(0), "MountainCarContinuous-v0"
    return [
        trace(name, 0, lambda _: rng.uniform(-1.2, 1.2)),  # Passes the force limit, and times out.
        trace(name, 1, lambda observation: np.copysign(1, observation[1])),  # Hits the wall, then the goal.
        trace(name, 2, lambda observation: np.copysign(0.4, observation[1])),
    ]


def main() -> None:
    traces = {"pendulum": pendulum, "mountain-car": mountain_car}[sys.argv[1]]()
    print(json.dumps({"gymnasium": gymnasium.__version__, "traces": traces}, separators=(",", ":")))


if __name__ == "__main__":
    main()
