#!/usr/bin/env python3
"""Run every algorithm for a few updates in float64 PyTorch, and store what the Go tests must reproduce.

usage: record.py agent/testdata/reference.safetensors
needs: torch, safetensors

A case names only the settings that differ from its algorithm's defaults, so the defaults are checked too.
"""

import json
import sys
from collections.abc import Callable

import torch
from baselines import BC, IQL, TD3
from common import BATCH, Learner, Settings, random_batch
from sac import SAC
from safetensors.torch import save_file
from torch import Tensor

UPDATES = 5
SHARED: Settings = {
    **{"activation": "relu", "critics": 2, "critic_layer_norm": False, "gradient_clip": 0, "polyak": 0.005},
    **{"actor_rate": 3e-4, "critic_rate": 3e-4, "actor_averaging": 1},
    **{"temperature": 1, "tune_temperature": True, "target_entropy": -1, "temperature_rate": 3e-4},
    **{"entropy_in_target": True, "kl": "off", "kl_weight": 1, "kl_budget": 0.02, "kl_rate": 0.01},
    **{"behavior_min_std": 0.02, "mmd_weight": 0, "cql_weight": 0, "cql_budget": 0, "diversity": 0},
}
ALGORITHMS: dict[str, tuple[Callable[[Settings], Learner], Settings]] = {
    "sac": (SAC, {}),
    "sac-kl": (
        SAC,
        {"kl": "both", "kl_rule": "steer", "kl_caution": 2.2, "kl_margin": 0.1, "kl_ceiling": 2}
        | {"temperature": 0, "critic_layer_norm": True, "critic_rate": 1e-3, "actor_averaging": 0.002},
    ),
    "bear": (SAC, {"temperature": 0, "actor_rate": 1e-4, "mmd_weight": 1, "mmd_budget": 0.05, "mmd_bandwidth": 20}),
    "cql": (
        SAC,
        {"cql_weight": 5, "cql_samples": 10, "entropy_in_target": False, "actor_rate": 1e-4, "temperature_rate": 1e-4},
    ),
    "sac-n": (SAC, {"critics": 10}),
    "edac": (SAC, {"critics": 10, "diversity": 1}),
    "bc": (BC, {"actor_rate": 1e-3, "actor_averaging": 0.002}),
    "td3-bc": (TD3, {"td3_alpha": 2.5}),
    "rebrac": (
        TD3,
        {"rebrac_actor_weight": 0.01, "rebrac_critic_weight": 0.01, "critic_layer_norm": True}
        | {"actor_rate": 1e-3, "critic_rate": 1e-3},
    ),
    "iql": (IQL, {"expectile": 0.7, "advantage_scale": 3}),
}
CASES: dict[str, Settings] = {
    "sac": {"algo": "sac"},
    "sac-clipped": {"algo": "sac", "activation": "tanh", "critics": 3, "critic_layer_norm": True, "gradient_clip": 0.5},
    "sac-fixed": {"algo": "sac", "activation": "elu", "critics": 1, "temperature": 0.2, "tune_temperature": False},
    "sac-kl": {"algo": "sac-kl"},
    "sac-kl-caution": {"algo": "sac-kl", "kl_ceiling": 100, "kl_margin": 5},
    "sac-kl-margin": {"algo": "sac-kl", "kl_ceiling": 100, "kl_caution": 0.1},
    "sac-kl-budget": {
        "algo": "sac-kl",
        "kl": "actor",
        "kl_rule": "budget",
        "temperature": 0.3,
        "tune_temperature": True,
    },
    "sac-kl-mixture": {"algo": "sac-kl", "kl": "both", "kl_rule": "fixed", "kl_weight": 0.1, "behavior_components": 4},
    "bear": {"algo": "bear"},
    "cql": {"algo": "cql"},
    "cql-lagrange": {"algo": "cql", "cql_budget": 1, "cql_samples": 2},
    "sac-n": {"algo": "sac-n"},
    "edac": {"algo": "edac", "critics": 4},
    "edac-norm": {"algo": "edac", "critics": 3, "critic_layer_norm": True, "activation": "tanh"},
    "bc": {"algo": "bc"},
    "td3-bc": {"algo": "td3-bc"},
    "rebrac": {"algo": "rebrac"},
    "iql": {"algo": "iql", "cosine_steps": 8},
}


def record(overrides: Settings) -> dict[str, Tensor]:
    torch.manual_seed(0)
    make, defaults = ALGORITHMS[overrides["algo"]]
    learner = make(SHARED | defaults | overrides)
    tensors: dict[str, Tensor] = {}

    def keep(prefix: str, values: dict[str, Tensor]) -> None:
        for name, value in values.items():
            as_stored = value.T if name.endswith(".weight") else value  # a row for each input
            tensors[f"{prefix}/{name}"] = as_stored.detach().float().flatten().clone()

    keep("start", learner.parameters)
    for step in range(UPDATES):
        batch = random_batch()
        learner.update(step, batch)
        keep(f"{step}/input", vars(batch))
        keep(f"{step}/input/noise", learner.noise)
        keep(f"{step}/metric", learner.metrics)
    keep("gradient", learner.gradients)
    keep("end", learner.parameters)
    return tensors


def main() -> None:
    torch.set_default_dtype(torch.float64)
    tensors: dict[str, Tensor] = {}
    settings = {}
    for case, overrides in CASES.items():
        settings[case] = {"hidden": [9, 7], "batch": BATCH, "behavior_components": 1} | overrides
        tensors |= {f"{case}/{name}": value for name, value in record(settings[case]).items()}
    save_file(tensors, sys.argv[1], {"cases": json.dumps(settings)})


if __name__ == "__main__":
    main()
