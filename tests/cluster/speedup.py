#!/usr/bin/env python3
"""Prints the modelled tables of docs/cluster.md. No Pi is involved. Needs root, and what arm-cycles needs.

    cargo build --release --features mpi
    tests/targets/cross aarch64 build --release
    tests/cluster/speedup.py [--accuracy MNIST]

A step's cycles on a Pi are modelled by tests/targets/arm-cycles, and the part that grows with the batch is
divided among four cores. The bytes of an exchange are counted on loopback, while real ranks train. An
exchange takes those bytes at the link's rate, plus a latency for each of its 2 log2(ranks) messages.
"""

import argparse
import json
import math
import subprocess
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
HERTZ = {"cortex-a53": 1.4e9, "cortex-a72": 1.8e9, "cortex-a76": 2.4e9}  # Pi 3 B+, 4 and 5
CORES = 4
LINKS = {"100 Mbit": 100e6, "Gigabit": 1e9}
PAYLOAD = 1448 / 1538  # of a full Ethernet frame, with TCP's timestamps
LATENCY = 0.2e-3  # assumed, for one message through a switch
SAMPLES, BATCH, DEFAULT_STEPS = 58_000, 32, 64  # MNIST's training part, and picnn's defaults
RATE = 0.003  # AdamW's
RANKS = [2, 4, 8, 16]


def last_line(*command: object) -> Any:
    """The JSON that a command prints last."""
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run([str(word) for word in command], cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    return json.loads(done.stdout.splitlines()[-1])


def mpirun(ranks: int) -> list[object]:
    return [ROOT / "tests/cluster/mpirun", "--bind-to", "none", "--mca", "mpi_yield_when_idle", 1, "-np", ranks]


@dataclass(frozen=True)
class Way:
    """The samples in a step, and the local steps between averages: none for --sync."""

    batch: int
    local_steps: int | None

    def options(self) -> str:
        exchange = f"--local-steps {self.local_steps}" if self.local_steps else "--sync"
        return " ".join([exchange, *self.recipe()])

    def recipe(self) -> list[str]:
        """A larger batch gets the higher rate that local steps get by themselves."""
        rate = f"{RATE * math.sqrt(self.batch / BATCH):.2g}"
        return ["--batch", str(self.batch), "--optimizer", "adamw", "--lr", rate] if self.batch != BATCH else []


@dataclass(frozen=True)
class Setting:
    picnn: Path
    for_pi: Path
    cpu: str
    net: str


@cache
def step_cost(setting: Setting) -> tuple[float, float]:
    """A step's seconds on a Pi: what is fixed, and what each sample adds."""
    bench = [ROOT / "tests/targets/arm-cycles", "--cpu", setting.cpu, "--", setting.for_pi, "bench", setting.net]
    few, many = (last_line(*bench, "--batch", batch, "--steps", "{n}")["cycles"] for batch in (8, BATCH))
    each = (many - few) / (BATCH - 8)
    return max(few - 8 * each, 0) / HERTZ[setting.cpu], each / HERTZ[setting.cpu] / CORES


@cache
def exchange_bytes(setting: Setting, ranks: int) -> float:
    """What a rank sends in one exchange, from two runs that differ only in their number of steps."""
    script = '"$@" >/dev/null && awk -F "[: ]+" "/lo:/ { print \\$3 }" /proc/net/dev'
    train = [setting.picnn, "train", "--cluster", "--sync", "--net", setting.net, "--epochs", 1, "--validation", 0]
    # The built-in digits are 4,000, so these are 10 steps and 50.
    few, many = (last_line(*mpirun(ranks), "sh", "-c", script, "sh", *train, "--batch", batch) for batch in (400, 80))
    return float(many - few) / 40 / ranks


def epoch_seconds(setting: Setting, ranks: int, way: Way, link: float) -> float:
    fixed, each = step_cost(setting)
    own = way.batch if way.local_steps else math.ceil(way.batch / ranks)
    steps = math.ceil(SAMPLES / (way.batch * ranks if way.local_steps else way.batch))
    compute = steps * (fixed + each * own)
    if ranks == 1:
        return compute
    exchange = 8 * exchange_bytes(setting, ranks) / (link * PAYLOAD) + 2 * math.log2(ranks) * LATENCY
    return compute + math.ceil(steps / (way.local_steps or 1)) * exchange


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*cells: object) -> None:
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def print_speed(settings: list[Setting]) -> None:
    alone = {setting: epoch_seconds(setting, 1, Way(BATCH, None), 0) for setting in settings}
    heading("Network", "An epoch on one Pi", *(f"kB a rank sends in an exchange: {n} ranks" for n in RANKS[:1]), *RANKS[1:])
    for setting in settings:
        sent = (f"{exchange_bytes(setting, ranks) / 1000:.0f}" for ranks in RANKS)
        row(f"`{setting.net}`", f"{alone[setting]:.1f} s", *sent)
    heading("Network", "Link", "Exchange", *(f"{ranks} Pis" for ranks in RANKS))
    for setting in settings:
        for name, link in LINKS.items():
            for label, way in [("Default", Way(BATCH, DEFAULT_STEPS)), ("`--sync`", Way(BATCH, None))]:
                gains = (alone[setting] / epoch_seconds(setting, ranks, way, link) for ranks in RANKS)
                row(f"`{setting.net}`", name, label, *(f"{gain:.2f}" if gain < 1 else f"{gain:.1f}" for gain in gains))


def print_accuracy(setting: Setting, data: Path, ranks: int, target: float) -> None:
    """Trains for real, with ever more epochs until the target is met, and models how long that would take."""
    ways = [Way(BATCH, None), Way(BATCH * ranks, None), *(Way(BATCH, steps) for steps in (16, DEFAULT_STEPS, 256))]
    heading(f"To {target:.1%} on {ranks} Pis", "Epochs", "Test accuracy", *LINKS)
    for count, way in [(1, ways[0]), *((ranks, way) for way in ways)]:
        # Summed gradients give one machine's model, which is quicker to train here.
        launch = mpirun(count) if way.local_steps else []
        options = ["--cluster", *way.options().split()] if way.local_steps else way.recipe()
        train = [*launch, setting.picnn, "train", data, "--net", setting.net, "--threads", 1, "--json", *options]
        for epochs in (1, 2, 3, 4, 6, 10):
            if (accuracy := trained(*train, "--epochs", epochs)) >= target:
                break
        times = (f"{epochs * epoch_seconds(setting, count, way, link):.1f} s" for link in LINKS.values())
        row(f"`{way.options()}`" if count > 1 else "One Pi", epochs, f"{accuracy:.2%}", *times)


@cache
def trained(*command: object) -> float:
    return float(last_line(*command)["test_accuracy"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--picnn", type=Path, default=ROOT / "target/release/picnn")
    parser.add_argument("--for-pi", type=Path, default=ROOT / "target/aarch64-unknown-linux-gnu/release/picnn")
    parser.add_argument("--cpu", choices=HERTZ, default="cortex-a72", help="default: %(default)s")
    parser.add_argument("--nets", default="convnet,lenet", help="default: %(default)s")
    parser.add_argument("--accuracy", type=Path, metavar="MNIST", help="also time the first network to 98.5%% on 8 ranks")
    args = parser.parse_args()
    settings = [Setting(args.picnn.resolve(), args.for_pi.resolve(), args.cpu, net) for net in args.nets.split(",")]
    print_speed(settings)
    if args.accuracy:
        print_accuracy(settings[0], args.accuracy.resolve(), 8, 0.985)


if __name__ == "__main__":
    main()
