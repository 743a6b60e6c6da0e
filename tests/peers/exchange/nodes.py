"""Runs the ONNX project's node tests through picnn, and counts the passes by operator."""

import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx.backend.test.loader import load_model_tests
from runners import RefusedError, channels_last, error, in_picnn

OPERATORS = [
    "Add",
    "AveragePool",
    "BatchNormalization",
    "Clip",
    "Conv",
    "Dropout",
    "Flatten",
    "Gemm",
    "GlobalAveragePool",
    "GlobalMaxPool",
    "Identity",
    "LeakyRelu",
    "LogSoftmax",
    "MatMul",
    "MaxPool",
    "ReduceMean",
    "Relu",
    "Reshape",
    "Sigmoid",
    "Softmax",
    "Tanh",
    "Transpose",
]


def outcome(case: Any, path: Path) -> str:
    """Every input but the first becomes an initialiser."""
    model, ((sample, *weights), (expected, *_)) = case.model, case.data_sets[0]
    for weight, value in zip(list(model.graph.input[1:]), weights, strict=True):
        is_tensor = isinstance(value, onnx.TensorProto)
        model.graph.initializer.append(
            value if is_tensor else onnx.numpy_helper.from_array(value, weight.name)
        )
        model.graph.input.remove(weight)
    onnx.save(model, path)
    if getattr(sample, "ndim", 0) < 2 or sample.size == 0:
        sample = np.zeros((1, 1))
    try:
        found = [in_picnn(path, order) for order in (channels_last(sample), sample)]
    except RefusedError as refusal:
        if "-v" in sys.argv:
            print(case.name, " ".join(str(refusal).split()))
        return "refused"
    pairs = [(found[0], channels_last(expected))]
    if not any(word in model.graph.node[0].op_type for word in ("Conv", "Pool", "Batch")):
        # Nothing in such a graph says which axis has the channels.
        pairs += [(found[0], expected), (found[1], channels_last(expected)), (found[1], expected)]
    if any(ours.size == theirs.size and error(ours, theirs) < case.rtol for ours, theirs in pairs):
        return "passed"
    print("wrong:", case.name)
    return "wrong"


def main() -> None:
    counts: Counter[tuple[str, str]] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for case in load_model_tests(kind="node"):
            nodes = case.model.graph.node if case.model else []
            if len(nodes) == 1 and nodes[0].op_type in OPERATORS:
                counts[nodes[0].op_type, outcome(case, Path(folder, "node.onnx"))] += 1
    for operator in OPERATORS:
        print(
            operator,
            *(f"{counts[operator, kind]} {kind}" for kind in ("passed", "refused", "wrong")),
            sep="\t",
        )
    sys.exit(any(kind == "wrong" for _, kind in counts))


if __name__ == "__main__":
    main()
