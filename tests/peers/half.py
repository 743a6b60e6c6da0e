"""Compares picnn's half precision with LiteRT's on an emulated Pi 5, in modelled cycles and in error.

    tests/targets/cross aarch64 build --release -p picnn
    $(tests/peers/setup) tests/peers/half.py AARCH64-PICNN PICTURE MODEL.tflite...

It needs what tests/targets/arm-cycles does. The first run, on Debian 12, fetches the arm64 Python and
LiteRT's aarch64 wheel into $PICNN_ARM64.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray
from PIL import Image

HERE = Path(__file__).resolve().parent
ROOT = Path(os.environ.get("PICNN_ARM64", Path.home() / ".cache/picnn-arm64"))
PYTHON = ["python3.11-minimal", "libpython3.11-minimal", "libpython3.11-stdlib"]
LIBRARIES = ["libc6", "libstdc++6", "libgcc-s1", "zlib1g", "libexpat1", "libffi8"]
GUEST = {
    "LD_LIBRARY_PATH": f"{ROOT}/usr/lib/aarch64-linux-gnu",
    "PYTHONHOME": f"{ROOT}/usr",
    "PYTHONPATH": f"{ROOT}/site",
    # These make start-up the same each time, so that it cancels.
    "PYTHONHASHSEED": "0",
    "PYTHONDONTWRITEBYTECODE": "1",
    "OPENBLAS_NUM_THREADS": "1",
}

Outputs = list[NDArray[np.float32]]


def run(*command: str | Path, cwd: Path | None = None) -> str:
    guest = {"QEMU_SET_ENV": ",".join(f"{name}={value}" for name, value in GUEST.items())}
    return subprocess.check_output(command, cwd=cwd, env=os.environ | guest, text=True)


def fetch_python() -> None:
    """Unpacks it under ROOT, with lists of its own for apt, so that the system stays as it is."""
    apt = ROOT / "apt"
    (apt / "lists/partial").mkdir(parents=True, exist_ok=True)
    settings = [
        "APT::Architecture=arm64",
        "APT::Architectures=arm64",
        f"Dir::State={apt}",
        f"Dir::Cache={apt}",
    ]
    options = [f"-o{setting}" for setting in settings]
    run("apt-get", *options, "update")
    run("apt-get", *options, "download", *PYTHON, *LIBRARIES, cwd=apt)
    for package in apt.glob("*.deb"):
        run("dpkg", "-x", package, ROOT)
    wheels = [
        "--platform=manylinux_2_27_aarch64",
        "--python-version=3.11",
        "--no-deps",
        f"--target={ROOT}/site",
    ]
    run(sys.executable, "-m", "pip", "install", *wheels, "ai-edge-litert", "numpy")


def cycles(*command: str | Path) -> int:
    options = ["--cpu=cortex-a76", "--few=1", f"--sysroot={ROOT}"]
    return int(json.loads(run(HERE.parent / "targets/arm-cycles", *options, "--", *command))["cycles"])


def measure_picnn(picnn: str, model: str, sample: Path, half: bool) -> tuple[int, Outputs]:
    options = ["--half"] if half else []
    qemu = ["qemu-aarch64", "-cpu", "cortex-a76", "-L", str(ROOT)]
    line = json.loads(run(*qemu, picnn, "predict", model, sample, "--json", *options))
    outputs = [np.array(values, np.float32) for values in line.get("outputs") or [line["scores"]]]
    return cycles(picnn, "bench", model, "--repeat", "{n}", *options), outputs


def with_half_allowed(model: str, copy: Path) -> Path:
    """Writes a copy whose metadata lets XNNPACK compute in half precision."""
    contents = schema.ModelT.InitFromPackedBuf(Path(model).read_bytes())
    entry = schema.MetadataT(name="reduced_precision_support", buffer=len(contents.buffers))
    contents.metadata = [*(contents.metadata or []), entry]
    contents.buffers.append(schema.BufferT(data=list(b"fp16accfp16")))
    builder = flatbuffers.Builder()
    builder.Finish(contents.Pack(builder), b"TFL3")
    copy.write_bytes(builder.Output())
    return copy


def measure_litert(model: str, sample: Path, half: bool) -> tuple[int, Outputs]:
    saved = sample.with_name("outputs.npz")
    program = [ROOT / "usr/bin/python3.11", HERE / "half_litert.py"]
    file = with_half_allowed(model, sample.with_name("half.tflite")) if half else model
    count = cycles(*program, file, sample, saved, "{n}")
    outputs = list(np.load(saved).values())
    fits_16_bits = all((values.astype(np.float16) == values).all() for values in outputs)
    assert fits_16_bits == half, "LiteRT did not compute in the precision that it was asked for"
    return count, outputs


def error(single: Outputs, half: Outputs) -> float:
    """The largest difference in any output, as a share of that output's largest value."""
    return max(float(abs(b - a).max() / abs(a).max()) for a, b in zip(single, half, strict=True))


def write_sample(picture: str, model: str, path: Path) -> None:
    _, rows, columns, _ = Interpreter(model).get_input_details()[0]["shape"]
    pixels = Image.open(picture).convert("RGB").resize((columns, rows))
    np.save(path, np.asarray(pixels, np.float32)[None] / 255)


def main() -> None:
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    picnn, picture, *models = sys.argv[1:]
    if not (ROOT / "site").exists():
        fetch_python()
    print("| Model | picnn, f32 | Half | Error | LiteRT, f32 | Half | Error |\n|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        sample = Path(folder) / "sample.npy"
        for model in models:
            write_sample(picture, model, sample)
            ours = [measure_picnn(picnn, model, sample, half) for half in (False, True)]
            theirs = [measure_litert(model, sample, half) for half in (False, True)]
            cells = [f"`{Path(model).stem}`"]
            for (single_cycles, single), (half_cycles, half) in (ours, theirs):
                cells += [
                    f"{single_cycles / 1000:,.0f}",
                    f"{half_cycles / 1000:,.0f}",
                    f"{error(single, half):.2%}",
                ]
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
