"""A judge from a file of cases to a file of judgements, for machines that cannot reach the study's database.

The file of cases is JSON lines. The first holds the rubric. Each other holds a case, and the facts of its item unless
they are those of the line before.
"""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from annolect.errors import UserError
from annolect.evidence import facts_of_line
from annolect.files import whole_file
from annolect.questions.preference import winner_named
from inference.calls import Asked, Result
from inference.files import FileStore
from inference.judge import Case, Output
from inference.judging.orders import Judged, call_keys, case_key, judgements_from, query_for
from inference.judging.rubric import Rubric
from inference.judging.wording import TEMPLATES
from inference.settings import Settings


class Names(NamedTuple):
    """What the study calls a case. The model is never sent them."""

    item: str
    run: str
    other: str | None


def cases_write(path: Path, rubric: Rubric, cases: Iterable[tuple[Names, Case]]) -> int:
    """Gives their number."""
    count, before = 0, None
    with whole_file(path) as file:
        file.write(orjson.dumps({"rubric": asdict(rubric)}, option=orjson.OPT_APPEND_NEWLINE))
        for names, case in cases:
            line = {**names._asdict(), "outputs": [one for one in (case.output, case.other) if one]}
            if (facts := case.facts.as_line()) != before:
                line["facts"] = before = facts
            file.write(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE))
            count += 1
    return count


def _refusal(path: Path, number: int) -> UserError:
    return UserError(f"Line {number} of {path} is not as `annolect verify STUDY --cases FILE` writes it.")


def rubric_read(path: Path) -> Rubric:
    with path.open("rb") as file:
        try:
            rubric = Rubric(**orjson.loads(file.readline())["rubric"])
            return Rubric.of(rubric.questionnaire, rubric.guidelines, rubric.instructions)
        except (ValueError, LookupError, TypeError, AttributeError):
            raise _refusal(path, 1) from None


def cases_read(path: Path) -> Iterator[tuple[Names, Case]]:
    facts = None
    with path.open("rb") as file:
        for number, text in enumerate(islice(file, 1, None), 2):
            try:
                line = orjson.loads(text)
                facts = facts_of_line(line["facts"]) if "facts" in line or not facts else facts
                names = Names(*(line[name] for name in Names._fields))
                case = Case(facts, *(Output(**output) for output in line["outputs"]))
            except (ValueError, LookupError, TypeError, AttributeError):
                raise _refusal(path, number) from None
            yield names, case


class JudgeFileStore(FileStore):
    """Its lines are those that `load --judge` takes. A pair of which one order was answered at a stop is asked anew."""

    noun, unit = "judgement", "call"
    identity = Names._fields

    def __init__(self, cases: Path, path: Path, name: str, settings: Settings, rubric: Rubric, **options: Any) -> None:
        self.cases, self.rubric = cases, rubric
        self._names: dict[str, Names] = {}  # by the key of a case
        self._halves: dict[str, Judged] = {}
        super().__init__(lambda: (), path, name, settings, **options)
        if self._record.setdefault("rubric", asdict(rubric)) != asdict(rubric):
            raise UserError(f"{path} was begun with other instructions, guidelines or questions. Choose another --out.")
        self._record["templates"] = TEMPLATES

    def remaining(self) -> Iterator[tuple[Any, Asked]]:
        index, count = self.shard
        for number, (names, case) in islice(enumerate(cases_read(self.cases)), index, None, count):
            if names not in self._answered:
                self._names[str(number)] = names
                for key in call_keys(str(number), bool(case.other), self.rubric, self._halves):
                    yield key, query_for(key, case, self.rubric)

    def _check_not_empty(self) -> None:
        if not any(cases_read(self.cases)):
            raise UserError(f"{self.cases} has no cases.")

    def _lines_for(self, keys: set[str]) -> int:
        return len(set(map(case_key, keys)))

    def _rows(self, results: list[Result]) -> list[dict[str, Any]]:
        return [self._row(self._names[key], one) for key, one in judgements_from(results, self._halves, self.rubric)]

    def _row(self, names: Names, judged: Judged) -> dict[str, Any]:
        answers = judged.pop("answers")
        for key in self.rubric.preferences:
            if names.other and answers.get(key):
                answers[key] = winner_named(answers[key], names.run, names.other)
        keys = self.rubric.questionnaire.by_key  # a question keeps its column, as in an export
        judged = {f"judge_{name}" if name in keys else name: value for name, value in judged.items()}
        return {**names._asdict(), **answers, **judged, "judge_model": self.settings.model}
