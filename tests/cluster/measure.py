#!/usr/bin/env python3
"""Runs real ranks on this machine, and writes measured.json for speedup.py. Needs root, and some minutes.

    cargo build --release --features mpi
    tests/cluster/measure.py MNIST

It counts the bytes of an exchange on loopback, and finds how many epochs each way of exchanging needs.
Neither depends on the machine's speed.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
PICNN = HERE.parents[1] / "target/release/picnn"
TARGET, RANKS = 0.985, 8

# The options, the batch, and the local steps between averages: none for --sync.
WAYS = [
    ("", 32, None),
    ("--batch 256 --optimizer adamw --lr 0.0085", 256, None),
    ("--local-steps 16", 32, 16),
    ("--local-steps 32", 32, 32),
    ("--local-steps 64", 32, 64),
    ("--local-steps 256", 32, 256),
    ("--local-steps 64 --optimizer adamw --lr 0.003", 32, 64),
]


def last_line(*command: object) -> Any:
    """The JSON that a command prints last."""
    with tempfile.TemporaryDirectory() as folder:
        words = [str(word) for word in command]
        done = subprocess.run(words, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    return json.loads(done.stdout.splitlines()[-1])


def mpirun(ranks: int) -> list[object]:
    return [HERE / "mpirun", "--bind-to", "none", "--mca", "mpi_yield_when_idle", 1, "-np", ranks]


def bytes_sent(net: str, ranks: int) -> int:
    """By one rank in one exchange, from two runs that differ only in their number of steps."""
    script = '"$@" >/dev/null && awk -F "[: ]+" "/lo:/ { print \\$3 }" /proc/net/dev'
    train = [PICNN, "train", "--cluster", "--sync", "--net", net, "--epochs", 1, "--validation", 0]
    # The built-in digits are 4,000, so these are 10 steps and 50.
    few, many = (last_line(*mpirun(ranks), "sh", "-c", script, "sh", *train, "--batch", n) for n in (400, 80))
    return int(many - few) // (40 * ranks)


def trial(data: Path, options: str, batch: int, local_steps: int | None) -> dict[str, object]:
    """Trains afresh with ever more epochs, until the target is met."""
    train = [PICNN, "train", data, "--net", "convnet", "--threads", 1, "--json", *options.split()]
    # Summed gradients give one machine's model, which is quicker to train here.
    command = [*mpirun(RANKS), *train, "--cluster"] if local_steps else train
    for epochs in (1, 2, 3, 4, 5, 6, 8, 10):
        accuracy = last_line(*command, "--epochs", epochs)["test_accuracy"]
        print(f"{options} --epochs {epochs}: {accuracy:.2%}", file=sys.stderr)
        if accuracy >= TARGET:
            way = {"options": options, "batch": batch, "local_steps": local_steps}
            return {**way, "epochs": epochs, "accuracy": accuracy}
    raise SystemExit(f"{options} does not reach {TARGET:.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("mnist", type=Path)
    data = parser.parse_args().mnist.resolve()
    sent = {net: {ranks: bytes_sent(net, ranks) for ranks in (2, 4, 8, 16)} for net in ("convnet", "lenet")}
    print(sent, file=sys.stderr)
    measured = {"sent": sent, "target": TARGET, "ranks": RANKS, "trials": [trial(data, *way) for way in WAYS]}
    (HERE / "measured.json").write_text(json.dumps(measured, indent=1) + "\n")


if __name__ == "__main__":
    main()
