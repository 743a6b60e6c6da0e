"""Trains small networks in PyTorch for twenty steps, and writes what picnn's tests compare with.

    $(tests/peers/setup) tests/peers/steps.py > tests/fixtures/pytorch.jsonl

PyTorch works in float64 here, so a difference is picnn's own rounding.
"""

import json
import math
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, optim
from torch.nn import functional

SAMPLES, BATCH, EPOCHS = 14, 4, 5  # An epoch's last batch is short.
STEPS = EPOCHS * math.ceil(SAMPLES / BATCH)

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "none": lambda x: x,
    "relu": functional.relu,
    "relu6": functional.relu6,
    "leaky_relu": functional.leaky_relu,
    "tanh": torch.tanh,
    "sigmoid": torch.sigmoid,
    "arctan": torch.atan,
    "softmax": lambda x: x.flatten(1).softmax(1).view(x.shape),
}

OPTIMIZERS: dict[str, tuple[Any, dict[str, Any]]] = {
    "momentum": (optim.SGD, {"lr": 0.05, "momentum": 0.9}),
    "nesterov": (optim.SGD, {"lr": 0.05, "momentum": 0.9, "nesterov": True}),
    "adam": (optim.Adam, {"lr": 0.01}),
    "adamw": (optim.AdamW, {"lr": 0.01}),
    "adagrad": (optim.Adagrad, {"lr": 0.05}),
    "rmsprop": (optim.RMSprop, {"lr": 0.005}),
}

