"""Benchmarks whose rows, as published, need more than usual column names. ARC, BoolQ and their like need no more."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from string import ascii_uppercase

from annotation.tables.cells import text
from annotation.tables.layouts.base import Head, Layout, Values, members
from annotation.tables.layouts.counts import ANONYMOUS, anonymous_labels
from annotation.tables.rows import Row, TableError
from annotation.tables.schema.parsers import structure

NLI = {"e": "entailment", "n": "neutral", "c": "contradiction"}


class Benchmark(Layout):
    """Most are a mapping, and a word on what gold is."""

    title = "the benchmark's rows as published"
    mapping: dict[str, str] = {}
    gold_as = ""

    @classmethod
    def fits(cls, head: Head) -> bool:
        """A user who maps the text, options or gold is describing the columns themselves."""
        is_described = head.reading.mapping.keys() & {"prompt", "evidence", "options", "gold"}
        return head.has(*cls.needs) and not is_described and not head.fields.keys() & {"rater", "value"}

    def __init__(self, head: Head) -> None:
        super().__init__(head)
        self.map_by_default(**self.mapping)
        self.reading = replace(self.reading, gold_as=self.reading.gold_as or self.gold_as)

    def convert(self, row: Row) -> Iterable[Values]:
        return (row.values,)


class Mmlu(Benchmark):
    name, needs, gold_as = "mmlu", ("question", "subject", "choices", "answer"), "from-0"

    @classmethod
    def fits(cls, head: Head) -> bool:
        return super().fits(head) and len(head.all_columns) < 6 and head.distinct(head.column("answer")) <= set("0123")


class BareQuiz(Benchmark):
    name, title = "quiz", "no header: a question, its options and the right one's letter, as in MMLU's CSV files"

    @classmethod
    def fits(cls, head: Head) -> bool:
        is_bare = head.account.header_row == 0 and len(head.all_columns) > 3
        return (
            is_bare
            and super().fits(head)
            and all(re.fullmatch("[A-J]", cell) for cell in head.cells(head.all_columns[-1]))
            and " " in head.cells("column 1")[0]
        )

    def __init__(self, head: Head) -> None:
        super().__init__(head)
        if len(head.all_columns) < 4:
            raise TableError("A quiz has a column for the question, one for each option, and one for the answer.")
        question, *options, answer = head.all_columns
        self.map_by_default(prompt=question, options=",".join(options), gold=answer)


class HellaSwag(Benchmark):
    name, needs, gold_as = "hellaswag", ("ctx", "endings", "label"), "from-0"
    mapping = {"prompt": "ctx", "options": "endings", "gold": "label"}


class Piqa(Benchmark):
    name, needs, gold_as = "piqa", ("goal", "sol1", "sol2", "label"), "from-0"
    mapping = {"prompt": "goal", "options": "sol1,sol2", "gold": "label"}


class WinoGrande(Benchmark):
    name, needs, gold_as = "winogrande", ("sentence", "option1", "option2", "answer"), "from-1"

    @classmethod
    def fits(cls, head: Head) -> bool:
        has_gaps = all("_" in sentence for sentence in head.cells(head.column("sentence")))
        return super().fits(head) and has_gaps and head.distinct(head.column("answer")) <= set("12")


class Arc(Benchmark):
    """ARC, OpenBookQA and CommonsenseQA in their first form, with the options inside the question."""

    name, mapping = "arc", {"prompt": "question.stem", "options": "question.choices", "question": ""}

    @classmethod
    def fits(cls, head: Head) -> bool:
        return super().fits(head) and "stem" in members(head.rows[0].values.get("question"))


class Race(Benchmark):
    """The id names the article, which has several questions."""

    name, needs, mapping = "race", ("article", "options"), {"evidence": "article"}

    @classmethod
    def fits(cls, head: Head) -> bool:
        return super().fits(head) and (head.has("question") or head.has("questions", "answers"))

    def __init__(self, head: Head) -> None:
        super().__init__(head)
        self.asked: Counter[str] = Counter()
        self.key = head.fields.get("item")
        self.is_shared = (
            head.has("questions") or self.key == "example_id" or len(head.distinct(self.key or "")) < len(head.rows)
        )

    def convert(self, row: Row) -> Iterator[Values]:
        for values in self._questions(row.values):
            if self.is_shared and self.key and (article := text(values.get(self.key))):
                self.asked[article] += 1
                values = values | {self.key: f"{article}:{self.asked[article]}"}
            yield values

    def _questions(self, values: Values) -> list[Values]:
        if "questions" not in values:
            return [values]
        lists = [values.get(name) for name in ("questions", "options", "answers")]
        if not all(isinstance(one, list) and len(one) == len(lists[0] or ()) for one in lists):
            raise TableError("must be a list as long as those of the options and the answers.", column="questions")
        shared = {name: value for name, value in values.items() if name not in ("questions", "answers")}
        return [
            shared | dict(zip(("question", "options", "answer"), one, strict=True)) for one in zip(*lists, strict=True)
        ]


class TruthfulQa(Benchmark):
    """The task with one right answer."""

    name, needs = "truthfulqa", ("question", "mc1_targets")

    def __init__(self, head: Head) -> None:
        super().__init__(head)
        self.roles = {"mc1_targets": "options"}
        head.account.notices.append(
            "TruthfulQA lists the right answer first, so the options were put in alphabetical order."
        )

    def convert(self, row: Row) -> Iterator[Values]:
        targets = members(structure(row.values.get("mc1_targets")))
        if isinstance(targets.get("choices"), list) and isinstance(targets.get("labels"), list):
            targets = dict(zip(map(text, targets["choices"]), targets["labels"], strict=False))
        if len(right := [option for option, is_right in targets.items() if text(is_right) == "1"]) != 1:
            raise TableError("must mark one of its choices as right.", column="mc1_targets")
        rest = {name: value for name, value in row.values.items() if name != "mc1_targets"}
        lettered = sorted(zip(ascii_uppercase, targets, strict=False), key=lambda pair: pair[1].casefold())
        yield rest | {"options": dict(lettered), "gold": right[0]}


class ChaosNli(Benchmark):
    """Gold is the majority of its hundred raters. Their counts become labels only where labels are asked for."""

    name, needs = "chaosnli", ("label_counter", "majority_label", "example")

    def __init__(self, head: Head) -> None:
        super().__init__(head)
        self.roles = {"example": "prompt", "majority_label": "gold"}
        head.account.is_anonymous = self.reading.table == "labels"
        if head.account.is_anonymous:
            self.roles["label_counter"] = "counts"
            head.account.notices.append(ANONYMOUS)

    def convert(self, row: Row) -> Iterator[Values]:
        example = {name: text(value) for name, value in members(structure(row.values.get("example"))).items()}
        if "hyp1" in example:  # the abductive task: which middle fits the story's start and end
            meanings, shown = (
                {"1": example["hyp1"], "2": example.get("hyp2", "")},
                {"beginning": "obs1", "ending": "obs2"},
            )
        else:
            meanings, shown = NLI, {"premise": "premise", "hypothesis": "hypothesis"}
        majority = text(row.values.get("majority_label"))
        item = {name: value for name, value in row.values.items() if name not in self.roles}
        item["prompt"] = "\n\n".join(f"{title}: {example[name]}" for title, name in shown.items() if example.get(name))
        item |= {"options": list(meanings.values()), "gold": meanings.get(majority, majority)}
        if self.head.account.is_anonymous:
            counts = members(structure(row.values.get("label_counter")))
            item["labels"] = anonymous_labels(
                {meanings.get(label, label): n for label, n in counts.items()}, row.number
            )
        yield item


BENCHMARKS: list[type[Layout]] = [Mmlu, BareQuiz, HellaSwag, Piqa, WinoGrande, Arc, Race, TruthfulQa, ChaosNli]
