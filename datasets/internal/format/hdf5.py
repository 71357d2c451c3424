"""Hands over an HDF5 file's arrays. Each request is a line of JSON; each reply is one, then any raw bytes."""

import functools
import json
import sys
from typing import Any


def reply(payload: bytes = b"", **fields: Any) -> None:
    sys.stdout.buffer.write(json.dumps({"size": len(payload), **fields}).encode() + b"\n")
    sys.stdout.buffer.write(payload)
    sys.stdout.buffer.flush()


def main() -> None:
    import h5py

    @functools.lru_cache(maxsize=4)
    def opened(path: str) -> Any:
        return h5py.File(path, "r")

    def describe(path: str) -> dict[str, Any]:
        arrays = {}

        def visit(name: str, node: Any) -> None:
            if isinstance(node, h5py.Dataset) and node.shape is not None:
                dtype = "|V0" if node.dtype.hasobject else node.dtype.str
                arrays[name] = {"shape": node.shape, "dtype": dtype}

        opened(path).visititems(visit)
        return arrays

    for line in sys.stdin.buffer:
        request = json.loads(line)
        try:
            if "name" in request:
                node = opened(request["path"])[request["name"]]
                reply((node[request["from"] : request["to"]] if node.shape else node[...]).tobytes())
            else:
                reply(arrays=describe(request["path"]))
        except Exception as error:
            reply(error=str(error) or repr(error))


if __name__ == "__main__":
    main()
