"""Small environments, most of which misbehave in one way, for the tests of the bridge."""

import ctypes
import os
import random
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box


class Toy(gymnasium.Env):
    """Shows the last action, and pays its sum. Ends at the third step, and calls `quirk` at the second."""

    def __init__(self, quirk: Callable[["Toy"], object], actions: Box | None = None) -> None:
        self.action_space = actions or Box(
            np.array([[-1, 0], [2, -8]], np.float32), np.array([[1, 5], [3, 8]], np.float32)
        )
        self.observation_space = Box(-np.inf, np.inf, (2, 2), np.float64)
        self.quirk = quirk
        self.last_step = 3

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.steps = 0
        return np.array([[self.np_random.random(), np.random.rand()], [random.random(), 0]]), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        assert self.action_space.contains(action)
        self.steps += 1
        self.observation, self.reward = action.astype(np.float64), float(action.sum())
        if self.steps == 2:
            self.quirk(self)
        return self.observation, self.reward, self.steps == self.last_step, False, {}


def chatter(toy: Toy) -> None:
    print("x" * 200_000)
    os.write(1, b"straight to the descriptor\n")
    print(sys.stdin.read(), file=sys.stderr)


def overheat(toy: Toy) -> None:
    print("pressure rising")
    raise RuntimeError("the boiler burst")


def spin(toy: Toy) -> None:
    """Hangs inside C code, where no other Python thread or signal handler of the program gets a turn."""
    ctypes.PyDLL(None).sleep(600)


def launch(toy: Toy) -> None:
    simulator = subprocess.Popen(["sleep", "600"])
    partial = Path(os.environ["TOY_PIDS"] + ".partial")
    partial.write_text(f"{os.getpid()} {simulator.pid}")
    partial.rename(os.environ["TOY_PIDS"])


def launch_and_spin(toy: Toy) -> None:
    launch(toy)
    spin(toy)


def fork_and_die(toy: Toy) -> None:
    if os.fork() == 0:
        time.sleep(600)  # Holds the pipes open.
    os._exit(7)


def close_badly(toy: Toy) -> None:
    vars(toy)["close"] = lambda: overheat(toy)


QUIRKS: dict[str, Callable[[Toy], object]] = {
    "Plain": lambda toy: None,
    "Prints": chatter,
    "Raises": overheat,
    "Exits": lambda toy: sys.exit("out of licences"),
    "Dies": lambda toy: os._exit(7),
    "Crashes": lambda toy: os.abort(),
    "Hangs": spin,
    "Endless": lambda toy: setattr(toy, "last_step", None),
    "NaN": lambda toy: setattr(toy, "reward", np.nan),
    "Shrinks": lambda toy: setattr(toy, "observation", np.zeros(3)),
    "Launches": launch,
    "LaunchesAndHangs": launch_and_spin,
    "ForksAndDies": fork_and_die,
    "ClosesBadly": close_badly,
}
for name, quirk in QUIRKS.items():
    gymnasium.register(f"{name}-v0", "toys:Toy", kwargs={"quirk": quirk})
gymnasium.register("Whole-v0", "toys:Toy", kwargs={"quirk": QUIRKS["Plain"], "actions": Box(0, 9, (2, 2), np.int64)})
gymnasium.register("Fine-v0", "toys:Toy", kwargs={"quirk": QUIRKS["Plain"], "actions": Box(0, 0.1, (2, 2), np.float64)})
gymnasium.register("Long-v0", "toys:Toy", kwargs={"quirk": QUIRKS["Endless"]}, max_episode_steps=80)

# Spares the tests the wait for the real limit.
vars(sys.modules["__main__"])["STEP_LIMIT"] = 50
print("toys imported")
