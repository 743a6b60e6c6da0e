"""Compares picnn with ONNX Runtime or LiteRT on the model files that are named, on random samples."""

import sys
from pathlib import Path

import numpy as np
import onnx
from ai_edge_litert.interpreter import Interpreter
from runners import Array, channels_last, error, in_litert, in_onnx_runtime, in_picnn


def compare(model: Path) -> bool:
    random = np.random.default_rng(0)
    samples: Array
    if model.suffix == ".onnx":
        dims = onnx.load(model).graph.input[0].type.tensor_type.shape.dim
        samples = random.random([50] + [dim.dim_value for dim in dims[1:]], np.float32)
        last = samples if dims[-1].dim_value < dims[1].dim_value else channels_last(samples)
        found, expected, step = in_picnn(model, last), in_onnx_runtime(model, samples), 0.0
    else:
        (first,) = Interpreter(str(model)).get_input_details()
        scale, zero = first["quantization"]
        # Samples of differing contrast, so that the outputs are not all alike.
        samples = random.random([50, *first["shape"][1:]]) * random.random(
            [50] + [1] * (len(first["shape"]) - 1)
        )
        samples = (samples * 255 + np.iinfo(first["dtype"]).min - zero) * scale if scale else samples
        samples, expected, step = in_litert(model, samples.astype(np.float32))
        found = in_picnn(model, samples)
    steps = np.abs(found - expected).max() / step if step else 0
    print(model.name, f"{steps:.2f} steps" if step else f"{error(found, expected):.1e} of the largest output")
    return bool(steps <= 1.01 if step else error(found, expected) < 1e-4)


if __name__ == "__main__":
    sys.exit(not all([compare(Path(name)) for name in sys.argv[1:]]))
