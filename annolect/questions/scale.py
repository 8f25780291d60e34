"""One of several ordered options: numbers, or words that count as 1, 2, 3 and so on."""

from typing import Any

from annolect.questions.base import Question, Ratings, Subject


class Scale(Question):
    type, title = "scale", "A point on a scale"
    settings = ("options", "hints", "captions", "fine")
    fewest_options = 2

    @property
    def is_numeric(self) -> bool:
        return not any(isinstance(option, str) for option in self.options)

    @property
    def cell_type(self) -> Any:
        return str if not self.is_numeric else int if all(isinstance(one, int) for one in self.options) else float

    def choices(self, subject: Subject) -> list[tuple[Any, str]]:
        return [(option, str(option)[:1].upper() + str(option)[1:]) for option in self.options]

    def ratings(self, answer: Any) -> Ratings:
        return {None: float(answer if self.is_numeric else self.options.index(answer) + 1)}

    @property
    def score_range(self) -> tuple[float, float] | None:
        return (min(map(float, self.options)), max(map(float, self.options))) if self.is_numeric else None

    def of_score(self, score: float) -> Any:
        """The nearest option, or the higher of two."""
        return min(self.options, key=lambda option: (abs(float(option) - score), -float(option)))
