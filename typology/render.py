"""An evidence record as prompt text. Terse, as every byte is paid for on every call."""

from collections import Counter
from collections.abc import Iterable, Iterator

from typology.record import (
    NEIGHBOUR_BLOCKS,
    YES_NO,
    Anchor,
    Evidence,
    Neighbour,
    NeighbourBlock,
    TargetFeature,
    TargetLanguage,
    leaning,
    nearest_first,
    neighbour_anchors,
)


def evidence_text(evidence: Evidence) -> str:
    """The facts of whatever blocks the record has. Anchors are called A1, A2... in their stored order."""
    lines = []
    if language := evidence.get("language"):
        lines.append(_language(language))
    if feature := evidence.get("feature"):
        lines.append(_feature(feature))
    if "anchors" in evidence:
        lines += _anchors(evidence)
    for block in NEIGHBOUR_BLOCKS:
        if block in evidence:
            lines += _neighbours(evidence, block)
    return "\n".join(lines)


def _join(separator: str, parts: Iterable[object]) -> str:
    return separator.join(str(part) for part in parts if part)


def _value(value: str | None) -> str:
    """Names are quoted, or "2 have 3 cases" could not be read."""
    return "missing" if value is None else value if value in YES_NO else f'"{value}"'


def _language(language: TargetLanguage) -> str:
    codes = _join(", ", [language.get("glottocode"), language.get("iso") and f"ISO {language['iso']}"])
    name = _join(" ", [language.get("name") or language.get("id"), codes and f"({codes})"])
    lineage = _join(" > ", language.get("lineage") or ())
    family = f"family {lineage}" if lineage else language.get("isolate") and "isolate"
    lat, lon = language.get("lat"), language.get("lon")
    place = f"lat {lat:.0f} lon {lon:.0f}" if lat is not None and lon is not None else None
    return f"Language: {_join('; ', [name, family, language.get('macroarea'), place])}"


def _feature(feature: TargetFeature) -> str:
    legend = ", ".join(f"{value}={name}" for value, name in feature.get("values", {}).items())
    return _join(" ", ["Target feature:", feature.get("name") or feature.get("id"), legend and f"({legend})"])


def _anchors(evidence: Evidence) -> Iterator[str]:
    anchors = evidence["anchors"]
    if anchors:
        yield "Anchors (correlated feature = this language's value: target values of languages that share it)"
        yield from (_anchor(number, anchor) for number, anchor in enumerate(anchors, 1))
        yield f"Anchors leaning: {_tally(evidence, map(leaning, anchors), 'tied')}"
    if note := evidence.get("notes", {}).get("anchors") or (not anchors and "none"):
        yield f"Anchors: {note}"


def _anchor(number: int, anchor: Anchor) -> str:
    counts = sorted(anchor.get("counts", {}).items(), key=lambda pair: -pair[1])
    split = ", ".join(f"{count} have {_value(value)}" for value, count in counts if count or len(counts) == 2)
    measure = "phi" if {anchor.get("value"), *dict(counts)} <= YES_NO.keys() else "V"
    strength = f" ({measure} {anchor['strength']:.2f})" if "strength" in anchor else ""
    name = anchor.get("name") or anchor.get("feature")
    return f"A{number} {name}{strength} = {_value(anchor.get('value'))}: {split or 'no languages'}"


def _neighbours(evidence: Evidence, block: NeighbourBlock) -> Iterator[str]:
    neighbours, title = evidence[block], f"{block.capitalize()} neighbours"
    note = evidence.get("notes", {}).get(block)
    if not neighbours:
        yield f"{title}: {note or 'none'}"
        return
    labels = {anchor.get("feature"): f"A{number}" for number, anchor in enumerate(evidence.get("anchors", ()), 1)}
    yield f"{title}, nearest first (#rank name: target value)"
    for neighbour in nearest_first(neighbours):
        anchors = [f"{labels.get(key, key)}={value}" for key, value in neighbour_anchors(evidence, neighbour).items()]
        yield _join("; ", [f"{_placed(neighbour, block)}: {_value(neighbour['value'])}", " ".join(anchors)])
    nearest = [_nearest(one, neighbours, block) for one in evidence.get("nearest", {}).get(block, ())]
    tally = _tally(evidence, (neighbour["value"] for neighbour in neighbours), "missing")
    yield _join(". ", [f"Tally: {tally}", *nearest, note])


def _placed(neighbour: Neighbour, block: NeighbourBlock) -> str:
    distance = neighbour.get("distance")
    unit = "km" if block == "area" else "step" if distance == 1 else "steps"
    where = _join(" via ", [distance is not None and f"{distance:g} {unit}", neighbour.get("shared")])
    return _join(" ", ["rank" in neighbour and f"#{neighbour['rank']}", neighbour["name"], where and f"({where})"])


def _nearest(neighbour: Neighbour, shown: list[Neighbour], block: NeighbourBlock) -> str:
    listed = "rank" in neighbour and any(one.get("rank") == neighbour["rank"] for one in shown)
    return f"Nearest with {_value(neighbour['value'])}: {neighbour['name'] if listed else _placed(neighbour, block)}"


def _tally(evidence: Evidence, values: Iterable[str | None], nothing: str) -> str:
    names = evidence.get("feature", {}).get("values", {})
    counts = Counter(values)
    none = counts.pop(None, 0)
    # Named values are few, so each is listed even at zero.
    parts = [f"{counts.pop(value, 0)} {name.lower()}" for value, name in reversed(names.items())]
    parts += [f"{count} for {_value(value)}" for value, count in counts.most_common()]
    return _join(", ", [*parts, none and f"{none} {nothing}"])
