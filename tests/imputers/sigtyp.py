"""Reading and writing the files of the SIGTYP 2020 shared task."""

import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from typology.knowledge_base import MISSING, Feature, KnowledgeBase, Language

BLINDED = "?"
# One value has a tab in its name, which the blinded file sometimes follows with the next feature instead.
PAIR = re.compile(r"([^|\t=]+)=([^|\t]*)")


class Row(NamedTuple):
    fields: list[str]  # code, name, latitude, longitude, genus, family, countries
    features: str

    @property
    def values(self) -> dict[str, str]:
        return dict(PAIR.findall(self.features))


def read(path: Path) -> tuple[str, list[Row]]:
    header, *lines = path.read_text(encoding="utf-8").splitlines()
    return header, [Row(parts[:7], parts[7]) for parts in (line.split("\t", 7) for line in lines)]


def knowledge_base(rows: list[Row]) -> KnowledgeBase:
    seen = defaultdict(set)
    for row in rows:
        for feature, value in row.values.items():
            seen[feature] |= {value} - {BLINDED}
    features = tuple(Feature(name, name.replace("_", " "), values=tuple(sorted(seen[name]))) for name in sorted(seen))
    languages = tuple(
        Language(code, name, lineage=(family, genus), lat=float(lat), lon=float(lon))
        for code, name, lat, lon, genus, family, _ in (row.fields for row in rows)
    )
    kb = KnowledgeBase("SIGTYP", "2020", languages, features, np.full((len(rows), len(features)), MISSING, np.int8))
    for language, row in enumerate(rows):
        for name, value in row.values.items():
            if value != BLINDED:
                column = kb.feature_index[name]
                kb.matrix[language, column] = features[column].values.index(value)
    return kb


def blinded(rows: list[Row]) -> list[tuple[str, str]]:
    return [(row.fields[0], name) for row in rows for name, value in row.values.items() if value == BLINDED]


def filled(row: Row, answers: dict[tuple[str, str], str]) -> str:
    features = PAIR.sub(lambda pair: f"{pair[1]}={answers.get((row.fields[0], pair[1]), pair[2])}", row.features)
    return "\t".join([*row.fields, features])
