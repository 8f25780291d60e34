"""One question's alt-tests that have no verdict yet, and how many more answers each would take."""

from dataclasses import dataclass

from evaluation.exported import tidied
from evaluation.frames import Frames
from evaluation.options import Options
from evaluation.report.answers.stages import Stages
from evaluation.report.sections.reviews.judge_tables import alt_tests
from evaluation.report.study import Study
from evaluation.statistics.alt_test import AltTest, Verdict, alt_test
from evaluation.statistics.sampling.planning import labels_to_settle


@dataclass(frozen=True)
class OpenTest:
    machine: str
    run: str | None
    more: int | None


def open_tests(frames: Frames, key: str) -> list[OpenTest]:
    """With the report's default options. There are none until two people have answered about the same thing."""
    question = frames.questionnaire.by_key[key]
    answers, about = (frames.labels, ["item"]) if question.stage == "label" else (frames.reviews, ["item", "run"])
    machines = frames.predictions if question.stage == "label" else frames.judgements
    if machines.empty or not answers.duplicated(about).any():
        return []
    study = Study(tidied(frames))
    tests: list[tuple[str, str | None, AltTest]] = []
    if question.stage == "review":
        for run, by_judge in alt_tests(Stages(study).asked(question).at_random, Options.epsilon).items():
            tests += [(name, None if run is None else study.runs[run].key, test) for name, test in by_judge.items()]
    elif question.asks_item:
        answering = [run for run in study.runs if (run.answer >= 0).any()]
        tests = [(run.key, None, alt_test(study.labels, run.answer, epsilon=Options.epsilon)) for run in answering]
    return [
        OpenTest(name, run, labels_to_settle(test)) for name, run, test in tests if test.verdict is Verdict.UNDECIDED
    ]
