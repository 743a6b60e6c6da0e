"""Writes well-known architectures into a folder, quantised and with random weights, for published.py.

int8 weights get seven bits, since with eight ONNX Runtime's sums overflow on a CPU without VNNI.
"""

import sys
import tempfile
from pathlib import Path
from typing import Any

import torch
from architectures import SIDE, fit_to_noise
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType
from torchvision import models

WEIGHTS: dict[str, dict[str, Any]] = {
    "uint8": {"weight_type": QuantType.QUInt8},
    "int7": {"weight_type": QuantType.QInt8, "per_channel": True, "reduce_range": True},
    "operators": {"weight_type": QuantType.QUInt8, "quant_format": QuantFormat.QOperator},
}


class Noise(quantization.CalibrationDataReader):
    def __init__(self) -> None:
        self.samples = iter(torch.rand(4, 1, 3, SIDE, SIDE).numpy())

    def get_next(self) -> Any:
        return next(({"x": sample} for sample in self.samples), None)


def main() -> None:
    torch.manual_seed(0)
    for name in "efficientnet_b0", "mobilenet_v2", "resnet18", "squeezenet1_1":
        network = models.get_model(name, num_classes=10)
        # Biases that are all zero would be shared, and stay floats.
        for key, parameter in network.named_parameters():
            if key.endswith("bias"):
                torch.nn.init.uniform_(parameter, -0.1, 0.1)
        fit_to_noise(network)
        with tempfile.NamedTemporaryFile(suffix=".onnx") as floats:
            sample = (torch.zeros(1, 3, SIDE, SIDE),)
            torch.onnx.export(network, sample, floats.name, input_names=["x"], dynamo=False)
            for kind, options in WEIGHTS.items():
                path = Path(sys.argv[1], f"{name}-{kind}.onnx")
                quantization.quantize_static(
                    floats.name, path, Noise(), activation_type=QuantType.QUInt8, **options
                )


if __name__ == "__main__":
    main()
