"""How fast the report is on a study's own questions: python -m benchmarks.report_questions [--only reviews|assisted]

The studies are simulated and stored in SQLite. Each has five questions, one of them per step, and marked words. A time
is the best of three in CPU seconds, from the database to the page's HTML, once the libraries are imported.
"""

import argparse
import os
import tempfile
import time
from contextlib import ExitStack
from unittest.mock import patch

import django
from django.core.management import call_command

from benchmarks.harness.measuring import machine
from evaluation.render.html import Links, render_body
from evaluation.report.answers.estimates import Means
from tests.evaluation.study_frames import simulated

REVIEWS = {
    "15,000 reviews": {"items": 2500},
    "30,000 reviews": {"items": 5000},
    "60,000 reviews": {"items": 10_000},
    "120,000 reviews": {"items": 20_000},
}
ASSISTED = {
    "2,000 reviews": {"items": 5000, "runs": 4, "reviewed": 0.1, "reviewers": 1, "judges": 6},
    "10,000 reviews": {"items": 5000, "runs": 4, "reviewed": 0.5, "reviewers": 1, "judges": 6},
}


class AssistedClock:
    """Adds up the time within every method of `Means` that fits or reads an assisted estimate."""

    def __init__(self):
        self.seconds, self.depth = 0.0, 0

    def timed(self, method):
        def wrapper(*args, **kwargs):
            start, self.depth = time.process_time(), self.depth + 1
            result = method(*args, **kwargs)
            self.depth -= 1
            self.seconds += 0 if self.depth else time.process_time() - start
            return result

        return wrapper


def page_seconds(study):
    """Of the whole page, and of its assisted estimates."""
    from annotation.services.reports.report import study_report

    clock, start = AssistedClock(), time.process_time()
    with ExitStack() as stack:
        for name in ("assisted", "assisted_difference", "without_judges"):
            stack.enter_context(patch.object(Means, name, clock.timed(getattr(Means, name))))
        report = study_report(study)
    render_body(report, lambda figure: {"screen": figure.key}, Links(outputs=str))
    return time.process_time() - start, clock.seconds


def measure(name, size):
    from annotation.models import Study
    from tests.app.reports.stored import store

    slug = name.replace(",", "").replace(" ", "-")
    study = Study.objects.filter(name=slug).first() or store(simulated(**size), slug)
    return min(page_seconds(study) for _ in range(3))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["reviews", "assisted"])
    parser.add_argument("--home", help="keep the studies in this folder, for the next run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(ANNOLECT_HOME=options.home or scratch, DJANGO_SETTINGS_MODULE="annolect.settings")
        os.environ.pop("DATABASE_URL", None)
        django.setup()
        call_command("migrate", verbosity=0)
        print(machine())
        for name, size in REVIEWS.items() if options.only != "assisted" else ():
            print(f"{name:16} two to a rationale, three runs: {measure(name, size)[0]:.2f} s")
        for name, size in ASSISTED.items() if options.only != "reviews" else ():
            whole, assisted = measure(name, size)
            print(f"{name:16} of 20,000 rationales, six judges: {whole:.2f} s, of which assisted {assisted:.2f} s")


if __name__ == "__main__":
    main()
