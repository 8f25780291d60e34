"""Reads the URIEL+ snapshot that `scripts/build_uriel.py` writes."""

import csv
from collections.abc import Iterator

import numpy as np

from annolect.paths import FIXTURES
from typology.kb import Feature, KnowledgeBase, Language

FOLDER = FIXTURES / "uriel"
VERSION = "1.3.2"


def read_uriel() -> KnowledgeBase:
    languages = tuple(_language(*row) for row in _rows("languages.csv"))
    features = tuple(Feature(key, name, key.partition("_")[0]) for key, name in _rows("features.csv"))
    with np.load(FOLDER / "matrix.npz") as archive:
        return KnowledgeBase("URIEL+", VERSION, languages, features, archive["matrix"])


def _rows(name: str) -> Iterator[list[str]]:
    with (FOLDER / name).open(encoding="utf-8", newline="") as file:
        rows = csv.reader(file)
        next(rows)
        yield from rows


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
