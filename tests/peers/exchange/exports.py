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


def compare(text: str, folder: Path) -> tuple[float, float]:
    """How far from picnn's outputs ONNX Runtime's are, and those of the model that picnn reads back."""
    net, model, written = folder / "net.toml", folder / "model.picnn", folder / "model.onnx"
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
    picnn("convert", model, written)

    onnx.checker.check_model(written, full_check=True)
    tensors = {name for node in onnx.load(written).graph.node for name in node.output}
    assert all(layer["name"] in tensors for layer in spec["layers"] if "name" in layer)
    outputs = onnxruntime.InferenceSession(written).run(None, {"input": as_onnx_has_them(samples)})
    outputs = [channels_last(output).reshape(len(samples), -1) for output in outputs]
    ends = np.cumsum([output.shape[1] for output in outputs])[:-1]
    expected, back = (np.split(in_picnn(path, samples), ends, 1) for path in (model, written))
    return max(map(error, outputs, expected)), max(map(error, back, expected))


if __name__ == "__main__":
    onnxruntime.set_default_logger_severity(3)
    worst = 0.0
    for name, text in networks():
        with tempfile.TemporaryDirectory() as folder:
            there, back = compare(text, Path(folder))
        print(f"{name}: {there:.0e} in ONNX Runtime, {back:.0e} read back")
        worst = float(np.max([worst, there, back]))
    sys.exit(not worst <= 1e-4)
