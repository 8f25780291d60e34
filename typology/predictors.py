"""Open facts about languages that may explain a model's accuracy on them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from annolect.errors import UserError
from typology.knowledge_base import MISSING, KnowledgeBase, Language
from typology.uriel import read_rows, read_uriel

ENDANGERMENT = (
    *("Not endangered", "Vulnerable", "Definitely endangered"),
    *("Severely endangered", "Critically endangered", "Extinct"),
)
ENGLISH = "stan1293"
MIN_SHARED_FEATURES = 20
# Wikipedia and Joshi list these macrolanguages, where typological databases list the variety that is written.
MACROLANGUAGES = {
    **{"als": "sqi", "arb": "ara", "ayr": "aym", "azj": "aze", "cmn": "zho", "ekk": "est", "gaz": "orm", "gug": "grn"},
    **{"ike": "iku", "khk": "mon", "kmr": "kur", "kng": "kon", "lvs": "lav", "nob": "nor", "npi": "nep", "ory": "ori"},
    **{"pbu": "pus", "pes": "fas", "plt": "mlg", "quz": "que", "sro": "srd", "swh": "swa", "uzn": "uzb", "ydd": "yid"},
    **{"zsm": "msa"},
}

Predictors = dict[str, int | float]


def language_predictors(languages: Sequence[Language], joshi: Path | None = None) -> list[Predictors]:
    """Per language: joshi_class, wikipedia_size, endangerment and distance_to_english. An unknown one is absent."""
    classes, (sizes, statuses), distances = (
        _joshi(joshi) if joshi else {},
        _status(),
        distances_to_english(read_uriel()),
    )
    table = []
    for language in languages:
        keys = [key for key in (language.glottocode, language.iso, MACROLANGUAGES.get(language.iso or "")) if key]
        found = {
            "joshi_class": _first(classes, [f"name:{language.name.casefold()}", *keys]),
            # Every edition is listed, so a language that can be looked up and is not there has none.
            "wikipedia_size": _first(sizes, keys) or 0 if keys else None,
            "endangerment": _first(statuses, keys),
            "distance_to_english": _first(distances, keys),
        }
        table.append({name: value for name, value in found.items() if value is not None})
    return table


def _first(table: Predictors, keys: list[str]) -> int | float | None:
    return next((table[key] for key in keys if key in table), None)


def _joshi(path: Path) -> Predictors:
    """The classes of Joshi et al. (2020), from lines of `ISO code,class,name`."""
    classes: Predictors = {}
    for number, line in enumerate(path.read_text(encoding="utf-8-sig", errors="replace").splitlines(), 1):
        match [part.strip() for part in line.split(",", 2)]:
            case [iso, "0" | "1" | "2" | "3" | "4" | "5" as level, name]:
                classes[iso] = classes[f"name:{name.casefold()}"] = int(level)
            case _ if line.strip():
                raise UserError(f"Line {number} of {path.name} is not `ISO code,class from 0 to 5,name`.")
    return classes


def _status() -> tuple[Predictors, Predictors]:
    sizes: Predictors = {}
    statuses: Predictors = {}
    for glottocode, iso, size, status in read_rows("status.csv"):
        for key in filter(None, (glottocode, iso)):
            if int(size):
                sizes[key] = int(size)
            if status:
                statuses[key] = ENDANGERMENT.index(status)
    return sizes, statuses


def distances_to_english(uriel: KnowledgeBase) -> Predictors:
    """By Glottocode and ISO code: angular distance from 0 to 1, as in lang2vec, over the features that both have.

    Sound inventories are left out, as their 172 features would swamp the grammar.
    """
    english = uriel.matrix[uriel.language_index[ENGLISH]]
    columns = (english != MISSING) & np.array([feature.type != "INV" for feature in uriel.features])
    known, has, english_has = uriel.matrix[:, columns] != MISSING, uriel.matrix[:, columns] == 1, english[columns] == 1
    norms = np.sqrt(has.sum(axis=1) * (known & english_has).sum(axis=1))
    angles = np.arccos((has & english_has).sum(axis=1) / np.maximum(norms, 1)) * 2 / np.pi
    return {
        key: round(float(angles[row]), 4)
        for row in np.flatnonzero((known.sum(axis=1) >= MIN_SHARED_FEATURES) & (norms > 0))
        for key in (uriel.languages[row].iso, uriel.languages[row].id)
        if key
    }
