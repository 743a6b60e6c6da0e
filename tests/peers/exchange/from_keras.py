"""Writes small Keras models into a folder in each form that the converters give, for published.py."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers


def networks() -> Iterator[tuple[str, Any]]:
    pictures = [
        layers.Rescaling(2, -1),
        layers.Conv2D(4, 3, dilation_rate=2, activation="relu"),
        layers.MaxPool2D(),
    ]
    pictures += [layers.SeparableConv2D(6, 3, padding="same"), layers.BatchNormalization(), layers.ReLU(6)]
    pictures += [layers.Flatten(), layers.Dense(3, activation="softmax")]
    yield "pictures", keras.Sequential([keras.Input((14, 12, 3)), *pictures])
    signals = [layers.Conv1D(4, 5, activation="relu"), layers.MaxPool1D(), layers.Conv1D(6, 3, 2, "same")]
    signals += [layers.Conv1D(4, 3, dilation_rate=2, padding="causal")]
    signals += [layers.GlobalAveragePooling1D(), layers.Dense(1, activation="sigmoid")]
    yield "signals", keras.Sequential([keras.Input((32, 3)), *signals])
    sample = keras.Input((12, 12, 1))
    first = layers.Conv2D(4, 3, 2, activation="relu")(layers.ZeroPadding2D(((0, 1), (0, 1)))(sample))
    both = layers.Add()([first, layers.DepthwiseConv2D(3, padding="same")(first)])
    pooled = layers.GlobalAveragePooling2D()(layers.AveragePooling2D(2)(layers.ReLU()(both)))
    yield "residual", keras.Model(sample, layers.Dense(4)(layers.Dense(300, activation="relu")(pooled)))


def convert(network: Any, form: str) -> bytes:
    converter = tf.lite.TFLiteConverter.from_keras_model(network)
    converter._experimental_use_buffer_offset = form == "f16"  # as for large models
    if form == "f16":
        converter.target_spec.supported_types = [tf.float16]
    if form != "f32":
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if form not in ("f32", "f16", "dynamic"):
        samples = np.random.default_rng(0).random((20, 1, 1, *network.input_shape[1:]), np.float32)
        converter.representative_dataset = lambda: map(list, samples)
        converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
        converter.inference_input_type = converter.inference_output_type = tf.as_dtype(form)
    return bytes(converter.convert())


if __name__ == "__main__":
    keras.utils.set_random_seed(0)
    for name, network in networks():
        for form in ("f32", "f16", "dynamic", "float32", "uint8", "int8"):
            Path(sys.argv[1], f"{name}-{form}.tflite").write_bytes(convert(network, form))
        network(np.zeros((1, *network.input_shape[1:]), np.float32))
        network.export(Path(sys.argv[1], f"{name}.onnx"), format="onnx")
