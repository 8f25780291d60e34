"""Pages, API calls and commands on a review-only study, and then with ten times as much along one axis at a time.

    python -m benchmarks.axes [AXIS ...]

Each output has two simulated reviews and every judge's answers. Pages and calls are timed on their second request, in
the server's CPU seconds; commands whole, start-up included. A ratio over 10 is a cost that grows faster than its job.
"""

import argparse
import json
import random
import resource
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness.measuring import cpu_seconds, machine
from benchmarks.harness.workload import write_lines
from tests.live import Server
from tests.visitors import join

USUAL = {"items": 300, "runs": 3, "questions": 2, "steps": 4, "spans": 2, "judges": 2, "evidence": 20}
KINDS = ["False", "Unsupported"]
PAGES = [
    *("work/preview/review/1/", "work/preview/review/1/aids/", "dashboard/", "items/", "items/1/", "outputs/"),
    *("outputs/?judge=j0&show=disagree", "judges/", "judges/1/", "runs/", "plan/", "report/", "settings/questions/"),
]
API = ("outputs/?judge=j0&show=disagree", "judges/1/judgements/", "plan/", "report/")


def questions(size):
    scales = [{"key": f"scale{n}", "type": "scale", "options": [1, 2, 3, 4, 5]} for n in range(size["questions"])]
    asked = [
        {"key": "wrong", "type": "yesno"},
        {"key": "errors", "type": "spans", "options": KINDS},
        {"key": "faulty", "type": "yesno", "per": "step"},
    ]
    return "".join(
        "[[review]]\n" + "".join(f"{name} = {json.dumps(value)}\n" for name, value in one.items())
        for one in asked + scales
    )


def simulated_answers(rng, size):
    starts = sorted(rng.sample(range(0, 200, 5), size["spans"]))
    return {f"scale{n}": rng.randint(1, 5) for n in range(size["questions"])} | {
        "wrong": rng.random() < 0.3,
        "errors": [{"start": start, "end": start + 4, "kind": rng.choice(KINDS)} for start in starts],
        "faulty": [rng.random() < 0.1 for _ in range(size["steps"])],
    }


def write_study(folder, size):
    rng = random.Random(0)

    def text(sentences):
        line = "On day {} the ferry from the northern quay carried {} passengers and {} cars across the strait."
        return "\n".join(line.format(*rng.sample(range(999), 3)) for _ in range(sentences))

    items = range(size["items"])
    outputs = [{"item": item, "run": f"r{run}"} for item in items for run in range(size["runs"])]
    files = {
        "items": ({"id": item, "prompt": text(size["evidence"]), "meta": {"group": item % 3}} for item in items),
        "outputs": (one | {"output": text(size["steps"])} for one in outputs),
        "reviews": (
            one | {"rater": f"simulated-{rater}"} | simulated_answers(rng, size)
            for one in outputs
            for rater in rng.sample(range(10), 2)
        ),
    } | {f"j{n}": (one | simulated_answers(rng, size) for one in outputs) for n in range(size["judges"])}
    for name, rows in files.items():
        write_lines(folder / f"{name}.jsonl", rows)
    (folder / "questions.toml").write_text(questions(size))


def children_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def measure(size, folder):
    write_study(folder, size)
    server, seconds = Server(folder / "home", "--no-worker", env={"WEB_CONCURRENCY": "1"}), {}
    server.run("study", "s", "--create", "--questions", folder / "questions.toml")

    def command(title, *arguments):
        before = children_seconds()
        server.run(title.split()[0], "s", *arguments)
        seconds[f"`{title}`"] = children_seconds() - before

    def page(title, browser, path, **headers):
        browser.get(path, **headers)
        before = cpu_seconds(server.process.pid)
        browser.get(path, **headers)
        seconds[title] = cpu_seconds(server.process.pid) - before

    command("load", *(folder / f"{name}.jsonl" for name in ("items", "outputs", "reviews")))
    for judge in range(size["judges"]):
        command("load --judge", folder / f"j{judge}.jsonl", "--judge", f"j{judge}")
    for table in ("reviews", "judgements"):
        command(f"export --table {table}", "--table", table, "--out", folder / "out.csv")
    command("report", "--out", folder / "report.json")
    command("plan", "--margin", 0.05)
    with server:
        admin = join(server.url, server.admin_link)
        for path in PAGES:
            page(f"page `{path}`", admin, f"/s/s/{path}")
        token = server.run("token", "admin", "--create").split()[-1]
        for path in API:
            page(f"API `{path}`", admin, f"/api/studies/s/{path}", Authorization=f"Bearer {token}")
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("axes", nargs="*", metavar="AXIS", default=list(USUAL), help=", ".join(USUAL))
    sizes = {"usual": USUAL} | {axis: USUAL | {axis: 10 * USUAL[axis]} for axis in parser.parse_args().axes}
    print(machine())
    results = {}
    for title, size in sizes.items():
        with TemporaryDirectory() as folder:
            results[title] = measure(size, Path(folder))
    print("| CPU seconds |", " | ".join(results), "|\n" + "|---" * (len(results) + 1) + "|")
    for row in results["usual"]:
        print("|", row, "|", " | ".join(f"{figures[row]:.2f}" for figures in results.values()), "|")


if __name__ == "__main__":
    main()
