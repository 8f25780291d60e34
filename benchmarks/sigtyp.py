"""SIGTYP 2020: accuracy on the dev languages, and predictions for the blinded test file in the task's format.

Only the task's three files are read. WALS itself holds the test answers, so it is never opened.
"""

import argparse
import os
import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evaluation.statistics.intervals import clustered_share
from typology.imputers import METHODS, impute
from typology.kb import MISSING, Cells, Feature, KnowledgeBase, Language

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


def blind_like(kb: KnowledgeBase, dev: list[Row], test: list[Row], seed: int) -> Cells:
    """Cells to hide: each dev language loses the same share of its features as some test language has."""
    rng, shares = np.random.default_rng(seed), [len(blinded([row])) / len(row.values) for row in test]
    own = [kb.cells((row.fields[0], name) for name in row.values) for row in dev]
    return np.concatenate([rng.permutation(cells)[: round(rng.choice(shares) * len(cells))] for cells in own])


def score_dev(kb: KnowledgeBase, draws: list[Cells], methods: list[str]) -> None:
    asked = np.concatenate(draws)
    for method in methods:
        answers = np.concatenate([impute(kb, hidden, method=method).choice for hidden in draws])
        found = clustered_share(answers == kb.matrix[tuple(asked.T)], asked[:, 0])
        print(f"dev accuracy, {method:<11} {found.value:.3f} [{found.low:.3f}, {found.high:.3f}]  n={found.n:,}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data",
        type=Path,
        default=os.environ.get("ANNOLECT_TEST_DATA"),
        required="ANNOLECT_TEST_DATA" not in os.environ,
        help="holds sigtyp2020/",
    )
    parser.add_argument("--out", type=Path, default=Path("sigtyp2020-predictions.tsv"))
    parser.add_argument("--methods", nargs="*", choices=METHODS, default=["majority", "softimpute", "best"])
    parser.add_argument("--rounds", type=int, default=3, help="how many times the dev file is blinded")
    args = parser.parse_args()
    (_, train), (_, dev), (header, test) = (
        read(args.data / "sigtyp2020" / f"{name}.csv") for name in ("train", "dev", "test_blinded")
    )
    kb, pairs = knowledge_base(train + dev + test), blinded(test)
    score_dev(kb, [blind_like(kb, dev, test, seed) for seed in range(args.rounds)], args.methods)
    answers = {pair: one.value for pair, one in zip(pairs, impute(kb, kb.cells(pairs)), strict=True)}
    args.out.write_text("\n".join([header, *(filled(row, answers) for row in test), ""]), "utf-8", newline="\n")
    print(f"Wrote {len(answers):,} test predictions to {args.out}")


if __name__ == "__main__":
    main()
