"""A study with questions of every type exports, and loads back the same."""

import random

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from annolect.questions import Subject
from annolect.questions.steps import steps_of
from annotation.models import Item, Judgement, Label, Prediction, Review, Study
from annotation.services.data.exports import SHAPES
from annotation.tables import FORMATS
from tests.app.data.test_export_round_trip import AWKWARD, names, through_files

OPTIONS = ["NA", "a,b", "=1", "1.0", "[x]", "none"]
# `error`, `reason`, `status`, `gold`, `text` and `rationale` name fields or usual headers of other tables too.
REVIEW = [
    {"key": "error", "type": "yesno"},
    {"key": "gold", "type": "choice", "options": OPTIONS, "show_if": {"error": "yes"}},
    {"key": "q1", "type": "scale", "options": [0, 0.5, 1]},
    {"key": "q_1", "type": "scale", "options": [-1, 0, 1], "optional": True},
    {"key": "status", "type": "multi", "options": OPTIONS},
    {"key": "rationale", "type": "text", "optional": True},
    {"key": "text", "type": "spans", "options": OPTIONS[:2], "cites": True},
    {"key": "marks", "type": "spans", "show_if": {"error": "yes"}, "optional": True},
    {"key": "label", "type": "choice"},
    {"key": "wrong", "type": "yesno", "per": "step"},
    {"key": "faults", "type": "multi", "per": "step", "options": OPTIONS, "show_if": {"wrong": "yes"}},
    {"key": "better", "type": "preference"},
    {"key": "reason", "type": "text", "per": "pair", "optional": True},
]
LABEL = [{"key": "answer", "type": "choice"}, {"key": "prompt", "type": "text", "optional": True}]
OUTPUTS = [" Led by a space.\r\nThen a line.\n", "- a list\n- of two", "=1+1\r", "\t=x ", "'-ing", "' =x", "a_x000D_😀"]
texts = st.sampled_from([*AWKWARD, *OUTPUTS]) | st.text(
    st.characters(codec="utf-8", exclude_characters="\0"), max_size=9
)
OF_OUTPUTS = "prediction__item__key prediction__run__name other__run__name"
STORED = {
    (Item, "study"): "key kind prompt evidence options gold",
    (Label, "item__study"): "item__key member__pseudonym state answers",
    (Prediction, "item__study"): "item__key run__name run__display_name status value rationale steps expected error",
    (Review, "prediction__item__study"): f"{OF_OUTPUTS} member__pseudonym state answers",
    (Judgement, "judge__study"): f"{OF_OUTPUTS} judge__name judge__model status answers scores flipped reason error",
}


def some_answer(question, subject, rng, words):
    if question.optional and rng.random() < 0.4:
        return None
    if question.type == "text":
        return rng.choice(words)
    if question.type == "multi":
        return rng.sample(question.options, rng.randrange(3))
    if question.type == "spans":
        more = {"kind": rng.choice(question.options), "cites": rng.choice([[], ["0:0-3"]])} if question.options else {}
        return rng.choice([[], [{"start": 0, "end": len(subject.rationale), **more}]])
    return rng.choice(question.choices(subject))[0]


def some_answers(questions, stage, subject, rng, words):
    given = {
        one.key: [some_answer(one, subject, rng, words) for _ in range(subject.steps)]
        if one.per == "step"
        else some_answer(one, subject, rng, words)
        for one in questions.asked(stage, subject)
    }
    answers = questions.clean(stage, given, subject)
    if rng.random() < 0.3:  # these were added after the answer was given
        answers = {key: value for key, value in answers.items() if key not in ("status", "reason", "marks", "prompt")}
    return answers


def make_study(has_labels, words, rng):
    study = Study.objects.create(
        name=next(names), questions={"review": REVIEW} | ({"label": LABEL} if has_labels else {})
    )
    questions, people = study.questionnaire, [study.members.create(pseudonym=name) for name in ("ana", "=ben")]
    runs = [study.runs.create(name=name, display_name=name.upper()) for name in ("right", "other", "1.0")]
    judges = [study.judges.create(name="j", model="m"), study.judges.create(name="a, b")]

    def by_person(member, stage, subject):
        if rng.random() < 0.15:
            return {"member": member, "state": "skipped", "answers": questions.unanswered(stage, subject)}
        return {"member": member, "state": "done", "answers": some_answers(questions, stage, subject, rng, words)}

    for kind in ("regular", "regular", "practice"):
        options = rng.sample(OPTIONS, 3) if has_labels or rng.random() < 0.5 else []
        batch = study.batches.create(name=kind, kind=kind, state="open")
        about = {"batch": batch, "kind": kind, "shuffle": 0, "places": 1, "gold": options[0] if options else None}
        evidence = [{"type": "text", "text": "The source."}]
        item = study.items.create(key=next(names), prompt="Sum up.", evidence=evidence, options=options, **about)
        for member in people if has_labels else ():
            Label.objects.create(item=item, **by_person(member, "label", Subject(options)))
        outputs = []
        for run in runs:
            made = {"rationale": rng.choice(words), "steps": rng.choice([None, rng.sample(words, 2)])}
            if kind == "practice":
                made["expected"] = {"q1": 0.5, "error": None, "better": rng.choice(["left", "right", "tie"])}
            outputs.append(run.predictions.create(item=item, value=rng.choice(options or [None]), **made))
        for prediction, other in [*((one, None) for one in outputs), outputs[:2], outputs[:0:-1]]:
            steps = 0 if other else len(steps_of(prediction.rationale, prediction.steps))
            subject, about = Subject(options, prediction.rationale, steps, bool(other)), {"prediction": prediction}
            for member in people:
                Review.objects.create(other=other, **about, **by_person(member, "review", subject))
            for judge in judges:
                said = {"answers": some_answers(questions, "review", subject, rng, words), "reason": "Why, so."}
                said |= {"flipped": ["better"]} if other else {"scores": {"error": 0.25}}
                judge.judgements.create(
                    other=other, **about, **rng.choice([said, said, {"status": "cut", "error": "Long"}])
                )
    return study


def stored(study):
    return [
        sorted(model.objects.filter(**{path: study}).values_list(*fields.split()), key=lambda row: str(row[:4]))
        for (model, path), fields in STORED.items()
    ]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("format", FORMATS)
@settings(max_examples=3, phases=[Phase.generate], suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    words=st.lists(texts.filter(str.strip), min_size=1, max_size=6), seed=st.integers(0, 10**6), labels=st.booleans()
)
def test_the_same_study(db, format, shape, words, seed, labels):
    study = make_study(labels, words + OUTPUTS, random.Random(seed))
    for copied, own in zip(stored(through_files(study, format, shape)), stored(study), strict=True):
        assert copied == own
