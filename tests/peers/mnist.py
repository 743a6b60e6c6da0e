"""The peers' side of the whole commands.

mnist.py train FOLDER NET.toml EPOCHS    PyTorch learns the gzipped IDX files, and prints its test accuracy
mnist.py load PATH                       pandas, NumPy or Pillow loads data, and prints the seconds taken
"""

import gzip
import json
import os
import sys
import time
from pathlib import Path

import nets
import numpy as np

BATCH, RATE = 64, 0.01  # with AdamW on a one-cycle schedule
PICTURES = 2000


def read(folder: Path, part: str) -> tuple[np.ndarray, np.ndarray]:
    images, labels = (
        np.frombuffer(gzip.decompress((folder / f"{part}-{name}-ubyte.gz").read_bytes()), np.uint8, offset=at)
        for name, at in [("images-idx3", 16), ("labels-idx1", 8)]
    )
    return images.reshape(-1, 28, 28), labels


def write_copies(folder: Path, scratch: Path) -> dict[str, Path]:
    """The training set in each format that is timed."""
    import pandas as pd
    from PIL import Image

    images, labels = read(folder, "train")
    table = pd.DataFrame(np.column_stack([labels, images.reshape(len(labels), -1)]))
    table.to_csv(scratch / "mnist.csv", header=False, index=False)
    for index in range(PICTURES):
        (home := scratch / f"pictures/{labels[index]}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(images[index]).save(home / f"{index}.png")
    return {
        "gzipped IDX": folder,
        "CSV": scratch / "mnist.csv",
        f"{PICTURES:,} PNG files": scratch / "pictures",
    }


def load(path: Path) -> dict[str, object]:
    import pandas as pd
    from PIL import Image

    start = time.perf_counter()
    if path.suffix == ".csv":
        peer, _ = "pandas", pd.read_csv(path, header=None, dtype="uint8")
    elif pictures := list(path.glob("*/*.png")):
        peer, _ = "Pillow", np.stack([Image.open(picture) for picture in pictures])
    else:
        peer, _ = "NumPy", read(path, "train")
    return {"peer": peer, "seconds": time.perf_counter() - start}


def train(folder: Path, net: Path, epochs: int) -> dict[str, object]:
    import torch

    torch.manual_seed(0)
    torch.set_num_threads(len(os.sched_getaffinity(0)))
    torch.set_flush_denormal(True)
    (x, y), (test_x, test_y) = (
        (torch.tensor(images)[:, None] / 255, torch.tensor(labels).long())
        for images, labels in (read(folder, part) for part in ("train", "t10k"))
    )
    model = nets.to_torch(nets.load(net)).to(memory_format=torch.channels_last)
    optimizer = torch.optim.AdamW(model.parameters(), RATE, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, RATE, epochs * -(-len(x) // BATCH))
    for _ in range(epochs):
        for batch in torch.randperm(len(x)).split(BATCH):
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(model(x[batch]), y[batch]).backward()
            optimizer.step()
            schedule.step()
    with torch.inference_mode():
        guesses = torch.cat([model.eval()(part).argmax(1) for part in test_x.split(250)])
    return {"test_accuracy": (guesses == test_y).double().mean().item()}


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["train", folder, net, epochs]:
            print(json.dumps(train(Path(folder), Path(net), int(epochs))))
        case ["load", path]:
            print(json.dumps(load(Path(path))))
        case _:
            sys.exit(__doc__)
