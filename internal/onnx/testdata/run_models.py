"""Check each NAME.onnx in a folder, and write onnxruntime's actions for the rows of NAME.csv to NAME.json.

Windows are built from the model's metadata alone, as a user would build them.
"""

import json
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime


def run(path: Path) -> list[list[float]]:
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path)
    about = {key: json.loads(value) for key, value in session.get_modelmeta().custom_metadata_map.items()}

    def act(rows: object) -> list[list[float]]:
        return session.run(["action"], {"observation": np.array(rows, np.float32)})[0].tolist()

    assert session.get_inputs()[0].shape == ["batch", len(about["input_names"])]
    np.testing.assert_allclose(act(about["sample_input"]), about["sample_output"], rtol=0, atol=1e-4)

    rows = np.loadtxt(path.with_suffix(".csv"), delimiter=",", dtype=np.float32).tolist()
    if about["history"] == 1 and not about["past_actions"]:
        return act(rows)
    actions, frames = [about["initial_action"]], list[list[float]]()
    for row in rows:
        frame = row + actions[-1] if about["past_actions"] else row
        frames = [*frames[1:], frame] if frames else [frame] * about["history"]
        actions += act([sum(frames, [])])
    return actions[1:]


for model in Path(sys.argv[1]).glob("*.onnx"):
    model.with_suffix(".json").write_text(json.dumps(run(model)))
