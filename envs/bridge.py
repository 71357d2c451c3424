"""Serve one Gymnasium environment, named by the first argument, to the Go program that embeds this file.

Numbers are little-endian, and vectors are float32. After GREETING, every reply is a kind byte, a uint32
length and a body. The first holds the spaces, and each later one answers a request: "r" and a uint64 seed,
or "s" and an action. The end of the requests closes the environment.
"""

from __future__ import annotations

import sys

# `python -c` searches the working folder first, where a user's signal.py or random.py would hide Python's own.
if "" in sys.path:
    sys.path.remove("")

import faulthandler
import importlib
import importlib.util
import os
import random
import signal
import struct
import traceback
from typing import Any, BinaryIO

GREETING = b"\nsactrain bridge\n"
OK, REFUSED, RAISED = b"o", b"i", b"e"
STEP_LIMIT = 100_000


class Refused(Exception):
    """The environment cannot be used as asked. The message says why, and needs no traceback."""


def take_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Move the protocol off the standard streams, which the environment's Python or C code may use."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return requests, replies


def send(replies: BinaryIO, kind: bytes, body: bytes) -> None:
    replies.write(struct.pack("<cI", kind, len(body)) + body)
    replies.flush()


def make(name: str) -> Any:
    if importlib.util.find_spec("gymnasium") is None:
        raise Refused(
            f'{sys.executable} has no gymnasium. Run `{sys.executable} -m pip install "gymnasium[mujoco]"`, '
            "or pick another interpreter with --python"
        )
    import gymnasium

    module, _, env_id = name.rpartition(":")
    if module:
        import_registering(module)
    try:
        return gymnasium.make(env_id)
    except gymnasium.error.Error as error:
        raise Refused(str(error)) from error
    except ImportError as error:
        if error.name:
            raise  # A real import failed. One with no name was raised by hand with advice, as for Hopper-v2.
        raise Refused(str(error)) from error


def import_registering(module: str) -> None:
    sys.path.insert(0, os.getcwd())
    try:
        importlib.import_module(module)
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):
            raise  # The module is there, and one of its own imports is not.
        raise Refused(
            f"{sys.executable} finds no module {module}. Run from its folder, add that to PYTHONPATH, or install it"
        ) from error


class Server:
    def __init__(self, env: Any) -> None:
        import numpy
        from gymnasium.spaces import Box

        for role, space in (("observation", env.observation_space), ("action", env.action_space)):
            if not isinstance(space, Box) or space.low.size == 0:
                raise Refused(
                    f"its {role} space is {space}. Register it with a wrapper that makes this a Box of numbers"
                )
        self.numpy, self.env, self.actions = numpy, env, env.action_space
        self.observation_size = env.observation_space.low.size
        self.step_limit = None if env.spec and env.spec.max_episode_steps else STEP_LIMIT
        self.steps = 0

    def serve(self, requests: BinaryIO, replies: BinaryIO) -> None:
        bounds = self.pack(self.actions.low) + self.pack(self.actions.high)
        send(replies, OK, struct.pack("<I", self.observation_size) + bounds)
        while kind := requests.read(1):
            if kind == b"r":
                send(replies, OK, self.reset(int.from_bytes(requests.read(8), "little")))
            else:
                send(replies, OK, self.step(requests.read(4 * self.actions.low.size)))

    def reset(self, seed: int) -> bytes:
        # Many environments draw from the global generators, and should repeat all the same.
        random.seed(seed)
        self.numpy.random.seed(seed % 2**32)
        self.steps = 0
        observation, _ = self.env.reset(seed=seed)
        return self.pack_observation(observation)

    def step(self, request: bytes) -> bytes:
        if self.steps == self.step_limit:
            raise Refused(f"the episode has not ended after {STEP_LIMIT} steps. Register it with max_episode_steps")
        self.steps += 1
        action = self.numpy.frombuffer(request, "<f4").reshape(self.actions.shape)
        if self.actions.dtype.kind != "f":
            action = action.round()
        elif self.actions.dtype.itemsize > 4:
            action = action.clip(self.actions.low, self.actions.high)  # A float32 bound may lie just outside.
        observation, reward, terminated, truncated, _ = self.env.step(action.astype(self.actions.dtype))
        reward = self.numpy.asarray(reward).item()
        return struct.pack("<d??", reward, terminated, truncated) + self.pack_observation(observation)

    def pack_observation(self, observation: Any) -> bytes:
        packed = self.pack(observation)
        if len(packed) != 4 * self.observation_size:
            raise ValueError(f"an observation has {len(packed) // 4} numbers, and its space {self.observation_size}")
        return packed

    def pack(self, values: Any) -> bytes:
        return self.numpy.asarray(values, "<f4").tobytes()


def main() -> None:
    requests, replies = take_pipes()
    faulthandler.enable()
    if sys.platform != "win32":
        # Sent to an environment that hangs: show where, then die.
        faulthandler.register(signal.SIGUSR1, chain=True)
    replies.write(GREETING)
    replies.flush()
    env = None
    try:
        env = make(sys.argv[1])
        Server(env).serve(requests, replies)
    except Refused as error:
        send(replies, REFUSED, str(error).encode(errors="replace"))
    except (Exception, SystemExit):
        send(replies, RAISED, traceback.format_exc().encode(errors="replace"))
    # An exit closes the pipes on the other side, so wait until the last reply has been read.
    requests.read()
    if env is not None:
        env.close()


if __name__ == "__main__":
    main()
