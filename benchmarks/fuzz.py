"""A coverage-guided campaign on one of our parsers, with the properties of its quick tests. Needs `atheris`.

    python -m benchmarks.fuzz {replies,claims,tables} [--seconds 60] [--folder FOLDER]

A finding is an input that breaks a property, raises anything but a UserError, takes over a second of CPU, or takes over
eight times as long when stretched to four times the size. The shortest of each kind is kept in FOLDER, beside the
corpus from which the next campaign goes on.
"""

import argparse
import inspect
import io
import os
import sys
import time
import traceback
import zipfile
from pathlib import Path
from tempfile import gettempdir
from types import SimpleNamespace

import atheris

with atheris.instrument_imports(include=["inference", "typology", "annotation"]):
    from annotation.tables import FORMATS, encode_rows
    from annotation.tables.files import workbook  # noqa: F401 (it would load too late to be guided)
    from tests.claims import test_fuzz as claim_tests
    from tests.inference import test_parsing as reply_tests
    from tests.tables import test_fuzz as table_tests

SLOW_SECONDS = 1.0
STRETCH_EVERY = 500  # executions
SHEET = "xl/worksheets/sheet1.xml"


def replies(folder):
    """Each target gives its variants, which take bytes; some sound inputs; and words worth inserting."""
    holds = reply_tests.test_any_reply_gives_an_option_or_a_failure_that_a_database_can_hold.hypothesis.inner_test
    variants = [lambda data, only=only: holds(data.decode(errors="replace"), only) for only in (False, True)]
    seeds = [reply_tests.GOOD, f"<think>No</think>```json\n{reply_tests.GOOD}\n```", "Answer: Yes\n- 1 (Yes)"]
    return variants, [seed.encode() for seed in seeds], reply_tests.PIECES


def claims(folder):
    holds = claim_tests.test_any_text_gets_a_verdict_and_claims_that_point_somewhere.hypothesis.inner_test
    variants = [
        lambda data, item=item, shown=shown: holds(data.decode(errors="replace"), item, shown)
        for item in claim_tests.ITEMS
        for shown in claim_tests.CONFIGURATIONS
    ]
    seeds = [b"4 of 5 relatives have it, but the nearest, Kwangali (35 km), lacks it. A1 leans to 1, so I pick SOV."]
    return variants, seeds, [f" {word} " for word in (*map(" ".join, claim_tests.PHRASES), *claim_tests.NAMES)]


def tables(folder):
    read = inspect.unwrap(table_tests.read)(SimpleNamespace(mktemp=lambda _: folder))
    columns = ["id", "prompt", "options", "gold", "evidence", "rater", "label", "run", "value"]
    rows = [(key, "P", "0|1", "1", {"family": [{"name": "N", "value": "1"}]}, "ana", "0", "m", "1") for key in "ab"]
    sound = {suffix: b"".join(encode_rows(columns, rows, suffix)) for suffix in FORMATS}
    book = zipfile.ZipFile(io.BytesIO(sound["xlsx"]))
    parts = {name: book.read(name) for name in book.namelist()}

    def as_sheet(data):
        """A damaged zip file fails its checksum, so a workbook's XML is changed inside a sound one."""
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            for name, content in (parts | {SHEET: data}).items():
                archive.writestr(name, content)
        read(packed.getvalue(), "xlsx")

    ways = [(suffix, table) for suffix in ("csv", "json") for table in ("", *table_tests.TABLES)]
    variants = [as_sheet, *(lambda data, way=way: read(data, *way) for way in ways)]
    words = [name for names in table_tests.NAMES.values() for name in names]
    return variants, [*sound.values(), parts[SHEET]], [*words, "null", "[]", "{}", "1e999", "\\ud800", "label:a"]


def stretch(data, start, length, size):
    """The input with one piece repeated up to that size."""
    at, length = start * len(data) // 256, 1 + length % 12
    return data[:at] + data[at : at + length] * (size // length) + data[at:]


class Campaign:
    """An input is a variant's number, two bytes that pick a piece to stretch, and the content."""

    def __init__(self, variants, folder, seconds):
        self.variants, self.folder, self.deadline = variants, folder, time.monotonic() + seconds
        self.executions, self.findings = 0, {}

    def __call__(self, data):
        if time.monotonic() > self.deadline:
            print(f"{self.executions:,} executions; findings: {', '.join(self.findings) or 'none'}", flush=True)
            os._exit(bool(self.findings))  # libFuzzer never returns
        (number, start, length), content = data[:3].ljust(3, b"\0"), data[3:]
        number %= len(self.variants)
        if self.attempt(number, content) > SLOW_SECONDS:
            self.keep("slow", number, content)
        if self.executions % STRETCH_EVERY == 0:
            short, long = (stretch(content, start, length, size) for size in (4000, 16_000))
            if self.attempt(number, long) > max(SLOW_SECONDS / 4, 8 * self.attempt(number, short)):
                self.keep("superlinear", number, long)

    def attempt(self, number, content):
        """The seconds of CPU that it took."""
        self.executions += 1
        started = time.process_time()
        try:
            self.variants[number](content)
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # a panic in a Rust library is no Exception
            place = traceback.extract_tb(error.__traceback__)[-1]
            self.keep(f"{type(error).__name__}-{Path(place.filename).stem}-{place.lineno}", number, content)
        return time.process_time() - started

    def keep(self, kind, number, content):
        if len(content) < self.findings.get(kind, sys.maxsize):
            self.findings[kind] = len(content)
            (self.folder / f"{kind}.variant{number}").write_bytes(content)


def main():
    targets = {target.__name__: target for target in (replies, claims, tables)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("target", choices=targets)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--folder", type=Path, default=Path(gettempdir()) / "annolect-fuzz")
    given = parser.parse_args()
    folder = given.folder / given.target
    (corpus := folder / "corpus").mkdir(parents=True, exist_ok=True)
    variants, seeds, words = targets[given.target](folder)
    for number in range(len(variants)):
        for index, seed in enumerate(seeds):
            (corpus / f"seed-{number}-{index}").write_bytes(bytes([number, 0, 0]) + seed)
    escaped = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in words)
    (folder / "words").write_text("".join(f'"{word}"\n' for word in escaped))
    flags = [f"-dict={folder / 'words'}", f"-artifact_prefix={folder}/", "-verbosity=0"]
    atheris.Setup([sys.argv[0], *flags, str(corpus)], Campaign(variants, folder, given.seconds))
    atheris.Fuzz()


if __name__ == "__main__":
    main()
