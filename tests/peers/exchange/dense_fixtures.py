"""Models with no windows, in which nothing says which axes of the input are which."""

from collections.abc import Iterator
from pathlib import Path

import keras
import numpy as np
import onnx
from from_keras import convert
from onnx import helper, numpy_helper
from runners import Array, in_litert, in_onnx_runtime, sample

Case = tuple[str, list[float], float]


def write_onnx(path: Path, shape: tuple[int, ...], weights: Array) -> None:
    graph = helper.make_graph(
        [
            helper.make_node("Flatten", ["x"], ["flat"]),
            helper.make_node("MatMul", ["flat", "weights"], ["y"]),
        ],
        "dense",
        [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, [1, *shape])],
        [helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, [1, weights.shape[1]])],
        [numpy_helper.from_array(weights.astype(np.float32), "weights")],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9), path)


def dense_cases(folder: Path) -> Iterator[Case]:
    """Writes each file, and gives its name, its runtime's outputs and an output's step."""
    write_onnx(folder / "sums.onnx", (2,), np.array([[1, 1], [1, -1]]))
    random = np.random.default_rng(0)
    for shape in (6, 6), (3, 7), (10, 3), (3, 4, 5), (4, 5, 3), (2, 4, 5):
        path = folder / f"dense-{'x'.join(map(str, shape))}.onnx"
        write_onnx(path, shape, random.normal(size=(np.prod(shape), 3)))
        # Only this one is a picture with its channels first.
        given = np.moveaxis(sample((4, 5, 3)), -1, 1) if shape == (3, 4, 5) else sample(shape)
        yield path.name, in_onnx_runtime(path, np.ascontiguousarray(given))[0].tolist(), 0
    keras.utils.set_random_seed(0)
    layers = [keras.Input((6, 6)), keras.layers.Rescaling(0.5), keras.layers.Flatten(), keras.layers.Dense(3)]
    network = keras.Sequential(layers)
    for form in "f32", "int8":
        (path := folder / f"dense-{form}.tflite").write_bytes(convert(network, form))
        _, outputs, step = in_litert(path, sample((6, 6)))
        yield path.name, outputs[0].tolist(), step
