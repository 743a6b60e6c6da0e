"""Writes tests/fixtures/exchange/operators: graphs of many outputs, and what their own runtimes give."""

import json
from pathlib import Path

import numpy as np
import tensorflow_operators
import torch_operators
from runners import litert_outputs, onnx_runtime_outputs, sample

FOLDER = Path(__file__).resolve().parents[2] / "fixtures/exchange/operators"


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    given = sample(torch_operators.SHAPE)
    planes = np.ascontiguousarray(np.moveaxis(given, -1, 1))
    cases = [(path, onnx_runtime_outputs(path, planes)[0]) for path in torch_operators.write(FOLDER)]
    for path in tensorflow_operators.write(FOLDER):
        cases.append((path, litert_outputs(path, planes if path.stem == "planes-f32" else given)[1][0]))
    lines = [
        (path.name, [[float(f"{value:.6g}") for value in one] for one in outputs]) for path, outputs in cases
    ]
    text = "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)
    (FOLDER / "expected.jsonl").write_text(text)


if __name__ == "__main__":
    main()
