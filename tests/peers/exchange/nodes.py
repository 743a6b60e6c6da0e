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


def outcome(case: Any, path: Path) -> str:
    """Every input but the first becomes an initialiser."""
    model, (inputs, outputs) = case.model, case.data_sets[0]
    sample, *weights = inputs
    for weight, value in zip(list(model.graph.input[1:]), weights, strict=True):
        is_tensor = isinstance(value, onnx.TensorProto)
        model.graph.initializer.append(
            value if is_tensor else onnx.numpy_helper.from_array(np.asarray(value), weight.name)
        )
        model.graph.input.remove(weight)
    onnx.save(model, path)
    try:
        # A graph with no window does not say which axis has the channels.
        found = [in_picnn(path, order) for order in (channels_last(sample), sample)]
    except RefusedError as refusal:
        if "-v" in sys.argv:
            print(case.name, " ".join(str(refusal).split()))
        return "refused"
    if all(len(output) == len(sample) for output in outputs if output.ndim) and len(sample) > 1:
        expected = np.concatenate([output.reshape(len(sample), -1) for output in outputs], 1)
    else:
        expected = np.concatenate([output.ravel() for output in outputs])
    if any(ours.size == expected.size and error(ours, expected) < case.rtol for ours in found):
        return "passed"
    print("wrong:", case.name)
    return "wrong"


def is_of_floats(case: Any) -> bool:
    """Whether it is one operator on a batch of float samples, whose other inputs are tensors."""
    if not case.model or len(case.model.graph.node) != 1 or not case.data_sets[0][0]:
        return False
    sample, *others = case.data_sets[0][0]
    are_tensors = all(isinstance(other, np.ndarray | np.generic | onnx.TensorProto) for other in others)
    is_batch = isinstance(sample, np.ndarray) and sample.ndim >= 2 and sample.size > 0
    return bool(are_tensors and is_batch and sample.dtype == np.float32 and np.isfinite(sample).all())


def main() -> None:
    counts: Counter[tuple[str, str]] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for case in filter(is_of_floats, load_model_tests(kind="node")):
            counts[case.model.graph.node[0].op_type, outcome(case, Path(folder, "node.onnx"))] += 1
    kinds = "passed", "refused", "wrong"
    operators = sorted({operator for operator, kind in counts if kind != "refused"})
    for operator in operators:
        print(operator, *(f"{counts[operator, kind]} {kind}" for kind in kinds), sep="\t")
    totals = (f"{sum(counts[operator, kind] for operator in operators)} {kind}" for kind in kinds)
    print(f"{len(operators)} operators", *totals, sep="\t")
    sys.exit(any(kind == "wrong" for _, kind in counts))


if __name__ == "__main__":
    main()
