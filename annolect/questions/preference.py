"""The better of two runs' outputs, or a tie.

It is stored as the side on which the winner stood. A review's own prediction is on the left, and its `other` on the
right.
"""

from typing import Any

from annolect.questions.base import Question, Ratings, Subject, option_named

LEFT, RIGHT, TIE = "left", "right", "tie"
_TO_A_JUDGE = {"A": LEFT, "B": RIGHT, TIE: TIE}


class Preference(Question):
    type, title = "preference", "The better of two outputs"
    stages, pers = ("review",), ("pair",)
    can_be_condition = False

    def choices(self, subject: Subject) -> list[tuple[Any, str]]:
        return [(LEFT, "A is better"), (TIE, "Tie"), (RIGHT, "B is better")]

    def ratings(self, answer: Any) -> Ratings:
        """The left output's score, where a tie counts half."""
        return {None: {LEFT: 1.0, TIE: 0.5, RIGHT: 0.0}[answer]}

    def json_schema(self, subject: Subject) -> dict[str, Any]:
        return {"type": "string", "enum": list(_TO_A_JUDGE)}

    def from_judge(self, value: Any, subject: Subject) -> str:
        return _TO_A_JUDGE[option_named(value, list(_TO_A_JUDGE))]


def side_named(cell: Any, run: str, other: str) -> str:
    """From a file's cell, which names the better run."""
    if TIE in (run, other):
        raise ValueError('a run that is named "tie" cannot be told from a tie. Rename it.')
    return {run: LEFT, other: RIGHT, TIE: TIE}[option_named(cell, [run, other, TIE])]


def winner_named(side: str, run: str, other: str) -> str:
    """A file's cell."""
    return {LEFT: run, RIGHT: other, TIE: TIE}[side]


def sides_swapped(side: str) -> str:
    return {LEFT: RIGHT, RIGHT: LEFT, TIE: TIE}[side]
