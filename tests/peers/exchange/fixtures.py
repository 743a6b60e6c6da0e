"""Writes tests/fixtures/exchange: small models from PyTorch and Keras, and what their own runtimes give."""

import json
import random
from pathlib import Path

import numpy as np
import onnx
import operator_fixtures
import torch
from dense_fixtures import dense_cases
from from_keras import convert, networks
from round_trip import draw
from runners import in_litert, in_onnx_runtime, sample

FOLDER = Path(__file__).resolve().parents[2] / "fixtures/exchange"


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    cases = []
    all_forms = (("f32", "uint8", "f16"), ("f32", "int8"), ("dynamic", "float32"))
    for (name, network), forms in zip(networks(), all_forms, strict=True):
        given = sample(network.input_shape[1:])
        for form in forms:
            (path := FOLDER / f"{name}-{form}.tflite").write_bytes(convert(network, form))
            _, outputs, step = in_litert(path, given)
            cases.append((path.name, outputs[0].tolist(), step))
        if name == "pictures":
            network(given)
            network.export(path := FOLDER / "tf2onnx.onnx", format="onnx")
            cases.append((path.name, in_onnx_runtime(path, given)[0].tolist(), 0))
    given = np.ascontiguousarray(np.moveaxis(sample((12, 10, 3)), -1, 1))
    for seed, name in enumerate(("torch-new.onnx", "torch-old.onnx")):
        random.seed(seed)
        torch.manual_seed(seed)
        network = draw(3, torch.from_numpy(given)).eval()
        torch.onnx.export(network, (torch.from_numpy(given),), path := FOLDER / name, dynamo=seed == 0)
        # The new exporter notes where each node's source is on this computer.
        model = onnx.load(path, load_external_data=False)
        for part in (model.graph, *model.graph.node, *model.graph.initializer, *model.graph.value_info):
            part.ClearField("metadata_props")
        onnx.save(model, path)
        cases.append((name, in_onnx_runtime(path, given)[0].tolist(), 0))
    cases.extend(dense_cases(FOLDER))
    (FOLDER / "expected.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases))
    operator_fixtures.main()


if __name__ == "__main__":
    main()
