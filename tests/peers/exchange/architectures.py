"""Writes well-known architectures into a folder, with random weights, for published.py.

It needs `pip install timm torchvision`. Batch normalisation is fitted to noise, so that no output fades away.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import timm
import torch
from torchvision import models
from torchvision.models import segmentation

SIDE = 96
TIMM = [
    "convnext_atto",
    "ghostnet_050",
    "mobilenetv3_small_050",
    "mobilenetv4_conv_small_050",
    "mobilevit_xxs",
    "regnety_002",
    "resnet18",
    "rexnet_100",
    "tf_efficientnet_lite0",
    "tf_mixnet_s",
    "tf_mobilenetv3_small_075",
]


def networks() -> Iterator[tuple[str, Any]]:
    for name in TIMM:
        yield name, timm.create_model(name, num_classes=10)
    for name in "densenet121", "efficientnet_b0", "shufflenet_v2_x0_5", "squeezenet1_1":
        yield name, models.get_model(name, num_classes=10)
    yield "googlenet", models.googlenet(num_classes=10, aux_logits=False, init_weights=True)
    yield "lraspp", segmentation.lraspp_mobilenet_v3_large(weights_backbone=None, num_classes=3)


def fit_to_noise(network: Any) -> Any:
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1.0
    with torch.no_grad():
        network(torch.rand(8, 3, SIDE, SIDE) * torch.rand(8, 3, 1, 1))
    return network.eval()


def main() -> None:
    torch.manual_seed(0)
    for name, network in networks():
        fit_to_noise(network)
        sample = (torch.zeros(1, 3, SIDE, SIDE),)
        for exporter in "old", "new":
            path = Path(sys.argv[1], f"{name}-{exporter}.onnx")
            torch.onnx.export(network, sample, path, dynamo=exporter == "new", verbose=False)


if __name__ == "__main__":
    main()
