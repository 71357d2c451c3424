"""Writes the small files in datasets/testdata/logs, each with the package that people use to write it.

    python scripts/make_fixtures.py tables arrays minari d3rlpy

Each group needs its own packages: tables needs pandas, polars and pyarrow; arrays needs h5py;
minari needs minari[arrow,create,hdf5]; d3rlpy needs d3rlpy. LeRobot's and imitation's files are
written by pyarrow and NumPy in those projects' layouts.

Every file holds one log. It has an episode of 3 steps that terminates and one of 2 that times out.
Step t of episode e has observation (100e + t, -t/2), action (e + t)/4 and reward 10e + t.
"""

import argparse
import json
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

OUT = Path(__file__).resolve().parent.parent / "datasets" / "testdata" / "logs"
LENGTHS = (3, 2)


def episode(index: int) -> dict[str, Any]:
    """Its observations include the one after the last step."""
    t = np.arange(LENGTHS[index] + 1, dtype=np.float32)
    last = t[:-1] == LENGTHS[index] - 1
    return {
        "observations": np.stack([100 * index + t, -t / 2], axis=1),
        "actions": ((index + t[:-1]) / 4)[:, None],
        "rewards": 10 * index + t[:-1],
        "terminations": last & (index == 0),
        "truncations": last & (index == 1),
    }


EPISODES = [episode(index) for index in range(len(LENGTHS))]
OBS = np.concatenate([e["observations"][:-1] for e in EPISODES])
NEXT = np.concatenate([e["observations"][1:] for e in EPISODES])
ACT, REW, TERM, TRUNC = (
    np.concatenate([e[key] for e in EPISODES]) for key in ("actions", "rewards", "terminations", "truncations")
)
IDS = np.repeat(np.arange(len(LENGTHS)), LENGTHS)
STEP = np.concatenate([np.arange(length) for length in LENGTHS])


def write_tables() -> None:
    import pandas as pd
    import polars as pl
    import pyarrow as pa
    import pyarrow.parquet as pq

    columns = {"obs": list(OBS), "action": list(ACT), "reward": REW, "next_obs": list(NEXT), "terminated": TERM}
    frame = pd.DataFrame({"episode": pd.Categorical([f"run {i}" for i in IDS]), **columns, "truncated": TRUNC})
    frame.to_parquet(OUT / "pandas.parquet")
    frame.to_feather(OUT / "pandas.feather")
    frame.to_csv(OUT / "pandas.csv.gz", compression={"method": "gzip", "mtime": 0})
    frame.to_json(OUT / "pandas.jsonl", orient="records", lines=True)
    frame.to_json(OUT / "pandas.json", orient="records", indent=1)

    shuffled = pl.DataFrame(
        {
            "episode": [f"run {i}" for i in IDS],
            "timestamp": np.datetime64("2024-03-01", "ms") + STEP * np.timedelta64(1, "m"),
            "state": [{"x": float(x), "y": float(y)} for x, y in OBS],
            "action": ACT,
            "reward": pl.Series(REW).cast(pl.Decimal(20, 2)),
            "terminated": TERM,
        }
    )[[4, 1, 3, 2, 0]]
    shuffled.write_parquet(OUT / "polars.parquet")
    shuffled.write_ipc(OUT / "polars.arrow", compression="zstd")
    shuffled.write_ipc_stream(OUT / "polars.arrows")

    table = pa.table(
        {
            "observation.state": list(OBS),
            "observation.images.top": [{"bytes": b"\x89PNG", "path": "frame.png"}] * len(OBS),
            "action": list(ACT),
            "episode_index": IDS,
            "frame_index": STEP,
            "next.reward": REW,
            "next.done": [False, True, True, False, False],
        }
    )
    shards = {"v2.1": {"episode_000000": table[:3], "episode_000001": table[3:]}, "v3.0": {"file-000": table}}
    for version, files in shards.items():
        root = OUT / f"lerobot-{version}"
        (root / "data" / "chunk-000").mkdir(parents=True, exist_ok=True)
        (root / "meta").mkdir(exist_ok=True)
        for name, rows in files.items():
            pq.write_table(rows, root / "data" / "chunk-000" / f"{name}.parquet")
        features = {"observation.state": {"names": {"motors": ["x", "y"]}}, "action": {"names": ["grip"]}}
        (root / "meta" / "info.json").write_text(json.dumps({"codebase_version": version, "features": features}))
        (root / "meta" / "tasks.jsonl").write_text('{"task_index": 0, "task": "push"}\n')

    faults = {"ragged": [[1.0, 2.0], [3.0], [4.0, 5.0, 6.0]], "null": [[1.0, 2.0], None, [4.0, 5.0]]}
    for name, observations in faults.items():
        faulty = pa.table({"obs": observations, "action": [0.1, 0.2, 0.3], "reward": [1, 2, 3]})
        pq.write_table(faulty, OUT / f"{name}.parquet")
        faulty.to_pandas().to_feather(OUT / f"{name}.feather")


