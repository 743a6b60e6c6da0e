"""Takes networks from PyTorch through 20 steps of picnn into ONNX Runtime, and compares with PyTorch's steps.

round_trip.py 24                                   # so many drawn networks
round_trip.py mobilenetv3_small_100 resnet18 u-net # timm's models by name, and a small U-Net
"""

import copy
import json
import random
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from runners import Array, channels_last, error, in_onnx_runtime, in_picnn, picnn
from torch import Tensor, nn

STEPS, MOMENTUM = 20, 0.9


class Residual(nn.Sequential):
    def forward(self, input: Tensor) -> Tensor:
        return torch.relu(input + super().forward(input))


class View(nn.Module):
    def forward(self, values: Tensor) -> Tensor:
        return values.view(values.size(0), -1)


class Mean(nn.Module):
    def forward(self, values: Tensor) -> Tensor:
        return values.mean((2, 3))


class UNet(nn.Module):
    """Two levels: one comes back up by a transposed convolution, and one by a bilinear resize."""

    def __init__(self) -> None:
        super().__init__()
        self.top, self.middle, self.bottom = self.block(3, 8), self.block(8, 16), self.block(16, 32)
        self.up = nn.ConvTranspose2d(32, 16, 2, 2)
        self.middle_out, self.top_out = self.block(32, 16), self.block(24, 8)
        self.head = nn.Conv2d(8, 2, 1)

    @staticmethod
    def block(channels: int, maps: int) -> nn.Module:
        return nn.Sequential(
            nn.Conv2d(channels, maps, 3, padding=1, bias=False), nn.BatchNorm2d(maps), nn.ReLU()
        )

    def forward(self, pictures: Tensor) -> Tensor:
        top = self.top(pictures)
        middle = self.middle(nn.functional.max_pool2d(top, 2))
        bottom = self.bottom(nn.functional.max_pool2d(middle, 2))
        middle = self.middle_out(torch.cat([middle, self.up(bottom)], 1))
        larger = nn.functional.interpolate(middle, scale_factor=2, mode="bilinear")
        return self.head(self.top_out(torch.cat([top, larger], 1))).sigmoid()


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


def in_picnn_order(values: Tensor) -> Array:
    return np.ascontiguousarray(channels_last(values.detach().numpy()))


def train_in_picnn(before: Path, after: Path, samples: Tensor, targets: Tensor, rate: float) -> Array:
    """Each step's loss. A step takes all the samples."""
    x, y = before.with_name("x.npy"), before.with_name("y.npy")
    np.save(x, in_picnn_order(samples))
    # An imported model's outputs have the file's order of axes, and so do its targets.
    np.save(y, (targets.flatten(1) if targets.ndim > 1 else targets).numpy())
    steps = f"--epochs {STEPS} --batch {len(samples)} --lr {rate} --momentum {MOMENTUM} --schedule constant"
    plain = "--validation 0 --no-shuffle --threads 1 --json"
    lines = picnn("train", x, "--labels", y, "--from", before, "--out", after, *steps.split(), *plain.split())
    onnx.checker.check_model(after, full_check=True)
    return np.array([line["loss"] for line in map(json.loads, lines.splitlines()) if "epoch" in line])


def train_in_pytorch(network: nn.Module, samples: Tensor, targets: Tensor, rate: float) -> Array:
    """The same steps. Targets are classes, or else maps."""
    optimiser = torch.optim.SGD(network.parameters(), rate, MOMENTUM)
    losses = []
    network.train()
    for _ in range(STEPS):
        optimiser.zero_grad()
        if targets.ndim > 1:
            loss = nn.functional.mse_loss(network(samples), targets.to(samples.dtype)) / 2
        else:
            loss = nn.functional.cross_entropy(network(samples), targets)
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    network.eval()
    return np.array(losses)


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
    train_in_picnn(before, after, samples, labels, 0.05)
    train_in_pytorch(network, samples, labels, 0.05)
    return error(in_onnx_runtime(after, samples.numpy()), network(samples).detach().numpy())


def lesson(name: str) -> tuple[nn.Module, Tensor, Tensor, float]:
    """A network with random weights, its samples and targets, and a learning rate."""
    torch.manual_seed(1)
    if name == "u-net":
        samples = torch.randn(8, 3, 24, 24)
        # At 0.5, one ReLU or pool that rounding turns the other way can move the outputs by 2e-3.
        return UNet(), samples, (samples[:, :2] > 0).float(), 0.1
    import timm

    return timm.create_model(name, num_classes=4), torch.randn(8, 3, 64, 64), torch.arange(8) % 4, 0.0002


def named_round_trip(name: str, folder: Path) -> bool:
    network, samples, targets, rate = lesson(name)
    before, after = folder / "before.onnx", folder / "after.onnx"
    # Folding constants would fold the batch normalisations too.
    torch.onnx.export(network.eval(), (samples[:1],), before, dynamo=False, do_constant_folding=False)
    losses = train_in_picnn(before, after, samples, targets, rate)
    norms = sum(node.op_type == "BatchNormalization" for node in onnx.load(after).graph.node)
    assert norms == sum(isinstance(module, nn.BatchNorm2d) for module in network.modules())

    shapes = [onnx.load(path).graph.output[0].type.tensor_type.shape.dim[1:] for path in (before, after)]
    assert shapes[0] == shapes[1]

    # Rounding flips a few ReLUs, and training widens the gap. PyTorch's own two precisions show by how much.
    exact = copy.deepcopy(network).double()
    exact_losses = train_in_pytorch(exact, samples.double(), targets, rate)
    expected_losses = train_in_pytorch(network, samples, targets, rate)
    expected = network(samples).detach().numpy()
    own_gaps = error(exact_losses, expected_losses), error(exact(samples.double()).detach().numpy(), expected)

    outputs = in_onnx_runtime(after, samples.numpy())
    gaps = error(losses, expected_losses), error(outputs, expected)
    out = error(in_picnn(after, in_picnn_order(samples)), outputs)
    print(
        f"{name}: {norms} batch normalisations, loss from {losses[0]:.4f} to {losses[-1]:.4f}; "
        f"losses {gaps[0]:.0e} and outputs {gaps[1]:.0e} from PyTorch's, "
        f"which are {own_gaps[0]:.0e} and {own_gaps[1]:.0e} from its own in float64; "
        f"ONNX Runtime {out:.0e} from picnn"
    )
    return out < 1e-4 and all(gap < max(1e-3, 5 * own) for gap, own in zip(gaps, own_gaps, strict=True))


def main(arguments: list[str], folder: Path) -> bool:
    if not arguments[0].isdigit():
        return all([named_round_trip(name, folder) for name in arguments])
    errors = [round_trip(seed, folder) for seed in range(int(arguments[0]))]
    print(*(f"{one:.0e}" for one in errors))
    return max(errors) <= 1e-4


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as name:
        sys.exit(not main(sys.argv[1:], Path(name)))
