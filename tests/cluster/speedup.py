#!/usr/bin/env python3
"""Rewrites the modelled tables in docs/cluster.md. No Pi is involved. Needs what arm-cycles needs.

    tests/targets/cross aarch64 build --release
    tests/cluster/speedup.py

A step's cycles on a Pi 4 are modelled by tests/targets/arm-cycles, and the part that grows with the batch is
divided among four cores. An exchange takes its bytes at the link's rate, plus a latency for each of its
2 log2(ranks) messages. The bytes and the epochs are those that measure.py has left in measured.json.
"""

import argparse
import json
import math
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MEASURED = json.loads((ROOT / "tests/cluster/measured.json").read_text())
CPU, HERTZ, CORES = "cortex-a72", 1.8e9, 4
LINKS = {"100 Mbit": 100e6, "Gigabit": 1e9}
PAYLOAD = 1448 / 1538  # of a full Ethernet frame, with TCP's timestamps
LATENCY = 0.2e-3  # assumed, for one message through a switch
SAMPLES, BATCH, DEFAULT_STEPS = 58_000, 32, 32  # MNIST's training part, and picnn's defaults
RANKS = [2, 4, 8, 16]

Rows = Iterator[list[object]]


@dataclass(frozen=True)
class Net:
    name: str
    fixed: float  # a step's seconds on a Pi, whatever its batch
    each: float  # and for each sample

    def sent(self, ranks: int) -> int:
        return int(MEASURED["sent"][self.name][str(ranks)])

    def epoch(self, ranks: int, link: float, batch: int = BATCH, local_steps: int | None = None) -> float:
        """Its seconds. No local steps is --sync."""
        own = batch if local_steps else math.ceil(batch / ranks)
        steps = math.ceil(SAMPLES / (own * ranks))
        compute = steps * (self.fixed + self.each * own)
        if ranks == 1:
            return compute
        exchange = 8 * self.sent(ranks) / (link * PAYLOAD) + 2 * math.log2(ranks) * LATENCY
        return compute + math.ceil(steps / (local_steps or 1)) * exchange


def model(program: Path, name: str) -> Net:
    def seconds(batch: int) -> float:
        counter = [ROOT / "tests/targets/arm-cycles", "--cpu", CPU, "--few", 1, "--"]
        bench = [program, "bench", name, "--optimizer", "adam", "--batch", batch, "--steps", "{n}"]
        return int(json.loads(subprocess.check_output(list(map(str, counter + bench))))["cycles"]) / HERTZ

    each = ((whole := seconds(BATCH)) - seconds(BATCH // 2)) / (BATCH // 2)
    return Net(name, max(whole - BATCH * each, 0), each / CORES)


def costs(nets: list[Net]) -> Rows:
    yield ["Network", "An epoch on one Pi, modelled", *(f"Sent, of {ranks} ranks" for ranks in RANKS)]
    for net in nets:
        yield [f"`{net.name}`", f"{net.epoch(1, 0):.1f} s", *(f"{net.sent(n) / 1000:.0f} kB" for n in RANKS)]


def speedups(nets: list[Net]) -> Rows:
    yield ["Modelled speed-up of an epoch", "Link", *(f"{ranks} Pis" for ranks in RANKS)]
    for net in nets:
        for label, steps in [("default", DEFAULT_STEPS), ("`--sync`", None)]:
            for name, link in LINKS.items():
                gains = (net.epoch(1, link) / net.epoch(ranks, link, BATCH, steps) for ranks in RANKS)
                yield [f"`{net.name}`, {label}", name, *(f"{gain:.{1 + (gain < 1)}f}" for gain in gains)]


def races(net: Net) -> Rows:
    ranks, trials = MEASURED["ranks"], MEASURED["trials"]
    title = f"To {MEASURED['target']:.1%} on {ranks} Pis"
    yield [title, "Epochs", "Test accuracy", *(f"{name}, modelled" for name in LINKS)]
    for count, trial in [(1, trials[0]), *((ranks, trial) for trial in trials)]:
        steps, epochs = trial["local_steps"], trial["epochs"]
        options = trial["options"] if steps else f"--sync {trial['options']}".strip()
        times = (f"{epochs * net.epoch(count, link, trial['batch'], steps):.1f} s" for link in LINKS.values())
        yield [f"`{options}`" if count > 1 else "One Pi alone", epochs, f"{trial['accuracy']:.2%}", *times]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    built = ROOT / "target/aarch64-unknown-linux-gnu/release/picnn"
    parser.add_argument("picnn", type=Path, nargs="?", default=built, help="built for aarch64")
    program, guide = parser.parse_args().picnn, ROOT / "docs/cluster.md"
    nets, text = [model(program, name) for name in MEASURED["sent"]], guide.read_text()
    for heading, *rows in (costs(nets), speedups(nets), races(nets[0])):
        first, *others = ("| " + " | ".join(map(str, row)) + " |\n" for row in [heading, *rows])
        table = first + "|---" * len(heading) + "|\n" + "".join(others)
        text, found = re.subn(rf"(?m)^\| {re.escape(str(heading[0]))} (.+\n)+", table, text)
        if found != 1:
            raise SystemExit(f"{guide} should have one table that starts with {heading[0]!r}")
        print(table)
    guide.write_text(text)


if __name__ == "__main__":
    main()
