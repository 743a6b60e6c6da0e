"""Writes networks of every kind of layer as ONNX, and compares ONNX Runtime's answers with picnn's."""

import itertools
import json
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from runners import Array, channels_last, error, in_picnn, picnn

GRAPHS = Path(__file__).parents[2] / "fixtures" / "graphs"


def side_by_side(shape: list[int], layers: list[str]) -> str:
    """A network whose layers all read the input, and are all outputs."""
    tables = [f"{{ {layer}, from = 0 }}" for layer in layers]
    tables.append(f"{{ type = 'outputs', from = {list(range(1, len(layers) + 1))} }}")
    return f"input = {shape}\nlayers = [{', '.join(tables)}]"


def networks() -> Iterator[tuple[str, str]]:
    for path in sorted(GRAPHS.glob("*.toml")):
        yield path.stem, path.read_text()

    for how, where in itertools.product(["nearest", "bilinear"], ["half_pixel", "asymmetric", "corners"]):
        resize = f"type = 'resize', interpolation = '{how}', alignment = '{where}'"
        resizes = [f"{resize}, size = [{side}, {50 - side}]" for side in range(1, 50)]
        yield f"{how}, {where}", side_by_side([14, 26, 1], [*resizes, "type = 'dense', units = 1"])

    windows = itertools.product(
        [1, 2, 3], [1, 2, 3], [1, 2], ["'valid'", "'same'", "[1, 0, 0, 2]"], [0, 1, 3]
    )
    transposed = [
        f"type = 'conv_transpose', maps = 2, kernel = {size}, stride = {stride}, dilation = {apart}, "
        f"padding = {padding}, output_padding = {more}"
        for size, stride, apart, padding, more in windows
    ]
    yield "transposed convolutions", side_by_side([4, 3, 2], transposed)

    names = ["rows", "columns", "channels"]
    sets = [list(axes) for count in range(4) for axes in itertools.combinations(names, count)]
    along = [
        f"type = '{kind}', axes = {axes}"
        for kind in ["softmax", "mean", "sum", "reduce_max"]
        for axes in sets
    ]
    along += [f"type = 'transpose', order = {list(order)}" for order in itertools.permutations(names)]
    along += [f"type = 'arg_max', axis = '{name}'" for name in names]
    for shape in [4, 3, 2], [1, 5, 2], [3, 2, 1], [1, 1, 4]:
        yield f"axes of {shape}", side_by_side(shape, [*along, "type = 'dense', units = 2"])

    heads = side_by_side([3, 2, 2], ["type = 'conv', maps = 2, kernel = 1", "type = 'dense', units = 2"])
    yield "activated outputs", heads.replace("'outputs'", "'outputs', activation = 'softmax'")


def as_onnx_has_them(samples: Array) -> Array:
    return samples[:, 0, 0] if samples.shape[1:3] == (1, 1) else np.moveaxis(samples, -1, 1)


def train(text: str, folder: Path) -> Path:
    """A model of a network file."""
    net, model = folder / "net.toml", folder / "model.picnn"
    net.write_text(text)
    spec = tomllib.loads(text)
    random = np.random.default_rng(1)
    samples = random.normal(0.5, 2, (3, *spec["input"])).astype(np.float32)
    width = np.prod(json.loads(picnn("info", net, "--json"))["layers"][-1]["output"])
    np.save(folder / "x.npy", samples)
    np.save(folder / "y.npy", random.random((3, width), np.float32))
    # A few steps leave no bias at zero.
    steps = ["--epochs", "3", "--lr", "0.01", "--validation", "0", "--cost", "mse"]
    picnn("train", folder / "x.npy", "--labels", folder / "y.npy", "--net", net, "--out", model, *steps)
    return model


def compare(model: Path, names: list[str], samples: Array) -> list[list[tuple[Array, Array]]]:
    """Each of picnn's outputs beside ONNX Runtime's, then beside that of the model that picnn reads back."""
    written = model.with_suffix(".onnx")
    picnn("convert", model, written)
    onnx.checker.check_model(written, full_check=True)
    assert set(names) <= {name for node in onnx.load(written).graph.node for name in node.output}
    outputs = onnxruntime.InferenceSession(written).run(None, {"input": as_onnx_has_them(samples)})
    properties = {entry.key: entry.value for entry in onnx.load(written).metadata_props}
    as_stored = json.loads(properties["picnn.outputs_as_stored"])
    outputs = [
        output if place in as_stored else channels_last(output) for place, output in enumerate(outputs)
    ]
    outputs = [output.reshape(len(samples), -1) for output in outputs]
    ends = np.cumsum([output.shape[1] for output in outputs])[:-1]
    expected, back = (np.split(in_picnn(path, samples), ends, 1) for path in (model, written))
    return [list(zip(found, expected, strict=True)) for found in (outputs, back)]


def mean_error(found: Array, expected: Array) -> float:
    """As a share of the largest output. In int8 one step can turn an arg max, so the worst says little."""
    return float(np.abs(found - expected).mean() / max(np.abs(expected).max(), 1e-9))


def agrees(name: str, text: str, folder: Path) -> bool:
    spec = tomllib.loads(text)
    names = [layer["name"] for layer in spec["layers"] if "name" in layer]
    samples = np.random.default_rng(2).normal(0.5, 2, (20, *spec["input"])).astype(np.float32)
    model, int8 = train(text, folder), folder / "int8.picnn"
    floats = [np.max([error(*pair) for pair in pairs]) for pairs in compare(model, names, samples[:3])]
    np.save(folder / "x.npy", samples)
    picnn("quantize", model, folder / "x.npy", "--force", "--out", int8)
    rounded = [np.max([mean_error(*pair) for pair in pairs]) for pairs in compare(int8, names, samples)]
    print(f"{name:24}", *(f"{gap:12.0e}" for gap in floats + rounded))
    return bool(np.max(floats) <= 1e-4 and np.max(rounded) <= 0.02)


if __name__ == "__main__":
    onnxruntime.set_default_logger_severity(3)
    print(f"{'':24}", *(f"{title:>12}" for title in ["ONNX Runtime", "read back", "int8 there", "int8 back"]))
    results = []
    for name, text in networks():
        with tempfile.TemporaryDirectory() as folder:
            results.append(agrees(name, text, Path(folder)))
    sys.exit(not all(results))
