"""What a person waits for: from the key press to the next item painted in Chromium, and `annolect --help`.

python -m benchmarks.latency
"""

import subprocess
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.harness.chrome import page_as
from benchmarks.harness.measuring import machine, percentile
from benchmarks.harness.ours import ROUND, Annolect, AnnolectEvidence
from benchmarks.harness.workload import make_items
from tests.live import MANAGE
from tests.servers import timed

ROUNDS, HELPS = 3, 11
# A task posted from an animation frame runs once that frame is painted.
WATCH = """() => {
  window.painted = new Promise((resolve) => {
    addEventListener("keydown", (key) => {
      document.addEventListener("htmx:afterSwap", () => requestAnimationFrame(() => {
        const channel = new MessageChannel();
        channel.port1.onmessage = () => resolve(performance.now() - key.timeStamp);
        channel.port2.postMessage(0);
      }), { once: true });
    }, { once: true, capture: true });
  });
}"""


def press(page, choices, last="Enter"):
    """The milliseconds from the last key to the next screen."""
    for key in choices:
        page.keyboard.press(key)
    page.wait_for_timeout(100)  # a person's pause, in which the choice is drawn
    page.evaluate(WATCH)
    page.keyboard.press(last)
    return page.evaluate("window.painted")


def key_presses(kind):
    times = {"label": [], "review": []}
    with TemporaryDirectory() as folder, kind(Path(folder)) as tool:
        tool.load(make_items(1200))
        (annotator,) = tool.annotators(1)
        with page_as(annotator.browser) as page:
            page.goto(tool.server.url + annotator.page)
            for _ in range(ROUNDS):
                times["label"] += [press(page, "1h") for _ in range(ROUND)]
                press(page, "", "Shift+Enter")
                times["review"] += [press(page, "n") for _ in range(ROUND)]
    for stage, taken in times.items():
        print(
            f"{kind.name}, {len(taken)} {stage}s: median {median(taken):.0f} ms, p95 {percentile(taken, 0.95):.0f} ms"
        )


def main():
    print(machine())
    seconds = [timed(subprocess.run, [*MANAGE, "--help"], check=True, capture_output=True)[0] for _ in range(HELPS)]
    print(f"annolect --help: median {median(seconds):.3f} s of {HELPS}")
    for kind in (Annolect, AnnolectEvidence):
        key_presses(kind)


if __name__ == "__main__":
    main()
