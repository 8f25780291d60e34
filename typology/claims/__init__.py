"""Reads the claims in a rationale and tests each against the stored evidence, with no model.

The steps, with the modules that take them:
1. Text becomes tagged words (`lexicon`, `tokens`, `paraphrase`).
2. Words become clauses that each have one subject (`clauses`, `linking`).
3. A clause fills the slots of a statement (`statements`).
4. The statement is tested against the evidence (`lookup`, `groups`, `individuals`, `checking`).
5. A claim that seems false is left unchecked if it may have been misread (`doubt`).
"""

from typology.claims.checking import check
from typology.claims.planting import Planted, plant
from typology.claims.results import VERDICTS, Check, Claim, Status

__all__ = ["VERDICTS", "Check", "Claim", "Planted", "Status", "check", "plant"]
