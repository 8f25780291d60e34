"""Wall time, CPU time and peak memory of whole `sample` and `benchmark` commands. Needs Linux or macOS."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def measure(title: str, home: str, *arguments: object) -> None:
    command = [sys.executable, "-m", "annolect", *map(str, arguments)]
    started = time.perf_counter()
    process = subprocess.Popen(
        command, env=os.environ | {"ANNOLECT_HOME": home}, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed.")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    cpu = usage.ru_utime + usage.ru_stime
    print(f"{title}: {time.perf_counter() - started:.1f} s wall, {cpu:.1f} s CPU, {megabytes:.0f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wals", type=Path, help="a folder with the released benchmark, to time loading it")
    wals = parser.parse_args().wals
    with tempfile.TemporaryDirectory() as home:
        measure("sample, 1,200 items", home, "sample", "--per-stratum", 100, "--out", Path(home, "small.jsonl"))
        measure("sample, 100,008 items", home, "sample", "--per-stratum", 8334, "--out", Path(home, "large.jsonl"))
        if wals:
            measure("benchmark, 76,475 items into a new database", home, "benchmark", "wals", "--from", wals)


if __name__ == "__main__":
    main()