SCHEDULES: dict[str, Callable[[Any, float], Any]] = {
    "constant": lambda o, _: optim.lr_scheduler.ConstantLR(o, factor=1.0),
    "step": lambda o, _: optim.lr_scheduler.StepLR(o, 2 * STEPS // EPOCHS, gamma=0.5),
    "cosine": lambda o, _: optim.lr_scheduler.CosineAnnealingLR(o, STEPS),
    "one_cycle": lambda o, rate: optim.lr_scheduler.OneCycleLR(o, rate, STEPS, cycle_momentum=False),
}


@dataclass
class Case:
    name: str
    network: str
    cost: str = "cross_entropy"
    targets: str = "classes"  # Or "probabilities", "flags" or "quantities".
    optimizer: str = "momentum"
    weight_decay: float = 0.0
    schedule: str = "constant"


def draw(shape: tuple[int, ...], spread: float, middle: float = 0.0) -> Tensor:
    """Random numbers that are short in JSON."""
    return (middle + spread * (2 * torch.rand(shape) - 1)).round(decimals=3)


def pair(value: int | list[int]) -> list[int]:
    return [value, value] if isinstance(value, int) else value


def flat(x: Tensor) -> Tensor:
    """In picnn's order: rows, columns, channels."""
    return x.permute(0, 2, 3, 1).flatten(1)


class Net:
    """A network file's network. Its weights have picnn's layout, and are drawn during the first pass."""

    def __init__(self, text: str) -> None:
        spec = tomllib.loads(text)
        self.input, self.layers = spec["input"], spec["layers"]
        self.learned: dict[int, list[Tensor]] = {}
        self.statistics: dict[int, list[Tensor]] = {}

    def theta(self) -> Tensor:
        parts = [*self.learned.values(), *self.statistics.values()]
        return torch.cat([tensor.detach().flatten() for part in parts for tensor in part])

    def __call__(self, samples: Tensor, training: bool) -> tuple[Tensor, Tensor]:
        """The outputs from before the last activation, and from after it."""
        outputs = [samples.permute(0, 3, 1, 2)]
        for number, layer in enumerate(self.layers, 1):
            sums = self.run(number, layer, outputs, training)
            activation = "softmax" if layer["type"] == "softmax" else layer.get("activation", "none")
            outputs.append(ACTIVATIONS[activation](sums))
        return flat(sums), flat(outputs[-1])

    def weights(self, number: int, weights: Tensor, biases: Tensor) -> list[Tensor]:
        return self.learned.setdefault(number, [weights.requires_grad_(), biases.requires_grad_()])

    def run(self, number: int, layer: dict[str, Any], outputs: list[Tensor], training: bool) -> Tensor:
        x = outputs[layer.get("from", -1)]
        channels, size = x.shape[1], x[0].numel()
        match layer["type"]:
            case "conv" | "depthwise" | "max_pool" | "avg_pool":
                return self.slide(number, layer, x)
            case "input":
                return x.repeat(1, layer["maps"] // channels, 1, 1)
            case "global_avg_pool":
                return x.mean((2, 3), keepdim=True)
            case "flatten":
                return flat(x)[..., None, None]
            case "add":
                return x + outputs[layer["with"]]
            case "dropout":
                return functional.dropout(x, layer["rate"], training)
            case "softmax" | "activation":
                return x
            case "dense":
                units = layer["units"]
                w, b = self.weights(number, draw((units, size), math.sqrt(3 / size)), draw((units,), 0.1))
                return functional.linear(flat(x), w, b)[..., None, None]
            case "radial_basis":
                units = layer["units"]
                c, b = self.weights(number, draw((units, size), 1), draw((units,), 0.3, -math.log(size)))
                return torch.exp(-b.exp() * (flat(x)[:, None] - c).square().sum(2))[..., None, None]
            case "batch_norm":
                gamma, beta = self.weights(number, draw((channels,), 0.3, 1), draw((channels,), 0.1))
                running = self.statistics.setdefault(number, [torch.zeros(channels), torch.ones(channels)])
                epsilon = layer.get("epsilon", 1e-5)
                return functional.batch_norm(x, running[0], running[1], gamma, beta, training, eps=epsilon)
        raise ValueError(f"layer {number} has an unknown type")

    def slide(self, number: int, layer: dict[str, Any], x: Tensor) -> Tensor:
        size = pair(layer.get("kernel") or layer["size"])
        stride, channels, taps = pair(layer.get("stride", layer.get("size", 1))), x.shape[1], math.prod(size)
        pads: list[int] = []
        for cells, window, step in zip(x.shape[2:], size, stride, strict=True):
            extra = max((math.ceil(cells / step) - 1) * step + window - cells, 0)
            pads = ([extra // 2, extra - extra // 2] if layer.get("padding") == "same" else [0, 0]) + pads
        padded = functional.pad(x, pads)
        match layer["type"]:
            case "conv":
                shape, spread = (layer["maps"], *size, channels), math.sqrt(6 / taps / channels)
                w, b = self.weights(number, draw(shape, spread), draw(shape[:1], 0.1))
                return functional.conv2d(padded, w.permute(0, 3, 1, 2), b, stride)
            case "depthwise":
                w, b = self.weights(
                    number, draw((*size, channels), math.sqrt(6 / taps)), draw((channels,), 0.1)
                )
                return functional.conv2d(padded, w.permute(2, 0, 1)[:, None], b, stride, groups=channels)
            case "max_pool":
                return functional.max_pool2d(functional.pad(x, pads, value=-math.inf), size, stride)
        inside = functional.pad(torch.ones_like(x), pads)
        return functional.avg_pool2d(padded, size, stride) / functional.avg_pool2d(inside, size, stride)


def mean_cost(case: Case, logits: Tensor, outputs: Tensor, targets: Tensor) -> Tensor:
    if case.cost == "mse":
        return functional.mse_loss(outputs, targets) / 2
    if case.cost == "kl_divergence":
        return functional.kl_div(logits.log_softmax(1), targets, reduction="batchmean")
    if case.targets == "flags":
        return functional.binary_cross_entropy_with_logits(logits, targets, reduction="sum") / len(targets)
    return functional.cross_entropy(logits, targets)


def numbers(tensor: Tensor) -> list[float]:
    return [float(f"{value:.7g}") for value in tensor.flatten().tolist()]


def train(case: Case) -> dict[str, Any]:
    torch.set_default_dtype(torch.float64)
    torch.manual_seed(1)
    net = Net(case.network)
    samples = draw((SAMPLES, *net.input), 2)
    width = net(samples, training=False)[1].shape[1]
    classes = torch.arange(SAMPLES) % width
    targets = {
        "classes": functional.one_hot(classes, width).double(),
        "probabilities": draw((SAMPLES, width), 2).softmax(1),
        "flags": draw((SAMPLES, width), 0.5, 0.5).round(),
        "quantities": draw((SAMPLES, width), 2),
    }[case.targets]

    kind, settings = OPTIMIZERS[case.optimizer]
    learned = [tensor for part in net.learned.values() for tensor in part]
    optimizer = kind(learned, weight_decay=case.weight_decay, **settings)
    schedule = SCHEDULES[case.schedule](optimizer, settings["lr"])
    start, losses, rates = net.theta(), [], []
    for x, t in list(zip(samples.split(BATCH), targets.split(BATCH), strict=True)) * EPOCHS:
        optimizer.zero_grad()
        loss = mean_cost(case, *net(x, training=True), t)
        loss.backward()
        losses.append(loss.item())
        rates.append(schedule.get_last_lr()[0])
        optimizer.step()
        schedule.step()

    return vars(case) | {
        "targets": {"classes": classes.tolist()}
        if case.targets == "classes"
        else {"values": numbers(targets)},
        "rate": settings["lr"],
        "batch": BATCH,
        "epochs": EPOCHS,
        "samples": numbers(samples),
        "start": numbers(start),
        "rates": numbers(torch.tensor(rates)),
        "losses": numbers(torch.tensor(losses)),
        "end": numbers(net.theta()),
        "outputs": numbers(net(samples, training=False)[1]),
    }


def network(shape: list[int], *layers: str) -> str:
    return f"input = {shape}\nlayers = [{', '.join(f'{{ {layer} }}' for layer in layers)}]"


def cases() -> Iterator[Case]:
    classes = "type='dense', units=3, activation='softmax'"
    yield Case(
        "the report's layers",
        network(
            [9, 9, 1],
            "type='input', maps=3",
            "type='depthwise', kernel=3, activation='relu'",
            "type='max_pool', size=2",
            "type='flatten'",
            "type='dense', units=7, activation='tanh'",
            "type='dense', units=3",
            "type='softmax'",
        ),
    )
    yield Case(
        "convolutions with their pools",
        network(
            [11, 10, 1],
            "type='conv', maps=5, kernel=3, activation='relu'",
            "type='max_pool', size=2",
            "type='conv', maps=17, kernel=2, padding='same'",
            "type='max_pool', size=2, activation='leaky_relu'",
            "type='dropout', rate=0.0",
            classes,
        ),
    )
    yield Case(
        "strides, padding and oblong windows",
        network(
            [10, 9, 3],
            "type='conv', maps=4, kernel=[3, 2], stride=[2, 1], padding='same', activation='relu6'",
            "type='max_pool', size=[2, 3], stride=[1, 2], padding='same'",
            "type='depthwise', kernel=[2, 3], stride=2, padding='same', activation='arctan'",
            "type='avg_pool', size=2, padding='same'",
            "type='conv', maps=3, kernel=1",
            "type='global_avg_pool'",
        ),
    )
    yield Case(
        "residuals and batch normalisation",
        network(
            [6, 6, 2],
            "type='conv', maps=4, kernel=3, padding='same'",
            "type='batch_norm', activation='relu'",
            "type='depthwise', kernel=3, stride=2, padding='same'",
            "type='batch_norm', epsilon=0.001",
            "type='conv', maps=4, kernel=1, stride=2, from=2",
            "type='add', with=4, activation='tanh'",
            "type='batch_norm'",
            "type='global_avg_pool'",
            classes,
        ),
    )
    yield Case(
        "FFT convolutions and soft targets",
        network(
            [9, 8, 2],
            "type='conv', maps=3, kernel=[5, 4], padding='same', method='fft', activation='tanh'",
            "type='conv', maps=2, kernel=3, stride=2, method='fft', activation='sigmoid'",
            classes,
        ),
        targets="probabilities",
    )
    yield Case(
        "radial basis and KL divergence",
        network(
            [1, 1, 6], "type='dense', units=5, activation='tanh'", "type='radial_basis', units=6", classes
        ),
        cost="kl_divergence",
        targets="probabilities",
    )
    yield Case(
        "regression on a signal",
        network(
            [1, 17, 3],
            "type='conv', maps=4, kernel=[1, 5]",
            "type='activation', activation='leaky_relu'",
            "type='avg_pool', size=[1, 3]",
            "type='dense', units=2",
        ),
        cost="mse",
        targets="quantities",
    )
    yield Case(
        "yes or no", network([1, 1, 5], "type='dense', units=3, activation='sigmoid'"), targets="flags"
    )
    small = network([3, 3, 1], "type='conv', maps=2, kernel=2, activation='tanh'", classes)
    yield Case("squared error after a softmax", small, cost="mse")
    for optimizer in OPTIMIZERS:
        for decay in (0.0, 0.1):
            yield Case(f"{optimizer} with a decay of {decay}", small, optimizer=optimizer, weight_decay=decay)
    for schedule in ("step", "cosine", "one_cycle"):
        yield Case(f"the {schedule} schedule", small, schedule=schedule)


if __name__ == "__main__":
    for case in cases():
        print(json.dumps(train(case), separators=(",", ":")))
