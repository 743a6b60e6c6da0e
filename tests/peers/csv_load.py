"""Times loading MNIST as CSV with picnn and with pandas, on one core.

Usage: csv_load.py FOLDER, where FOLDER has MNIST's IDX files, gzipped or not.
Needs Linux, cargo, numpy, pandas and 1.5 GB of space in the temporary folder.
"""

import argparse
import gzip
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

ROOT = Path(__file__).resolve().parents[2]
RUNS = 5

LOADER = """
fn main() -> Result<(), picnn_std::data::DataError> {
    let start = std::time::Instant::now();
    let data = picnn_std::data::Dataset::open(std::env::args().nth(1).unwrap())?;
    println!("{} {}", data.len(), start.elapsed().as_secs_f64());
    Ok(())
}
"""


def build_loader(scratch: Path) -> Path:
    """Builds a program that uses the library as any dependent would."""
    (scratch / "src").mkdir()
    (scratch / "src/main.rs").write_text(LOADER)
    (scratch / "Cargo.lock").write_bytes((ROOT / "Cargo.lock").read_bytes())
    (scratch / "Cargo.toml").write_text(
        '[package]\nname = "load"\nedition = "2024"\n[dependencies]\n'
        f"picnn-std.path = {json.dumps(str(ROOT / 'picnn-std'))}\n"
    )
    build = ["cargo", "build", "--quiet", "--release", "--target-dir", "target"]
    subprocess.run(build, cwd=scratch, check=True)
    return scratch / "target/release/load"


def mnist_as_csv(folder: Path) -> bytes:
    """The training set, a row for each digit: its label, then its pixels."""

    def read(name: str) -> bytes:
        path = folder / name
        if path.exists():
            return path.read_bytes()
        return gzip.decompress(path.with_suffix(".gz").read_bytes())

    labels = np.frombuffer(read("train-labels-idx1-ubyte"), np.uint8, offset=8)
    pixels = np.frombuffer(read("train-images-idx3-ubyte"), np.uint8, offset=16)
    table = pd.DataFrame(np.column_stack([labels, pixels.reshape(len(labels), -1)]))
    return table.to_csv(header=False, index=False).encode()


def time_picnn(loader: Path, table: Path, rows: int) -> float:
    count, seconds = subprocess.check_output([loader, table], text=True).split()
    assert int(count) == rows
    return float(seconds)


def time_pandas(table: Path, dtype: str | None) -> float:
    start = time.perf_counter()
    frame = pd.read_csv(table, header=None, dtype=dtype)
    seconds = time.perf_counter() - start
    assert frame.shape[1] == 785
    return seconds


def report(reader: str, table: Path, seconds: list[float]) -> None:
    megabytes = table.stat().st_size / 1e6
    print(f"{reader:26} {megabytes:5.0f} MB {statistics.median(seconds):6.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    text = mnist_as_csv(parser.parse_args().folder)
    with tempfile.TemporaryDirectory() as scratch:
        loader, table = build_loader(Path(scratch)), Path(scratch, "mnist.csv")
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
        table.write_bytes(text)
        for dtype in (None, "uint8"):
            seconds = [time_pandas(table, dtype) for _ in range(RUNS)]
            report(f"pandas {pd.__version__}, dtype={dtype}", table, seconds)
        for copies in (1, 10):
            with table.open("wb") as file:
                file.writelines([text] * copies)
            rows = copies * text.count(b"\n")
            seconds = [time_picnn(loader, table, rows) for _ in range(RUNS)]
            report("picnn", table, seconds)


if __name__ == "__main__":
    main()
