"""Draws networks, takes each from PyTorch through 20 steps of picnn into ONNX Runtime, and compares."""

import random
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from runners import channels_last, error, in_onnx_runtime, picnn
from torch import Tensor, nn


class Residual(nn.Sequential):
    def forward(self, input: Tensor) -> Tensor:
        return torch.relu(input + super().forward(input))


class View(nn.Module):
    def forward(self, values: Tensor) -> Tensor:
        return values.view(values.size(0), -1)


class Mean(nn.Module):
    def forward(self, values: Tensor) -> Tensor:
        return values.mean((2, 3))


def draw(channels: int, sample: Tensor) -> nn.Module:
    pick = random.choice
    layers: list[nn.Module] = []
    for _ in range(pick([1, 2, 3])):
        groups = pick([1, 1, channels, 2 - channels % 2])
        maps, size, dilation = groups * pick([1, 2, 4]), pick([1, 2, 3]), pick([1, 1, 2])
        padding = pick([dilation * (size - 1), dilation * (size // 2)])
        layers.append(
            nn.Conv2d(channels, maps, size, pick([1, 1, 2]), padding, dilation, groups, pick([True, False]))
        )
        layers.append(pick([nn.ReLU(), nn.ReLU6(), nn.Tanh(), nn.Sigmoid(), nn.LeakyReLU(0.1)]))
        pools = [nn.MaxPool2d(2, ceil_mode=True), nn.MaxPool2d(3, 2, 1), nn.AvgPool2d(3, 1, 1), nn.Identity()]
        layers.append(pick([*pools, Residual(nn.Conv2d(maps, maps, 3, padding="same"))]))
        channels = maps
    layers.append(pick([nn.Flatten(), View(), Mean(), nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten())]))
    layers += [nn.Linear(nn.Sequential(*layers)(sample).shape[1], 8), nn.ReLU(), nn.Linear(8, 3)]
    return nn.Sequential(*layers, pick([nn.Identity(), nn.LogSoftmax(1)]))


def round_trip(seed: int, folder: Path) -> float:
    random.seed(seed)
    torch.manual_seed(seed)
    channels = random.choice([1, 2, 3])
    samples = torch.randn(12, channels, random.randint(10, 16), random.randint(10, 16))
    labels, network = torch.arange(12) % 3, draw(channels, samples)
    before, after = folder / f"{seed}.onnx", folder / "after.onnx"
    # Every other network takes the new exporter, which keeps the weights in a second file.
    is_new = seed % 2 == 1
    batch = None if is_new else {"x": {0: "batch"}}
    torch.onnx.export(
        network.eval(),
        (samples[:1],),
        before,
        input_names=["x"],
        dynamo=is_new,
        dynamic_axes=batch,
        verbose=False,
    )
    np.save(folder / "x.npy", np.ascontiguousarray(channels_last(samples.numpy())))
    np.save(folder / "y.npy", labels.numpy())
    steps = [
        "--epochs",
        "20",
        "--batch",
        "12",
        "--lr",
        "0.05",
        "--momentum",
        "0.9",
        "--schedule",
        "constant",
        "--validation",
        "0",
    ]
    picnn("train", folder / "x.npy", "--labels", folder / "y.npy", "--from", before, "--out", after, *steps)
    optimiser = torch.optim.SGD(network.parameters(), 0.05, 0.9)
    for _ in range(20):
        optimiser.zero_grad()
        nn.functional.cross_entropy(network(samples), labels).backward()
        optimiser.step()
    onnx.checker.check_model(after, full_check=True)
    return error(in_onnx_runtime(after, samples.numpy()), network(samples).detach().numpy())


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as name:
        errors = [round_trip(seed, Path(name)) for seed in range(int(sys.argv[1]))]
    print(*(f"{one:.0e}" for one in errors))
    sys.exit(max(errors) > 1e-4)
