"""Check that TensorBoard reads, in each run under a folder, exactly what its metrics.jsonl holds."""

import json
import sys
from pathlib import Path

import numpy as np
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator


def check(run: Path) -> None:
    want: dict[str, list[tuple[int, float]]] = {}
    for text in (run / "metrics.jsonl").read_text().splitlines():
        line = json.loads(text)
        for tag in line.keys() - {"step", "seconds"}:
            want.setdefault(tag, []).append((line["step"], float(np.float32(line[tag]))))
    # With no purging, a step that was written twice would show.
    events = EventAccumulator(str(run), size_guidance={"scalars": 0}, purge_orphaned_data=False).Reload()
    got = {tag: [(event.step, event.value) for event in events.Scalars(tag)] for tag in events.Tags()["scalars"]}
    if got != want or "mean_return" not in got:
        sys.exit(f"{run}: TensorBoard reads {got}, but the log holds {want}")


if __name__ == "__main__":
    runs = list(Path(sys.argv[1]).iterdir())
    for folder in runs:
        check(folder)
    print(len(runs), "runs agree")
