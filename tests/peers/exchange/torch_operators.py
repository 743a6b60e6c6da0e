"""Small PyTorch networks that between them have each operator that picnn reads from ONNX."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnxruntime import quantization
from torch import Tensor, nn
from torch.nn import functional

SHAPE = (6, 4, 3)
Forward = Callable[[Tensor, Any], list[Tensor]]


class Network(nn.Module):
    """A convolution to four maps, then `rest` of those and of the `layers`."""

    def __init__(self, rest: Forward, *layers: nn.Module) -> None:
        super().__init__()
        self.first = nn.Conv2d(3, 4, 3, padding=1)
        self.layers = nn.ModuleList(layers)
        self.rest = rest

    def forward(self, x: Tensor) -> list[Tensor]:
        return self.rest(4 * self.first(x), self.layers)


def activations(x: Tensor, layers: Any) -> list[Tensor]:
    x = x[:, :, :2, :2]
    plain = [functional.silu, functional.hardswish, functional.hardsigmoid, functional.gelu, functional.mish]
    plain += [functional.elu, functional.selu, functional.softplus, functional.softsign, torch.exp, torch.neg]
    return [
        *(function(x) for function in plain),
        functional.gelu(x, approximate="tanh"),
        functional.leaky_relu(x, 1.5),
        x * functional.relu6(x + 3) / 6,
        x.clamp(-0.5, 0.25),
        (x.abs() + 1).log().sqrt(),
        (x.abs() + 1) ** -1.5,
        layers[0](x),
    ]


def arithmetic(x: Tensor, layers: Any) -> list[Tensor]:
    gate = layers[0](x.mean((2, 3), keepdim=True)).sigmoid()
    grid = torch.arange(24.0).reshape(6, 4)
    rows = x.flatten(2)
    return [
        x * gate - x.amax(1, keepdim=True),
        torch.maximum(x, gate) / (2 + torch.minimum(x, grid).abs()),
        x.sum(2) + x.amin(2),
        x.softmax(1) + x.log_softmax(2),
        x.argmax(1).float(),
        (rows @ rows.transpose(1, 2)).softmax(-1),
        layers[1](x.permute(0, 2, 3, 1)),
        layers[2](x) + layers[3](x) + functional.normalize(x),
    ]


def moves(x: Tensor, _: Any) -> list[Tensor]:
    left, right = x.chunk(2, 1)
    return [
        torch.cat([right, left], 1).reshape(1, 2, 2, 6, 4).transpose(1, 2).reshape(x.shape),
        torch.cat([x[..., ::2, 1::2], x[..., 1::2, ::2]], 1).flip(2),
        x.reshape(1, 2, 2, 6, 4).permute(0, 1, 3, 4, 2).reshape(1, -1, 2),
        functional.pixel_shuffle(x, 2),
        functional.pixel_unshuffle(left, 2),
        torch.stack(x[:, [3, 0, 1]].unbind(1), -1)[:, -1],
        left.repeat(1, 2, 1, 1)[:, :, 0] + x[:, :1, 0].expand(1, 4, 4),
        functional.pad(left, (1, 0, -1, 2, 1, 0), value=0.5),
        functional.pad(left, (2, 1, 0, 1), "reflect"),
        functional.pad(left, (2, 1, 0, 1), "replicate"),
    ]


def windows(x: Tensor, layers: Any) -> list[Tensor]:
    x = x[:, :2]
    return [
        *(layer(x) for layer in layers),
        functional.interpolate(x, scale_factor=2),
        functional.interpolate(x, (4, 7)),
        functional.interpolate(x, (9, 5), mode="bilinear"),
        functional.interpolate(x, (4, 7), mode="bilinear", align_corners=True),
        functional.avg_pool2d(x, 3, 2, 1, ceil_mode=True),
        functional.max_pool2d(functional.pad(x, (1, 1, 1, 1)), 3, 2),
    ]


def block(x: Tensor, layers: Any) -> list[Tensor]:
    x = x.relu()
    x = functional.max_pool2d(torch.cat([x + layers[0](x), x], 1), 2)
    return [layers[1](x.flatten(1))]


def gated(x: Tensor, layers: Any) -> list[Tensor]:
    """Each operator that ONNX Runtime fuses with its quantising."""
    x = layers[0](x * x.sigmoid())
    y = layers[1](x).relu() + x
    y = y * layers[2](functional.adaptive_avg_pool2d(y, 1)).sigmoid()
    pooled = functional.avg_pool2d(torch.cat([y + 0.25, x], 1), 2)
    return [y, pooled, layers[3](pooled.flatten(1)).softmax(1)]


def networks() -> Iterator[tuple[str, nn.Module]]:
    torch.manual_seed(0)
    slopes = nn.PReLU(4)
    nn.init.uniform_(slopes.weight, -1, 1)
    yield "activations", Network(activations, slopes)
    norms = nn.InstanceNorm2d(4, affine=True), nn.LayerNorm(4)
    for parameter in nn.ModuleList(norms).parameters():
        nn.init.uniform_(parameter, 0.5, 2)
    yield "arithmetic", Network(arithmetic, nn.Conv2d(4, 4, 1), nn.Linear(4, 2), *norms)
    yield "moves", Network(moves)
    transposed = nn.ConvTranspose2d(2, 1, 3, 2, 1, 1), nn.ConvTranspose2d(2, 2, (2, 3), (1, 2), groups=2)
    yield "windows", Network(windows, *transposed, nn.Conv2d(2, 1, 1, padding=1))
    yield "block", Network(block, nn.Conv2d(4, 4, 3, padding=1, groups=4), nn.Linear(48, 5))


class Samples(quantization.CalibrationDataReader):
    def __init__(self) -> None:
        self.samples = iter(np.random.default_rng(0).random((20, 1, 3, *SHAPE[:2]), np.float32))

    def get_next(self) -> Any:
        return next(({"x": sample} for sample in self.samples), None)


def write_gated(path: Path, form: Any) -> Path:
    torch.manual_seed(1)
    layers = nn.Conv2d(4, 16, 1), nn.Conv2d(16, 16, 3, padding=1), nn.Conv2d(16, 16, 1), nn.Linear(192, 5)
    given = (torch.zeros(1, 3, *SHAPE[:2]),)
    torch.onnx.export(Network(gated, *layers).eval(), given, path, input_names=["x"], dynamo=False)
    unsigned = quantization.QuantType.QUInt8
    quantization.quantize_static(path, path, Samples(), form, activation_type=unsigned, weight_type=unsigned)
    return path


def write(folder: Path) -> Iterator[Path]:
    given = (torch.zeros(1, 3, *SHAPE[:2]),)
    for name, network in networks():
        torch.onnx.export(
            network.eval(), given, path := folder / f"{name}.onnx", input_names=["x"], dynamo=False
        )
        yield path
    quantization.quantize_static(path, qdq := folder / "block-qdq.onnx", Samples(), per_channel=True)
    yield qdq
    yield write_gated(folder / "gated-qdq.onnx", quantization.QuantFormat.QDQ)
    yield write_gated(folder / "gated-operators.onnx", quantization.QuantFormat.QOperator)
    # Its sides are open, and it has its classes as Ultralytics writes them.
    pooled = nn.Sequential(nn.Conv2d(3, 2, 3), nn.AdaptiveAvgPool2d(1), nn.Flatten())
    sides = {"x": {2: "rows", 3: "columns"}}
    torch.onnx.export(
        pooled, given, path := folder / "open.onnx", input_names=["x"], dynamic_axes=sides, dynamo=False
    )
    model = onnx.load(path)
    onnx.helper.set_model_props(model, {"names": str({0: "cat", 1: "dog's toy"})})
    onnx.save(model, path)
    yield path
