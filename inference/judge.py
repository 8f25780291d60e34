"""What every judge is given and gives back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib import import_module
from types import ModuleType
from typing import Any

from annolect.evidence import Facts

CONTRADICTS = "contradicts"  # the key of the standard question
_CHECKER = "typology.judge"


@dataclass(frozen=True)
class Output:
    """What a reviewer is shown of a prediction."""

    rationale: str
    value: str | None = None
    confidence: str = ""
    steps: Sequence[str] | None = None


@dataclass(frozen=True)
class Case:
    """What one judgement is about. It has no place for gold, a run's name or anyone's answer."""

    facts: Facts
    output: Output
    other: Output | None = None  # of a pair, the one on the right


@dataclass(frozen=True)
class Finding:
    """What a judge makes of a case."""

    answers: dict[str, Any]  # by key, as people's are stored
    reason: str = ""
    details: dict[str, Any] = field(default_factory=dict)


def checker() -> ModuleType:
    """The judge that needs no model. It has `judge(case, questions)`, `finding` and `VERDICTS`."""
    return import_module(_CHECKER)
