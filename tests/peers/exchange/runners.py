"""Runs a model file in picnn, ONNX Runtime or LiteRT. PICNN names the command."""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class RefusedError(Exception):
    """picnn gave a message in place of a result."""


def picnn(*arguments: object) -> str:
    command = [os.environ.get("PICNN", "picnn"), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode == 1:
        raise RefusedError(done.stderr.strip())
    if done.returncode != 0:
        raise RuntimeError(done.stderr)
    return done.stdout


def in_picnn(model: Path, samples: Array) -> Array:
    """`samples` have their channels last."""
    with tempfile.NamedTemporaryFile(suffix=".npy") as file:
        np.save(file.name, samples.reshape(len(samples), -1).astype(np.float32))
        return np.array(
            [json.loads(line)["scores"] for line in picnn("predict", model, file.name, "--json").splitlines()]
        )


def onnx_runtime_outputs(model: Path, samples: Array) -> list[list[Array]]:
    """Each sample's outputs, flat."""
    import onnxruntime

    onnxruntime.set_default_logger_severity(3)
    session = onnxruntime.InferenceSession(model)
    name = session.get_inputs()[0].name
    return [[output.ravel() for output in session.run(None, {name: sample[None]})] for sample in samples]


def in_onnx_runtime(model: Path, samples: Array) -> Array:
    """Each sample's outputs, end to end."""
    return np.array([np.concatenate(outputs) for outputs in onnx_runtime_outputs(model, samples)])


def litert_outputs(model: Path, samples: Array) -> tuple[Array, list[list[Array]], float]:
    """The samples as the model saw them, each one's real outputs, and the least step of those."""
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    runner = Interpreter(str(model), experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
    runner.allocate_tensors()
    (first,) = runner.get_input_details()
    scale, zero = first["quantization"]
    given = samples
    if scale:
        limits = np.iinfo(first["dtype"])
        given = np.clip(np.round(samples / scale) + zero, limits.min, limits.max)
        samples = (given - zero) * scale

    def real(end: Any) -> Array:
        step, zero = end["quantization"]
        return (runner.get_tensor(end["index"]).ravel().astype(np.float64) - zero) * (step or 1)

    outputs = []
    for sample in given:
        runner.set_tensor(first["index"], sample[None].astype(first["dtype"]))
        runner.invoke()
        outputs.append([real(end) for end in runner.get_output_details()])
    operators = runner._get_ops_details()
    feeds = {one["outputs"][0]: one["inputs"][0] for one in operators if one["op_name"] == "DEQUANTIZE"}
    ends = [feeds.get(end["index"], end["index"]) for end in runner.get_output_details()]
    return samples, outputs, min(runner.get_tensor_details()[end]["quantization"][0] for end in ends)


def in_litert(model: Path, samples: Array) -> tuple[Array, Array, float]:
    """The same, with each sample's outputs end to end."""
    samples, outputs, step = litert_outputs(model, samples)
    return samples, np.array([np.concatenate(one) for one in outputs]), step


def error(found: Array, expected: Array) -> float:
    """The largest difference, as a share of the largest output."""
    return float(np.abs(found - expected.reshape(found.shape)).max() / max(np.abs(expected).max(), 1e-9))


def channels_last(samples: Array) -> Array:
    return np.moveaxis(samples, 1, -1)


def sample(shape: tuple[int, ...]) -> Array:
    """The one that the tests make too, with its channels last."""
    return (np.arange(np.prod(shape), dtype=np.float32) * 37 % 101 / 101).reshape(1, *shape)
