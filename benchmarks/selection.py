"""Which way of choosing neighbours gives the better votes, on a validation draw of 2,400 URIEL+ cells."""

import numpy as np
from scipy.stats import binomtest
from sklearn.metrics import f1_score

from evaluation.statistics.intervals import share
from inference.prompts import prompt_text
from typology.items import build_items
from typology.kb import open_kb
from typology.record import SELECTIONS, votes
from typology.sampling import draw
from typology.vote_baseline import predict

VALIDATION_SEED = 1


def cast(item: dict) -> dict[str, str | None]:
    everything = predict(item["evidence"], item["options"])
    return votes(item["evidence"], item["options"]) | {"all": everything[0] if everything else None}


def main() -> None:
    kb = open_kb()
    cells = draw(kb, 200, VALIDATION_SEED).cells
    gold, right = np.array(kb.values(cells)), []
    print("| Selection | Vote | Items with a vote | Accuracy (95% interval) | F1 of class 1 |\n|---|---|---|---|---|")
    for selection in SELECTIONS:
        items = list(build_items(kb, cells, selection=selection))
        ballots = [cast(item) for item in items]
        for block in ballots[0]:
            said = np.array([ballot[block] or "" for ballot in ballots])
            voted = said != ""
            accuracy, f1 = share((said == gold)[voted]), f1_score(gold[voted], said[voted], pos_label="1")
            interval = f"{accuracy.value:.3f} ({accuracy.low:.3f}-{accuracy.high:.3f})"
            print(f"| {selection} | {block} | {accuracy.n:,} | {interval} | {f1:.3f} |")
        right.append(np.array([ballot["neighbours"] for ballot in ballots]) == gold)
        if selection == SELECTIONS[0]:
            sizes = [len(prompt_text(item).encode()) for item in items]
    first, second = int((right[0] & ~right[1]).sum()), int((right[1] & ~right[0]).sum())
    print(f"\nNeighbours' vote right only with {SELECTIONS[0]}: {first}; only with {SELECTIONS[1]}: {second}.")
    print(f"Exact McNemar test: p = {binomtest(first, first + second).pvalue:.2g}")
    print(f"Whole prompt, bytes: mean {np.mean(sizes):.0f}, 95th percentile {np.percentile(sizes, 95):.0f}")


if __name__ == "__main__":
    main()
