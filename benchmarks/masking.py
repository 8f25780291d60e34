"""What masking changes: the F1 of a plain vote of the ten neighbours shown, under two ways of picking them.

The paper's selection breaks ties by similarity to the language. If that similarity is computed before the cell is
hidden, neighbours are picked for agreeing with the answer. That unsafe path exists in this file and nowhere else.
"""

import argparse

import numpy as np

from evaluation.statistics.ratings import Choices
from evaluation.statistics.scores import Scored, metrics_for
from typology.anchors import Anchors
from typology.kb import open_kb
from typology.knowledge_base import BINARY, MISSING, Cells, KnowledgeBase
from typology.neighbours import Choice, Neighbours, coverage
from typology.record import NEIGHBOUR_BLOCKS
from typology.sampling import draw


def vote(kb: KnowledgeBase, cells: Cells, compared: KnowledgeBase) -> np.ndarray:
    """Neighbours always come from the masked `kb`. Only the language's side of the similarity is read in `compared`."""
    anchors, neighbours, answers = Anchors(kb), Neighbours(kb, "coverage"), []
    for row, column in cells.tolist():
        features = [kb.feature_index[anchor["feature"]] for anchor in anchors.of(row, column)]
        if compared.matrix[row, column] != MISSING:
            features.append(column)
        ballots = []
        for block in NEIGHBOUR_BLOCKS:
            pool = neighbours.pool(block, row).rows
            target = kb.matrix[pool, column]
            choice = Choice(target, kb.matrix[np.ix_(pool, features)].T, compared.matrix[row, features], binary=True)
            ballots += target[coverage(choice)].tolist()
        answers.append(ballots.count(1) >= ballots.count(0))
    return np.array(answers, int)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    whole = open_kb()
    cells = draw(whole, 100, parser.parse_args().seed).cells
    masked, choices = whole.hide(cells), Choices.shared(BINARY, len(cells))
    for name, compared in (("selection may see the hidden cell", whole), ("cells removed first", masked)):
        scored = Scored.of(choices, whole.matrix[tuple(cells.T)].astype(int), vote(masked, cells, compared))
        f1 = scored.score(metrics_for(choices)["f1"])
        print(f"{name:<34} F1 of 1 {f1.value:.3f} [{f1.low:.3f}, {f1.high:.3f}]  n={f1.n:,}")


if __name__ == "__main__":
    main()
