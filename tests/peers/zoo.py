"""Times picnn beside the fastest peer on published models, and prints a table.

    zoo.py PICNN infer MODEL... [--threads N]   # ONNX Runtime or LiteRT, and OpenVINO, on the same file
    zoo.py PICNN predict MODEL...               # the same in batches, where the model's batch can grow
    zoo.py PICNN load MODEL...                  # from the file to the first answer
    zoo.py PICNN train TIMM-NAME:SIDE...        # PyTorch, with momentum SGD
    zoo.py PICNN arm MODEL.tflite...            # modelled cycles; PICNN is built for aarch64

A MODEL is a file, or TIMM-NAME:SIDE for one of timm's architectures with random weights. Run it on an idle
machine, with the Python that tests/peers/setup names. A ratio above 1 means that picnn is ahead.
"""

import argparse
import contextlib
import importlib
import json
import multiprocessing
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

Step = Callable[[], object]
Peer = Callable[[Path, int, int], Step]
MODULES = {"litert": "ai_edge_litert.interpreter", "onnx_runtime": "onnxruntime", "openvino": "openvino"}
BATCH = 16
# Loading takes the best of so many tries.
LOADS = 5
# Below this, the cost of a call from Python would flatter picnn.
SHORTEST_US = 50

# Thousands of cycles on the A53, A72 and A76 that tests/targets/arm-cycles gave LiteRT 2.5 with XNNPACK.
# These are recorded figures.
LITERT_KILOCYCLES = {
    "arm_kws_ds_cnn_s": (1_441, 919, 321),
    "mcunet_vww": (19_507, 11_882, 5_267),
    "mediapipe_blazeface": (23_720, 13_689, 7_428),
    "mediapipe_hand_landmark_lite": (80_148, 50_323, 26_524),
    "mobilenet_v2_224_tf2_int8": (136_915, 60_002, 24_021),
    "openmv_fomo_face": (4_218, 2_271, 1_178),
    "openmv_yolov8n": (141_509, 56_325, 16_174),
    "silabs_kws_on_off_v3": (3_312, 1_225, 580),
    "silabs_rps": (3_301, 2_443, 699),
    "st_miniresnet_esc10": (6_895, 4_970, 1_177),
    "teachable_float_rps": (33_987, 22_449, 11_829),
    "teachable_quant_waste": (35_381, 17_514, 8_735),
    "tinymaix_mobilenet_v1_025_float": (4_243, 2_743, 1_460),
    "tinymaix_mobilenet_v1_025_int8": (4_444, 1_898, 896),
}


class Row(NamedTuple):
    """Times are in microseconds, or in thousands of cycles."""

    model: str
    ours: float
    theirs: float
    peer: str


def json_lines(*command: object) -> list[Any]:
    done = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, text=True, check=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def microseconds(step: Step, seconds: float = 0.5) -> float:
    """The best of five stretches, after a warm-up: noise must not flatter picnn."""
    step()
    stretches = []
    for _ in range(5):
        calls = 0
        start = time.perf_counter()
        while (spent := time.perf_counter() - start) < seconds / 5:
            step()
            calls += 1
        stretches.append(1e6 * spent / calls)
    return min(stretches)


def litert(model: Path, threads: int, batch: int) -> Step:
    from ai_edge_litert.interpreter import Interpreter

    runner = Interpreter(str(model), num_threads=threads)
    source = runner.get_input_details()[0]
    shape = [batch, *source["shape"][1:]]
    runner.resize_tensor_input(source["index"], shape)
    runner.allocate_tensors()
    runner.set_tensor(source["index"], np.ones(shape, source["dtype"]))
    return lambda: runner.invoke()


def onnx_runtime(model: Path, threads: int, batch: int) -> Step:
    import onnxruntime

    onnxruntime.set_default_logger_severity(4)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    runner = onnxruntime.InferenceSession(model, options)
    source = runner.get_inputs()[0]
    feed = {source.name: np.ones([batch, *source.shape[1:]], np.float32)}
    return lambda: runner.run(None, feed)


def openvino(model: Path, threads: int, batch: int) -> Step:
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # it would try to report usage
    import openvino

    core = openvino.Core()
    graph = core.read_model(model)
    graph.reshape([batch, *(side.get_length() for side in list(graph.input().partial_shape)[1:])])
    settings = {"INFERENCE_NUM_THREADS": threads, "INFERENCE_PRECISION_HINT": "f32"}
    request = core.compile_model(graph, "CPU", settings).create_infer_request()
    request.get_input_tensor().data.fill(1)
    return lambda: request.infer(share_outputs=True)


def first_answer_us(peer: Peer, model: Path) -> float:
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    importlib.import_module(MODULES[peer.__name__])
    start = time.perf_counter()
    step = peer(model, 1, 1)
    step()
    return 1e6 * (time.perf_counter() - start)


def in_new_process(peer: Peer, model: Path) -> float:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(first_answer_us, peer, model).result()


