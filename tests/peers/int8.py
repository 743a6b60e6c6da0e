"""Writes tests/fixtures/litert.json: small int8 networks, and the bytes that LiteRT's reference kernels give.

$(tests/peers/setup) tests/peers/int8.py
"""

import json
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from keras import layers as k

SHAPE = (12, 11, 3)
SAMPLES = 6


def residual() -> tuple[Any, list[str]]:
    """A Keras model, and its layers as a network file has them."""
    x = keras.Input(SHAPE, batch_size=1)
    stem = k.Conv2D(6, 3, padding="same", activation="relu", bias_initializer="random_normal")(x)
    y = k.DepthwiseConv2D(3, padding="same", activation="relu6", bias_initializer="random_normal")(stem)
    y = k.AveragePooling2D(3, 1, "same")(k.MaxPooling2D(2)(k.Add()([y, stem])))
    y = k.Conv2D(18, (2, 3), 2, "same", bias_initializer="random_normal")(y)
    y = k.Dense(7, bias_initializer="random_normal")(k.GlobalAveragePooling2D()(y))
    return keras.Model(x, y), [
        'type = "conv", maps = 6, kernel = 3, padding = "same", activation = "relu"',
        'type = "depthwise", kernel = 3, padding = "same", activation = "relu6"',
        'type = "add", with = 1',
        'type = "max_pool", size = 2',
        'type = "avg_pool", size = 3, stride = 1, padding = "same"',
        'type = "conv", maps = 18, kernel = [2, 3], stride = 2, padding = "same"',
        'type = "global_avg_pool"',
        'type = "dense", units = 7',
    ]


def plain() -> tuple[Any, list[str]]:
    x = keras.Input(SHAPE, batch_size=1)
    y = k.MaxPooling2D(2)(k.Conv2D(5, 5, activation="relu", bias_initializer="random_normal")(x))
    y = k.Dense(40, bias_initializer="random_normal")(k.Flatten()(y))
    return keras.Model(x, k.Softmax()(y)), [
        'type = "conv", maps = 5, kernel = 5, activation = "relu"',
        'type = "max_pool", size = 2',
        'type = "flatten"',
        'type = "dense", units = 40',
        'type = "softmax"',
    ]


def quantise(model: Any, random: np.random.Generator) -> Any:
    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: (
        [random.uniform(-3, 9, (1, *SHAPE)).astype("f4")] for _ in range(50)
    )
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = converter.inference_output_type = tf.int8
    options = {
        "experimental_op_resolver_type": OpResolverType.BUILTIN_REF,
        "experimental_preserve_all_tensors": True,
    }
    interpreter = Interpreter(model_content=converter.convert(), **options)
    interpreter.allocate_tensors()
    return interpreter


def case(model: Any, layers: list[str], random: np.random.Generator) -> dict[str, Any]:
    interpreter = quantise(model, random)
    tensors = {tensor["index"]: tensor for tensor in interpreter.get_tensor_details()}
    operators = interpreter._get_ops_details()
    assert len(operators) == len(layers), [operator["op_name"] for operator in operators]

    def real(index: int) -> list[float]:
        """A tensor of weights, which is in picnn's order already, as the floats that it stands for."""
        values, scheme = interpreter.get_tensor(index), tensors[index]["quantization_parameters"]
        scaled = np.moveaxis(values, scheme["quantized_dimension"], -1) * scheme["scales"].astype("f8")
        return [
            float(f"{value:.9g}") for value in np.moveaxis(scaled, -1, scheme["quantized_dimension"]).flat
        ]

    values = [operators[0]["inputs"][0], *(operator["outputs"][0] for operator in operators)]
    found: list[bytes] = [b""] * len(values)
    for _ in range(SAMPLES):
        interpreter.set_tensor(values[0], random.integers(-128, 128, (1, *SHAPE), np.int8))
        interpreter.invoke()
        found = [
            before + interpreter.get_tensor(index).tobytes()
            for before, index in zip(found, values, strict=True)
        ]
    weighted = ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED")
    weights = [
        real(op["inputs"][1]) + real(op["inputs"][2]) if op["op_name"] in weighted else [] for op in operators
    ]
    return {
        "network": f"input = {list(SHAPE)}\nlayers = [{', '.join(f'{{ {layer} }}' for layer in layers)}]",
        "weights": weights,
        "scales": [tensors[index]["quantization"] for index in values],
        "bytes": [layer.hex() for layer in found],
    }


def main() -> None:
    keras.utils.set_random_seed(1)
    cases = [case(*network(), np.random.default_rng(1)) for network in (residual, plain)]
    (Path(__file__).parents[1] / "fixtures/litert.json").write_text(
        json.dumps(cases, separators=(",", ":")) + "\n"
    )


if __name__ == "__main__":
    main()
