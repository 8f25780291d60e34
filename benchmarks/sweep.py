"""Pages, API reads and commands at three sizes, to find whatever grows faster than its input.

    python -m benchmarks.sweep [--items 1200 76475 764750]

Each item has a short prompt, two small blocks of neighbours, a prediction with a rationale, and a tenth have three
simulated labels. Pages are timed on their second request; commands whole, start-up included.
"""

import argparse
import json
import random
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness.measuring import machine
from tests.live import Server
from tests.servers import timed
from tests.visitors import join

PAGES = "work dashboard items items/1 batches people runs runs/1 runs/new export settings sample report".split()  # noqa: SIM905
API = ("", "items/", "people/", "runs/", "runs/1/", "runs/1/predictions/", "batches/")


def write_study(folder, count):
    rng = random.Random(count)
    with (folder / "items.jsonl").open("w") as items, (folder / "labels.csv").open("w") as labels:
        labels.write("item,rater,label,confidence\n")
        for n in range(count):
            blocks = {block: [{"name": block, "value": rng.choice("01")}] for block in ("family", "area")}
            said = {"run": "model", "value": rng.choice("01"), "rationale": "Most relatives have 1."}
            item = {"id": n, "prompt": f"Question {n}", "evidence": blocks, "options": ["0", "1"], "gold": n % 2}
            items.write(json.dumps(item | said | {"meta": {"group": n % 5}}) + "\n")
            for rater in rng.sample(range(50), 3 * (n % 10 == 0)):
                labels.write(f"{n},simulated-{rater},{rng.choice('01')},high\n")


def second_time(browser, path, **headers):
    browser.get(path, **headers)
    return timed(browser.get, path, **headers)[0]


def measure(count, folder):
    write_study(folder, count)
    server, seconds = Server(folder / "home", "--no-worker"), {}
    server.run("study")

    def command(name, *arguments, on=server):
        seconds[f"`annolect {name}`"] = timed(on.run, name, *arguments)[0]

    command("load", "s", folder / "items.jsonl", folder / "labels.csv")
    command("verify", "s", "--run", "model")
    with server:
        admin = join(server.url, server.admin_link)
        for page in PAGES:
            seconds[f"page `{page}`"] = second_time(admin, f"/s/s/{page}/")
        token = f"Bearer {server.run('token', 'admin', '--create').split()[-1]}"
        for path in API:
            seconds[f"API `studies/s/{path}`"] = second_time(admin, f"/api/studies/s/{path}", Authorization=token)
    command("predict", "s", "--run", "vote", "--backend", "baseline", "--model", "vote")
    command("status", "s")
    command("report", "s")
    command("export", "s", "--table", "predictions", "--out", folder / "out.csv")
    command("backup", folder / "backup.zip")
    command("restore", folder / "backup.zip", on=Server(folder / "second"))
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--items", type=int, nargs="+", default=[1200, 76_475, 764_750])
    print(machine())
    for count in parser.parse_args().items:
        with TemporaryDirectory() as folder:
            figures = measure(count, Path(folder))
        print(f"{count:,} items, seconds:", *(f"  {value:8.3f}  {name}" for name, value in figures.items()), sep="\n")


if __name__ == "__main__":
    main()
