"""The paragraphs of Methods about the task: the instructions, the questions as asked, and the checks on the work."""

from collections import Counter

from annolect.questions import Question, Questionnaire
from annolect.questions.questionnaire import spelled
from annolect.text import joined, plural
from annotation.models import Kind, Study
from annotation.services.reports.methods.tally import Tally
from annotation.services.work.practice import tests_marked
from evaluation.model import Paragraph

MOST_OPTIONS = 30
_ASKED_OF = {"output": "", "step": "for each step", "pair": "for a pair of outputs"}


def instructions(study: Study, tally: Tally) -> Paragraph:
    sentences = []
    if not tally.is_all_loaded:
        aids = [f"written guidelines of {plural(len(study.guidelines.split()), 'word')}"] if study.guidelines else []
        aids += [plural(sheets, "aid sheet")] if (sheets := study.aid_sheets.count()) else []
        sentences.append(
            f"In annolect, people have {joined(aids)} at hand while they work. The replication package has the "
            "present version."
            if aids
            else "In annolect, people get no guidelines beyond the questions."
        )
    if tally.loaded:
        sentences.append("annolect has no record of the instructions and conditions behind the loaded answers.")
    is_unexplained = tally.loaded and not study.methods_notes
    return Paragraph("Instructions", sentences, ["how the loaded answers were collected"] if is_unexplained else [])


def questions(study: Study, tally: Tally) -> Paragraph:
    asked = study.questionnaire
    sentences = [
        f"A {stage} answers: {'; '.join(_question(one, asked) for one in stage_questions)}."
        for stage, stage_questions in (("label", asked.label), ("review", asked.review))
        if stage_questions
    ]
    if tally.loaded:
        sentences.append("Loaded answers are filed under these questions, and may have been asked for in other words.")
    return Paragraph("Questions", sentences)


def _name(question: Question) -> str:
    return f"“{question.text}”" if question.text else "the item's own question" if question.asks_item else question.key


def _question(question: Question, asked: Questionnaire) -> str:
    conditions = [
        f"only if {_name(asked.by_key[key])} is answered {' or '.join(map(spelled, wanted))}"
        for key, wanted in question.show_if.items()
    ]
    asked_of = "" if len(question.pers) == 1 else _ASKED_OF[question.per]
    details = [_answer(question), asked_of, *conditions, "optional" if question.optional else ""]
    return f"{_name(question)} ({'; '.join(filter(None, details))})"


def _answer(question: Question) -> str:
    if question.asks_item:
        return "one of the item's options"
    options = joined(list(map(str, question.options)), MOST_OPTIONS)
    ends = f", from “{question.captions[0]}” to “{question.captions[-1]}”" if question.captions else ""
    return question.title.lower() + (f": {options}{ends}" if options else "")


def checks(study: Study, tally: Tally) -> Paragraph:
    marks = Counter((kind, right) for _, kind, right in tests_marked(study))
    sentences = []
    for kind, name in ((Kind.PRACTICE, "practice items"), (Kind.CHECK, "attention checks")):
        if total := marks[kind, True] + marks[kind, False]:
            sentences.append(f"Answers to {name} were right in {marks[kind, True]:,} of {total:,} cases.")
    if failed := study.members.filter(passed=False).count():
        who = plural(failed, "person was", "people were")
        sentences.append(f"{who} under the pass mark for practice, and could not go on.")
    if study.pass_mark and not tally.is_all_loaded and study.batches.filter(kind=Kind.PRACTICE).exists():
        sentences.append(f"The pass mark is {study.pass_mark:.0%}.")
    if trials := sum(answers.catch_trials for answers in (*tally.here.values(), *tally.loaded.values())):
        sentences.append(
            f"{plural(trials, 'review was a catch trial', 'reviews were catch trials')}, with one false statement "
            "planted in the rationale."
        )
    has_tests = study.batches.exclude(kind=Kind.REGULAR).exists()
    if has_tests:
        sentences.append("Practice items and attention checks are left out.")
    if tally.here and not sentences:
        sentences.append("The work in annolect had no practice items, attention checks or catch trials.")
    return Paragraph("Checks", sentences)
