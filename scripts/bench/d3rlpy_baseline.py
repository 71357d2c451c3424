#!/usr/bin/env python3
"""Time one of d3rlpy's algorithms on random data, on every core, and print one JSON object. For pair.py --baseline."""

import argparse
import contextlib
import json
import statistics
import sys
import time

import d3rlpy
import numpy as np

ROWS, EPISODE_STEPS, EPOCHS = 20_000, 1000, 6
CONFIGS = {"sac": "SACConfig", "td3-bc": "TD3PlusBCConfig", "iql": "IQLConfig", "cql": "CQLConfig"}


def updates_per_second(args: argparse.Namespace) -> float:
    rng = np.random.default_rng(0)
    dataset = d3rlpy.dataset.MDPDataset(
        observations=rng.standard_normal((ROWS, args.observations), np.float32),
        actions=rng.uniform(-1, 1, (ROWS, args.actions)).astype(np.float32),
        rewards=rng.standard_normal(ROWS, np.float32),
        terminals=np.zeros(ROWS),
        timeouts=(np.arange(ROWS) + 1) % EPISODE_STEPS == 0,
    )
    network = d3rlpy.models.VectorEncoderFactory(hidden_units=list(map(int, args.hidden.split(","))))
    roles = ["actor", "critic", "value"] if args.algo == "iql" else ["actor", "critic"]
    networks = {f"{role}_encoder_factory": network for role in roles}
    learner = getattr(d3rlpy.algos, CONFIGS[args.algo])(batch_size=args.batch, n_critics=args.critics, **networks)
    steps, quiet = 2 if args.algo == "cql" else 30, d3rlpy.logging.NoopAdapterFactory()
    epochs = learner.create().fitter(dataset, EPOCHS * steps, steps, logger_adapter=quiet, show_progress=False)
    # The first epoch builds the networks, and is not timed.
    return steps / statistics.median(np.diff([time.perf_counter() for _ in epochs]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for flag, default in {"--observations": 17, "--actions": 6, "--batch": 256, "--critics": 2}.items():
        parser.add_argument(flag, type=int, default=default)
    parser.add_argument("--hidden", default="256,256")
    parser.add_argument("--algo", choices=CONFIGS, default="sac")
    args = parser.parse_args()
    with contextlib.redirect_stdout(sys.stderr):
        rate = updates_per_second(args)
    print(json.dumps({"updates_per_second": round(rate, 2), "d3rlpy": d3rlpy.__version__}))


if __name__ == "__main__":
    main()
