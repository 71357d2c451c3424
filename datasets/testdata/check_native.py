"""Check that pyarrow, pandas and polars read the tank log of the Go tests: check_native.py PARQUET ARROW."""

import json
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

COLUMNS = {
    "episode": [0, 0, 1, 1],
    "observation": [[0, 10], [1, 11], [100, 20], [101, 21]],
    "action": [[5], [15], [45], [55]],
    "reward": [1, 2, -1, 0.25],
    "next_observation": [[1, 11], [2, 12], [101, 21], [101, 21]],
    "terminated": [False, False, False, True],
    "truncated": [False, True, False, False],
    "time": [0.5, 1.5, 4.5, 5.5],
    "midway": [False, False, True, False],
}
METADATA = {
    "version": 1,
    "observation_names": ["level", "°C"],
    "action_names": ["valve"],
    "action_low": [0],
    "action_high": [100],
}


def main(parquet: str, arrow: str) -> None:
    assert json.loads(pq.read_metadata(parquet).metadata[b"sactrain"]) == METADATA
    for table in (pq.read_table(parquet), pa.ipc.open_file(arrow).read_all()):
        table.validate(full=True)
        assert list(table.to_pydict().items()) == list(COLUMNS.items()), table
        assert json.loads(table.schema.metadata[b"sactrain"]) == METADATA
        vector = table.schema.field("observation").type
        assert (vector.list_size, vector.value_type) == (2, pa.float32()), vector
    for frame in (pd.read_parquet(parquet), pd.read_feather(arrow)):
        assert {name: np.stack(list(frame[name])).tolist() for name in frame} == COLUMNS, frame
    for polars_frame in (pl.read_parquet(parquet), pl.read_ipc(arrow)):
        assert polars_frame.to_dict(as_series=False) == COLUMNS, polars_frame


if __name__ == "__main__":
    main(*sys.argv[1:])
