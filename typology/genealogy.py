"""Genealogy from Glottolog, for a dataset that has none of its own or whose user prefers it."""

import re
from dataclasses import replace
from pathlib import Path

from annolect.errors import UserError
from typology.cldf_tables import Row, Table
from typology.knowledge_base import Language
from typology.uriel import read_languages

_GLOTTOCODE = r"[a-z0-9]{4}\d{4}"


def with_genealogy(languages: list[Language], glottolog: Path | None) -> tuple[list[Language], list[str]]:
    """The languages, and a notice. Two classifications are never mixed, as their families do not line up."""
    if glottolog is None and any(language.lineage or language.isolate for language in languages):
        return languages, []
    known = read_glottolog(glottolog) if glottolog else {language.id: language for language in read_languages()}
    by_iso = {language.iso: language for language in known.values() if language.iso}
    matches = [
        known.get(language.glottocode or language.id) or by_iso.get(language.iso or "") for language in languages
    ]
    source = "Glottolog" if glottolog else "the Glottolog data shipped with URIEL+, as the dataset has no Family column"
    note = f"Genealogy comes from {source}: {sum(map(bool, matches)):,} of {len(languages):,} languages matched."
    return [_completed(language, match) for language, match in zip(languages, matches, strict=True)], [note]


def _completed(language: Language, match: Language | None) -> Language:
    if match is None:
        return replace(language, lineage=(), isolate=False)
    place = match if language.lat is None or language.lon is None else language
    return replace(
        match,
        id=language.id,
        name=match.name if language.name == language.id else language.name,
        iso=language.iso or match.iso,
        macroarea=language.macroarea or match.macroarea,
        lat=place.lat,
        lon=place.lon,
    )


def read_glottolog(folder: Path) -> dict[str, Language]:
    """Every languoid of Glottolog's CLDF release, by Glottocode."""
    folder = folder / "cldf" if (folder / "cldf").is_dir() else folder
    if not (folder / "languages.csv").is_file() or not (folder / "classification.nex").is_file():
        raise UserError(f"{folder} needs languages.csv and classification.nex from Glottolog's CLDF release.")
    rows = {row["id"]: row for row in Table(folder / "languages.csv").rows("id", "name", "latitude", "longitude")}
    # The trees end at languages; a dialect names its language in the table.
    parents = {key: row["language_id"] for key, row in rows.items() if row.get("language_id") not in (None, "", key)}
    parents |= _parents((folder / "classification.nex").read_text(encoding="utf-8", errors="replace"))
    return {key: _languoid(row, rows, parents) for key, row in rows.items()}


def _parents(nexus: str) -> dict[str, str]:
    """Newick names a node after its children, so read backwards each name comes before the bracket that it owns."""
    parents: dict[str, str] = {}
    for tree in re.findall(r"^\s*tree\s[^=]*=(.*)", nexus, re.MULTILINE | re.IGNORECASE):
        above, last = [], ""
        for token in reversed(re.findall(rf"[()]|{_GLOTTOCODE}", tree)):
            if token == ")":
                above.append(last)
            elif token == "(":
                del above[-1:]
            else:
                last = token
                if above:
                    parents[token] = above[-1]
    return parents


def _languoid(row: Row, rows: dict[str, Row], parents: dict[str, str]) -> Language:
    ancestors, key = [], row["id"]
    while (key := parents.get(key, "")) in rows and key not in ancestors:
        ancestors.append(key)
    located = row["latitude"] and row["longitude"]
    return Language(
        id=row["id"],
        name=row["name"],
        glottocode=row["id"],
        iso=row.get("iso639p3code") or None,
        lineage=tuple(rows[key]["name"] for key in reversed(ancestors)),
        isolate=not ancestors and row.get("level") == "language",
        macroarea=None if ";" in row.get("macroarea", "") else row.get("macroarea") or None,
        lat=float(row["latitude"]) if located else None,
        lon=float(row["longitude"]) if located else None,
    )
