"""Reads the URIEL+ snapshot that `scripts/build_uriel.py` writes."""

import csv
from collections.abc import Iterator

import numpy as np

from annolect.paths import FIXTURES
from typology.knowledge_base import LANGUAGE_SLOT, Feature, KnowledgeBase, Language
from typology.record import URIEL

FOLDER = FIXTURES / "uriel"
NAME, VERSION = URIEL.split()


def read_uriel() -> KnowledgeBase:
    features = tuple(_feature(*row) for row in read_rows("features.csv"))
    with np.load(FOLDER / "matrix.npz") as archive:
        return KnowledgeBase(NAME, VERSION, read_languages(), features, archive["matrix"])


def read_languages() -> tuple[Language, ...]:
    return tuple(_language(*row) for row in read_rows("languages.csv"))


def read_rows(name: str) -> Iterator[list[str]]:
    with (FOLDER / name).open(encoding="utf-8", newline="") as file:
        rows = csv.reader(file)
        next(rows)
        yield from rows


def _feature(key: str, phrase: str) -> Feature:
    """Each phrase completes "Does the language have ...?", and without its article it is the feature's name."""
    name = phrase.removeprefix("a ").removeprefix("an ").removeprefix("the ")
    question = f"Does {LANGUAGE_SLOT} have {phrase}?"
    return Feature(key, name[0].upper() + name[1:], key.partition("_")[0], question=question)


def _language(key: str, name: str, iso: str, lineage: str, isolate: str, area: str, lat: str, lon: str) -> Language:
    return Language(
        id=key,
        name=name,
        glottocode=key,
        iso=iso or None,
        lineage=tuple(lineage.split("|")) if lineage else (),
        isolate=bool(isolate),
        macroarea=area or None,
        lat=float(lat) if lat else None,
        lon=float(lon) if lon else None,
    )