def fastest(model: Path, time_of: Callable[[Peer], float]) -> tuple[float, str] | None:
    times = []
    for peer in onnx_runtime if model.suffix == ".onnx" else litert, openvino:
        # Each raises errors of its own for a model or a batch that it cannot take.
        with contextlib.suppress(Exception):
            times.append((time_of(peer), peer.__name__))
    return min(times, default=None)


def timm_network(name: str) -> tuple[Any, int]:
    import timm

    architecture, side = name.split(":")
    return timm.create_model(architecture), int(side)


class Timer:
    def __init__(self, picnn: Path, threads: int, scratch: Path) -> None:
        self.picnn = picnn
        self.threads = threads
        self.scratch = scratch

    def file(self, name: str, folded: bool = True) -> Path:
        if Path(name).exists():
            return Path(name)
        import torch

        network, side = timm_network(name)
        path = self.scratch / f"{name}.onnx"
        sample = (torch.zeros(1, 3, side, side),)
        torch.onnx.export(network.eval(), sample, path, dynamo=False, do_constant_folding=folded)
        return path

    def bench(self, model: Path, work: str) -> Any:
        options = ("--only", work, "--threads", self.threads, "--batch", BATCH, "--json")
        return json_lines(self.picnn, "bench", model, *options)[-1]

    def infer(self, name: str) -> Iterator[Row]:
        model = self.file(name)
        best = fastest(model, lambda peer: microseconds(peer(model, self.threads, 1)))
        if best and best[0] >= SHORTEST_US:
            yield Row(model.stem, self.bench(model, "infer")["infer_us"], *best)

    def predict(self, name: str) -> Iterator[Row]:
        model = self.file(name)
        if best := fastest(model, lambda peer: microseconds(peer(model, self.threads, BATCH)) / BATCH):
            yield Row(model.stem, 1e6 / self.bench(model, "predict")["predict_samples_per_s"], *best)

    def load(self, name: str) -> Iterator[Row]:
        """Each side is timed in a new process, without starting that or importing a peer."""
        model = self.file(name)
        if best := fastest(model, lambda peer: min(in_new_process(peer, model) for _ in range(LOADS))):
            ours = self.run_us("bench", model, "--repeat", 1) - self.run_us("--version")
            yield Row(model.stem, ours, *best)

    def run_us(self, *arguments: object) -> float:
        command = list(map(str, [self.picnn, *arguments]))
        run = partial(subprocess.run, command, stdout=subprocess.DEVNULL, check=True)
        return 1e6 * min(timeit.repeat(run, number=1, repeat=LOADS))

    def train(self, name: str) -> Iterator[Row]:
        import torch

        torch.set_num_threads(self.threads)
        torch.set_flush_denormal(True)

        def time_of(layout: torch.memory_format) -> float:
            network, side = timm_network(name)
            network = network.to(memory_format=layout)
            samples = torch.rand(BATCH, 3, side, side).contiguous(memory_format=layout)
            optimizer = torch.optim.SGD(network.parameters(), 1e-4, momentum=0.9)

            def step() -> None:
                optimizer.zero_grad()
                torch.nn.functional.cross_entropy(network(samples), torch.arange(BATCH)).backward()
                optimizer.step()

            return microseconds(step) / BATCH

        theirs = min(time_of(torch.contiguous_format), time_of(torch.channels_last))
        rate = self.bench(self.file(name, folded=False), "train")["train_samples_per_s"]
        yield Row(name, 1e6 / rate, theirs, "PyTorch")

    def arm(self, name: str) -> Iterator[Row]:
        model = Path(name)
        if recorded := LITERT_KILOCYCLES.get(model.stem):
            counter = Path(__file__).parents[1] / "targets/arm-cycles"
            cores = json_lines(counter, "--few", 2, "--", self.picnn, "bench", model, "--repeat", "{n}")
            for core, theirs in zip(cores, recorded, strict=True):
                yield Row(model.stem, core["cycles"] / 1000, theirs, f"LiteRT on the {core['cpu']}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("picnn", type=Path)
    parser.add_argument("work", choices=["infer", "predict", "load", "train", "arm"])
    parser.add_argument("models", nargs="+")
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()
    ratios: dict[str, list[float]] = {}
    print("| Model | picnn | Peer | | Ratio |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        timer = Timer(args.picnn.resolve(), args.threads, Path(scratch))
        for row in (row for name in args.models for row in getattr(timer, args.work)(name)):
            ratio = row.theirs / row.ours
            ratios.setdefault(row.peer if args.work == "arm" else "the fastest peer", []).append(ratio)
            print(
                f"| `{row.model}` | {row.ours:,.0f} | {row.theirs:,.0f} | {row.peer} | {ratio:.2f} |",
                flush=True,
            )
    if args.work == "load":
        print(f"picnn's process starts and ends in {timer.run_us('--version'):,.0f} µs more")
    for peer, found in ratios.items():
        print(f"Beside {peer}: geometric mean {statistics.geometric_mean(found):.2f}, worst {min(found):.2f}")


if __name__ == "__main__":
    main()