def write_arrays() -> None:
    import h5py

    d4rl: dict[str, Any] = {"observations": OBS, "actions": ACT, "rewards": REW, "terminals": TERM, "timeouts": TRUNC}
    with h5py.File(OUT / "d4rl.hdf5", "w") as file:
        for name, values in {**d4rl, "next_observations": NEXT, "metadata/algorithm": "SAC"}.items():
            file[name] = values
    odd: dict[str, Any] = {
        "observations": np.asfortranarray(OBS),
        "actions": ACT.astype(">f8"),
        "rewards": REW.astype(np.float16),
    }
    np.savez_compressed(OUT / "fortran.npz", **{**d4rl, **odd})
    np.savez(OUT / "pickled.npz", **{**d4rl, "observations": OBS.astype(object)})
    np.savez(OUT / "images.npz", **{**d4rl, "observations": np.zeros((len(OBS), 4, 4, 3), np.uint8)})
    np.savez(OUT / "discrete.npz", **{**d4rl, "actions": STEP})
    np.savez_compressed(
        OUT / "imitation.npz",
        obs=np.concatenate([e["observations"] for e in EPISODES]),
        acts=ACT,
        rews=REW,
        infos=np.array([{}] * len(ACT)),
        terminal=np.array([True, False]),
        indices=np.cumsum(LENGTHS[:-1]),
    )


def write_minari() -> None:
    import gymnasium as gym
    import minari
    from minari.data_collector import EpisodeBuffer

    box = gym.spaces.Box(-np.inf, np.inf, (1,))
    with tempfile.TemporaryDirectory() as folder:
        os.environ["MINARI_DATASETS_PATH"] = folder
        for kind in ("hdf5", "arrow"):
            split = [
                {**e, "observations": dict(zip("xy", np.hsplit(e["observations"], 2), strict=True))} for e in EPISODES
            ]
            minari.create_dataset_from_buffers(
                f"{kind}-v0",
                [EpisodeBuffer(id=i, **e) for i, e in enumerate(split)],
                observation_space=gym.spaces.Dict({"x": box, "y": box}),
                action_space=gym.spaces.Box(-2, 2, (1,)),
                data_format=kind,
            )
            shutil.copytree(Path(folder) / f"{kind}-v0", OUT / "minari" / f"{kind}-v0", dirs_exist_ok=True)


def write_d3rlpy() -> None:
    import d3rlpy

    dataset = d3rlpy.dataset.MDPDataset(OBS, ACT, REW, TERM, timeouts=TRUNC)
    with open(OUT / "d3rlpy.h5", "w+b") as file:
        dataset.dump(file)


def main() -> None:
    writers = {"tables": write_tables, "arrays": write_arrays, "minari": write_minari, "d3rlpy": write_d3rlpy}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("groups", nargs="+", choices=list(writers))
    OUT.mkdir(parents=True, exist_ok=True)
    for group in parser.parse_args().groups:
        writers[group]()


if __name__ == "__main__":
    main()
