#!/usr/bin/env python3
"""Time one action of a 256x256 policy (17 observations, 6 actions) in the Go package and in onnxruntime.

Run it from the repository's root, on a quiet machine. Needs Go, onnx and onnxruntime. Both sides use one thread.
onnxruntime is called from Python with bound buffers; the time of a model with no layers shows what that call costs.
"""

import os
import re
import statistics
import subprocess
import tempfile
import timeit
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

OBSERVATIONS, ACTIONS, REPEATS, CALLS = 17, 6, 5, 50_000


def go(*words: object, **variables: str) -> str:
    command = ["go", *map(str, words)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env=os.environ | variables).stdout


def make_policy(folder: Path) -> None:
    names = [f"o{i}" for i in range(OBSERVATIONS)] + [f"a{i}" for i in range(ACTIONS)] + ["reward"]
    rows = np.random.default_rng(0).uniform(-1, 1, (1000, len(names)))
    np.savetxt(folder / "log.csv", rows, delimiter=",", header=",".join(names), comments="")
    flags = ["--observation", "o*", "--action", "a*", "--algo", "sac", "--hidden", "256,256", "--steps", "100"]
    go("run", "./cmd/sactrain", "train", folder / "log.csv", *flags, "--out", folder / "run")
    go("run", "./cmd/sactrain", "export", folder / "run", "--out", folder / "policy.onnx")


def go_microseconds(policy: Path) -> float:
    text = go("test", "./policy", "-run=^$", "-bench=^BenchmarkAct$", f"-count={REPEATS}", SACTRAIN_POLICY=str(policy))
    return statistics.median(map(float, re.findall(r"([\d.]+) ns/op", text))) / 1000


def onnxruntime_microseconds(model: bytes, outputs: int) -> float:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options)
    observation, action = np.ones((1, OBSERVATIONS), np.float32), np.zeros((1, outputs), np.float32)
    binding = session.io_binding()
    binding.bind_cpu_input("observation", observation)
    binding.bind_output("action", "cpu", 0, np.float32, action.shape, action.ctypes.data)
    times = timeit.repeat(lambda: session.run_with_iobinding(binding), number=CALLS, repeat=REPEATS)
    return statistics.median(times) / CALLS * 1e6


def empty_model() -> bytes:
    shape = f"float[batch, {OBSERVATIONS}]"
    graph = f"empty ({shape} observation) => ({shape} action) {{ action = Identity(observation) }}"
    return onnx.parser.parse_model('<ir_version: 7, opset_import: ["": 13]>' + graph).SerializeToString()


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        make_policy(folder)
        ours = go_microseconds(folder / "run" / "policy.safetensors")
        theirs = onnxruntime_microseconds((folder / "policy.onnx").read_bytes(), ACTIONS)
    call = onnxruntime_microseconds(empty_model(), OBSERVATIONS)
    print(f"policy.Stream.Act {ours:.2f} µs; onnxruntime {theirs:.2f} µs, of which the call is {call:.2f} µs")
    print(f"ratio {ours / theirs:.2f}, or {ours / (theirs - call):.2f} without the call")


if __name__ == "__main__":
    main()
