#!/usr/bin/env python3
"""Record Gymnasium's Pendulum-v1, for the built-in pendulum to be tested against.

usage: pendulum_traces.py > envs/testdata/pendulum.json
"""

import json
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np


def decimals(values: Any) -> list[float]:
    """The shortest decimals that read back as the same float32 values."""
    return [float(str(value)) for value in values]


def trace(seed: int, torque: Callable[[Any], float] | None = None) -> dict[str, object]:
    """One episode, or only its start if there is no torque."""
    env = gymnasium.make("Pendulum-v1")
    observation, _ = env.reset(seed=seed)
    start, steps, ended = decimals(observation), [], False
    while torque and not ended:
        action = np.array([torque(observation)], np.float32)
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


def main() -> None:
    rng = np.random.default_rng(0)
    traces = [
        trace(0, lambda _: rng.uniform(-3, 3)),  # Passes the torque limit.
        trace(1, lambda observation: np.copysign(2, observation[2])),  # Spins up to the speed limit.
        trace(2, lambda observation: 2 if observation[2] > 3 else -2 if observation[2] < 0 else 0.5),
        *(trace(seed) for seed in (3, 42, 2**32 - 1, 2**32, 2**40 + 7, 2**64 - 1)),
    ]
    print(json.dumps({"gymnasium": gymnasium.__version__, "traces": traces}, separators=(",", ":")))


if __name__ == "__main__":
    main()
