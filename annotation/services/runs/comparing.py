"""One judge's answer to one question beside people's, on one output or pair."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from annolect.questions import Question, Questionnaire
from annolect.questions.preference import Preference, winner_named
from annolect.questions.questionnaire import spelled
from annolect.questions.spans import Spans, marks_of

Answers = Mapping[str, Any]


@dataclass(frozen=True)
class Comparison:
    """Its methods take what `answer` gives, so a preference is the name of the better run, or "tie"."""

    questions: Questionnaire
    question: Question
    option: str = ""  # with one, all that matters of an answer is whether it is, or holds, that option

    def answer(self, answers: Answers, runs: Sequence[str]) -> Any:
        """None where there is none. `runs` names the outputs, in the order in which the rater met them."""
        answer = answers.get(self.question.key)
        if answer and isinstance(self.question, Preference):
            return winner_named(answer, *runs)
        return None if self.question.per == "step" and all(one is None for one in answer or ()) else answer

    def is_passed_over(self, answers: Answers) -> bool:
        """An optional follow-up list that was shown and left empty. The person found a fault, and did not say which."""
        question = self.question
        is_follow_up = question.optional and question.show_if and answers.get(question.key) == []
        return bool(is_follow_up) and self.questions.is_shown(question, answers)

    @property
    def can_find(self) -> bool:
        return bool(self.option) or self.question.fine_answer is not None

    def finds(self, answer: Any) -> bool:
        """Whether it gives the option or, without one, reports a fault. One step is enough."""
        return any(self._finds(one) for one in self._units(answer) if one is not None)

    def same(self, first: Any, second: Any) -> bool:
        """At every step that both answered. Marks are the same if both made none, or any two of them overlap."""
        pairs = zip(self._units(first), self._units(second), strict=False)
        return all(self._same(a, b) for a, b in pairs if a is not None and b is not None)

    def _units(self, answer: Any) -> Sequence[Any]:
        return answer if self.question.per == "step" else [answer]

    def _finds(self, one: Any) -> bool:
        if not self.option:
            return bool(self.question.finds_fault(one))
        return bool(self.question.ratings(one)[self.option]) if self.question.is_list else spelled(one) == self.option

    def _same(self, first: Any, second: Any) -> bool:
        if isinstance(self.question, Spans):
            ours, theirs = ([mark for mark in marks_of(one) if self._finds([mark.stored()])] for one in (first, second))
            return not (ours or theirs) or any(a.start < b.end and b.start < a.end for a in ours for b in theirs)
        return self._finds(first) == self._finds(second) if self.option else bool(first == second)

    def groups(self, people: Sequence[Any], judged: Any) -> set[str]:
        """Where these answers put an output, by the names in `outputs.SHOW`. "Most" is more than half."""
        found = {"several"} if len(people) > 1 else set()
        if any(not self.same(people[0], one) for one in people[1:]):
            found.add("split")
        if not people or judged is None:
            return found
        found.add("agree" if 2 * sum(self.same(judged, one) for one in people) > len(people) else "disagree")
        if self.can_find:
            flags = self.finds(judged)
            if 2 * sum(self.finds(one) == flags for one in people) > len(people):
                found.add("both" if flags else "neither")
            else:
                found.add("judge-only" if flags else "people-only")
        return found


def options_of(question: Question, run_names: Sequence[str]) -> list[str]:
    """What a comparison can be narrowed to. A question that takes each item's own options lists none."""
    if isinstance(question, Preference):
        return [*run_names, "tie"]
    if question.type == "yesno":
        return ["yes", "no"]
    return list(map(str, question.options)) or (["yes"] if isinstance(question, Spans) else [])
