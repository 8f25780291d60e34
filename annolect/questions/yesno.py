"""Yes or no, stored as true or false."""

from typing import Any

from annolect.questions.base import Question, Ratings, Subject
from annolect.text import quoted

_SPELLINGS = dict.fromkeys(["yes", "y", "true", "1", "1.0"], True) | dict.fromkeys(
    ["no", "n", "false", "0", "0.0"], False
)


class YesNo(Question):
    type, title, cell_type = "yesno", "Yes or no", bool
    settings = ("fine",)

    @property
    def fine_answer(self) -> bool:
        return bool(self.fine)  # "yes" reports a fault unless the definition says otherwise

    def choices(self, subject: Subject) -> list[tuple[Any, str]]:
        return [(False, "No"), (True, "Yes")]

    def clean(self, value: Any, subject: Subject) -> bool:
        if (answer := _SPELLINGS.get(str(value).strip().lower())) is None:
            raise ValueError(f"{quoted(value)} is neither yes nor no.")
        return answer

    def ratings(self, answer: Any) -> Ratings:
        return {"yes": float(answer)}

    @property
    def score_range(self) -> tuple[float, float]:
        return 0, 1

    def of_score(self, score: float) -> bool:
        return score >= 0.5

    def json_schema(self, subject: Subject) -> dict[str, Any]:
        return {"type": "string", "enum": ["yes", "no"]}
