"""Time and peak memory of the whole `load` and `export` commands, start-up included.

python -m benchmarks.load_export            20,000 and 76,475 items of 2 KB, and 60,000 labels
python -m benchmarks.load_export --million  a million items, and a million labels
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from annotation.tables import FORMATS, write_rows

MANAGE = [sys.executable, str(Path(__file__).parents[1] / "manage.py")]
WORDS = ["family", "neighbour", "té", "ŋa", "value", "(12 km)", "vowel,", "order", "=", "0", "1;", "suffix\n"]
ITEM = {"id": str, "prompt": str, "options": list, "gold": str, "meta": dict}


def items(count: int, words: int) -> Iterator[tuple[Any, ...]]:
    rng = random.Random(0)
    texts = [" ".join(rng.choices(WORDS, k=words)) for _ in range(1000)]
    for n in range(count):
        yield f"i{n}", f"Item {n}: {rng.choice(texts)}", ["0", "1"], str(n % 2), {"group": f"g{n % 7}"}


def labels(count: int) -> Iterator[tuple[Any, ...]]:
    """Three simulated raters of 200 per item."""
    rng = random.Random(0)
    for n in range(count):
        item = n // 3
        yield f"i{item}", f"r{(item + n % 3 * 61) % 200}", rng.choice("01"), rng.choice(["low", "high"]), n % 50 + 0.5


def measure(title: str, home: Path, *arguments: object) -> None:
    start = time.perf_counter()
    environment = {**os.environ, "ANNOLECT_HOME": str(home)}
    environment["TQDM_DISABLE"] = "1"
    process = subprocess.Popen([*MANAGE, *map(str, arguments)], env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{title} failed")
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    cpu = usage.ru_utime + usage.ru_stime
    print(f"{title:<48}{time.perf_counter() - start:7.2f} s {cpu:7.2f} CPU s {peak:6.0f} MB", flush=True)


def run(home: Path, count: int, words: int, label_count: int, formats: list[str]) -> None:
    study, file = f"s{count}", home / "items.jsonl"
    write_rows(file, ITEM, items(count, words))
    measure(f"load {count:,} items of {file.stat().st_size // count:,} bytes", home, "load", study, file)
    measure("  load them again (all unchanged)", home, "load", study, file)
    measure("  export them as jsonl", home, "export", study, "--table", "items", "--out", file)
    if label_count:
        file = home / "labels.csv"
        write_rows(file, ["item", "rater", "label", "confidence", "seconds"], labels(label_count))
        measure(f"  load {label_count:,} labels", home, "load", study, file)
        for format in formats:
            measure(f"  export them as {format}", home, "export", study, "--table", "labels", "--format", format)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--million", action="store_true")
    million = parser.parse_args().million
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        write_rows(home / "one.jsonl", ITEM, items(1, 1))
        measure("set the database up", home, "load", "first", home / "one.jsonl")
        measure("start-up alone (load 1 item)", home, "load", "second", home / "one.jsonl")
        if million:
            run(home, 1_000_000, 20, 1_000_000, ["csv", "parquet"])
        else:
            run(home, 20_000, 350, 60_000, list(FORMATS))
            run(home, 76_475, 350, 0, [])


if __name__ == "__main__":
    main()
