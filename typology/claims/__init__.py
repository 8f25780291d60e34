"""Reads the claims in a rationale and tests each against the stored evidence, with no model.

Text becomes tagged words (`lexicon`, `tokens`, `paraphrase`), words become clauses that each have one subject
(`clauses`, `linking`), a clause fills the slots of a statement (`statements`), and the statement is tested against the
`facts` (`groups`, `individuals`, `checking`). Where our reading is unsure (`doubt`), a claim is left unchecked.
"""

from typology.claims.checking import check
from typology.claims.planting import Planted, plant
from typology.claims.results import VERDICTS, Check, Claim, Status

__all__ = ["VERDICTS", "Check", "Claim", "Planted", "Status", "check", "plant"]
