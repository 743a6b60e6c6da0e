"""Draws networks at random, and writes them as network files.

random_nets.py FOLDER [--count N] [--seed N]
"""

import argparse
import json
import random
from pathlib import Path
from typing import Any

import nets

Entry = dict[str, Any]
MACS = range(50_000, 10_000_000)  # about the span of the built-in networks
MOST_WEIGHTS = 1_000_000


def between(rng: random.Random, low: int, high: int) -> int:
    """Each doubling is as likely as another."""
    return round(low * (high / low) ** rng.random())


def stage(rng: random.Random, side: int, depth: int, before: int, normalised: bool) -> list[Entry]:
    """A convolution, perhaps with a residual block and a pool, to follow `before` layers."""
    activation = rng.choice(["relu"] * 5 + ["tanh"])
    maps = max(between(rng, 1 << depth, 128 if depth else 48) for _ in range(2))

    def finish(entry: Entry) -> list[Entry]:
        if normalised:
            return [entry, {"type": "batch_norm", "activation": activation}]
        return [entry | {"activation": activation}]

    kernel = min(rng.choice([1, 2, 3, 3, 3, 4, 5, 5, 6, 7]), side // 2)
    window = {"kernel": kernel, "stride": rng.choice([1, 1, 2]), "padding": rng.choice(["same", "valid"])}
    if depth and rng.random() < 0.25:
        found = finish({"type": "depthwise", **window}) + finish({"type": "conv", "maps": maps, "kernel": 1})
    else:
        found = finish({"type": "conv", "maps": maps, **window})
    if rng.random() < 0.3:
        same = {"type": "conv", "maps": maps, "kernel": 3, "padding": "same"}
        join = {"type": "add", "with": before + len(found), "activation": activation}
        found += [*finish(same), same, *([{"type": "batch_norm"}] * normalised), join]
    if window["stride"] == 1 and rng.random() < 0.8:
        found.append({"type": rng.choice(["max_pool"] * 3 + ["avg_pool"]), "size": rng.choice([2, 2, 2, 3])})
    return found


def draw(rng: random.Random) -> Entry:
    shape = [between(rng, 15, 72), between(rng, 15, 72), rng.choice([1, 1, 2, 3, 3])]
    layers: list[Entry] = []
    spec, side, normalised = {"input": shape, "layers": layers}, min(shape[:2]), rng.random() < 0.35
    for depth in range(rng.randint(2, 4)):
        if side >= 6:
            layers += stage(rng, side, depth, len(layers), normalised)
            side = min(nets.resolve(spec)[-1].output[:2])
    pooled = nets.resolve(spec)[-1].output[2] >= 16 and rng.random() < 0.4
    layers.append({"type": "global_avg_pool" if pooled else "flatten"})
    for _ in range(rng.randint(0, 2)):
        layers.append({"type": "dense", "units": between(rng, 16, 1024), "activation": "relu"})
    layers.append({"type": "dense", "units": between(rng, 2, 100), "activation": "softmax"})
    return spec


def fits(layers: list[nets.Layer]) -> bool:
    weights = sum(layer.weight.size for layer in layers if layer.macs)
    return nets.macs(layers) in MACS and weights <= MOST_WEIGHTS


def write(folder: Path, count: int, seed: int) -> list[Path]:
    rng, paths = random.Random(seed), [folder / f"random{seed}-{n:02}.toml" for n in range(count)]
    folder.mkdir(parents=True, exist_ok=True)
    for path in paths:
        while not fits(nets.resolve(spec := draw(rng))):
            pass
        rows = (", ".join(f"{key} = {json.dumps(x)}" for key, x in row.items()) for row in spec["layers"])
        body = "".join(f"  {{ {row} }},\n" for row in rows)
        path.write_text(f"input = {spec['input']}\nlayers = [\n{body}]\n")
    return paths


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=12)
    parser.add_argument("--seed", type=int, default=1)
    write(**vars(parser.parse_args()))
