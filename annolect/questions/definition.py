"""From a definition, as JSON or TOML gives it, to a questionnaire. A bad one is refused with its place and cause."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

from annolect.errors import UserError
from annolect.questions.base import Option, Question, Stage, Subject, option_named
from annolect.questions.questionnaire import Questionnaire
from annolect.questions.steps import SPLITS
from annolect.questions.types import TYPES
from annolect.text import listed, quoted

STAGES: tuple[Stage, ...] = ("label", "review")
MOST_QUESTIONS, MOST_OPTIONS = 30, 30  # at one stage, and of one question
LONGEST_OPTION, LONGEST_TEXT = 100, 2000
COMMON_SETTINGS = ("key", "type", "text", "help", "per", "optional", "show_if")
# The other columns of the labels and reviews tables, and the other fields of an answer's form.
RESERVED_KEYS = frozenset(
    "item id run other rater judge value answers asked comment skip skipped seconds saved round blind labelled "  # noqa: SIM905
    "by_suspicion excluded exclusion_reason item_kind adjudicated catch_trial planted saw_verdict real_name "
    "judge_kind prolific_pid member position state version questions_version csrfmiddlewaretoken".split()
)


class DefinitionError(UserError):
    """`index` counts a stage's questions from 0. `line` is that of the TOML text, where there is one."""

    def __init__(self, cause: str, stage: str = "", index: int | None = None, setting: str = "", line: int = 0) -> None:
        self.cause, self.stage, self.index, self.setting, self.line = cause, stage, index, setting, line
        place = [f"line {line}"] if line else []
        if index is not None:
            place.append(f"{stage} question {index + 1}")
        text = ", ".join(place)
        super().__init__(f"{text[:1].upper()}{text[1:]}: {cause}" if text else cause)


class _SettingError(ValueError):
    def __init__(self, setting: str, cause: str) -> None:
        super().__init__(f"`{setting}` {cause}")
        self.setting = setting


def questionnaire_from(definition: Any) -> Questionnaire:
    if not isinstance(definition, Mapping):
        raise DefinitionError("The questions are an object with the lists `label` and `review`.")
    for name in definition:
        if name not in (*STAGES, "steps"):
            raise DefinitionError(
                f"{quoted(name)} is no stage. Start each question with [[label]] or [[review]].", setting=name
            )
    if (split := definition.get("steps", "")) not in ("", *SPLITS):
        raise DefinitionError(f"`steps` is one of {listed(SPLITS)}.", setting="steps")
    earlier: dict[str, Question] = {}
    label, review = (_stage(stage, definition.get(stage, []), earlier) for stage in STAGES)
    if not earlier:
        raise DefinitionError("There are no questions. Start each with [[label]] or [[review]].")
    return Questionnaire(label, review, split, {name: value for name, value in definition.items() if value})


def _stage(stage: Stage, entries: Any, earlier: dict[str, Question]) -> tuple[Question, ...]:
    if not isinstance(entries, list) or not all(isinstance(entry, Mapping) for entry in entries):
        raise DefinitionError(f"`{stage}` is a list of questions. Start each with [[{stage}]].", setting=stage)
    if len(entries) > MOST_QUESTIONS:
        raise DefinitionError(f"A stage has at most {MOST_QUESTIONS} questions.", stage, MOST_QUESTIONS)
    for index, entry in enumerate(entries):
        try:
            question = _question(stage, entry, earlier)
        except _SettingError as error:
            raise DefinitionError(str(error), stage, index, error.setting) from None
        earlier[question.key] = question
    return tuple(question for question in earlier.values() if question.stage == stage)


def _question(stage: Stage, entry: Mapping[str, Any], earlier: Mapping[str, Question]) -> Question:
    def setting(name: str, read: Callable[[Any], Any], default: Any = None) -> Any:
        try:
            return read(entry[name]) if name in entry else default
        except ValueError as error:
            raise _SettingError(name, str(error)) from None

    for name in ("key", "type"):
        if name not in entry:
            raise _SettingError(name, "is missing.")
    kind = setting("type", lambda value: _type(value, stage))
    _refuse_unknown(entry, kind)
    options = setting("options", lambda value: _options(value, kind), ())
    if len(options) < kind.fewest_options:
        raise _SettingError("options", f"must list at least {kind.fewest_options} for a {kind.type} question.")
    show_if = setting("show_if", lambda value: _show_if(value, stage, earlier), {})
    follows_pair = any(earlier[key].per == "pair" for key in show_if)
    question: Question = kind(
        key=setting("key", lambda value: _key(value, earlier)),
        stage=stage,
        text=setting("text", _text, ""),
        help=setting("help", _text, ""),
        per=setting("per", lambda value: _per(value, kind, stage), "pair" if follows_pair else kind.pers[0]),
        optional=setting("optional", _switch, False),
        show_if=show_if,
        options=options,
        hints=setting("hints", lambda value: _hints(value, options), {}),
        captions=setting("captions", _captions, ()),
        harmless=setting("harmless", lambda value: _some_options(value, options), ()),
        cites=setting("cites", _switch, False),
    )
    _check_whole(question, earlier)
    return replace(question, fine=setting("fine", lambda value: question.clean(value, Subject())))


def _refuse_unknown(entry: Mapping[str, Any], kind: type[Question]) -> None:
    known = (*COMMON_SETTINGS, *kind.settings)
    for name in entry:
        if name not in known:
            close = get_close_matches(name[:40], known, n=1)
            hint = f"Did you mean `{close[0]}`?" if close else f"It has: {', '.join(known)}."
            raise _SettingError(name[:40], f"is no setting of a {kind.type} question. {hint}")


def _check_whole(question: Question, earlier: Mapping[str, Question]) -> None:
    if question.per not in question.pers or any(
        (earlier[key].per == "pair") != (question.per == "pair") for key in question.show_if
    ):
        raise _SettingError("show_if", "cannot join a question about a pair with one about a single output.")
    if not question.asks_item:
        return
    if question.per == "step":
        raise _SettingError("options", "are needed for a choice that is asked of each step.")
    if question.stage == "label" and (question.optional or question.show_if):
        raise _SettingError("optional" if question.optional else "show_if", "cannot be set on the item's own question.")
    if any(other.asks_item and other.stage == question.stage for other in earlier.values()):
        raise _SettingError("options", "are needed: only one choice of a stage can take the item's own.")


def _type(value: Any, stage: Stage) -> type[Question]:
    if not isinstance(value, str) or value not in TYPES:
        raise ValueError(f"is one of {', '.join(TYPES)}, not {quoted(value)}.")
    if stage not in TYPES[value].stages:
        raise ValueError(f"{value} is about a model's output, so it can be asked only at the review stage.")
    return TYPES[value]


def _key(value: Any, earlier: Mapping[str, Question]) -> str:
    if not isinstance(value, str) or not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", value):
        raise ValueError(f"is a small letter and up to 39 more small letters, digits and _, not {quoted(value)}.")
    if value in RESERVED_KEYS:
        raise ValueError(f"cannot be {quoted(value)}, which names another column of the exports or field of the API.")
    if value in earlier:
        raise ValueError(f"{quoted(value)} is used twice. Each question of either stage needs its own.")
    return value


def _text(value: Any, longest: int = LONGEST_TEXT) -> str:
    if not isinstance(value, str) or len(value) > longest or re.search(r"[\0\ud800-\udfff]", value):
        raise ValueError(f"must be plain text of at most {longest:,} characters, not {quoted(value)}.")
    return value.strip()


def _switch(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError(f"is true or false, without quotation marks, not {quoted(value)}.")
    return value


def _per(value: Any, kind: type[Question], stage: Stage) -> str:
    if stage == "label":
        raise ValueError("is for review questions. A label is about the whole item.")
    if value not in kind.pers:
        raise ValueError(f"of a {kind.type} question can be {listed(kind.pers)}, not {quoted(value)}.")
    return value


def _options(value: Any, kind: type[Question]) -> tuple[Option, ...]:
    if not isinstance(value, list) or len(value) > MOST_OPTIONS:
        raise ValueError(f'must be a list of at most {MOST_OPTIONS}, such as ["a", "b"].')
    numeric = [type(one) in (int, float) and math.isfinite(one) and abs(one) < 1e9 for one in value]
    if kind.type == "scale" and all(numeric):
        options = tuple(int(one) if one == int(one) else one for one in value)
        if list(options) not in (sorted(options), sorted(options, reverse=True)):
            raise ValueError("of a scale must be in order.")
    else:
        options = tuple(
            _text(str(one) if number else one, LONGEST_OPTION) for one, number in zip(value, numeric, strict=True)
        )
    if len(options) == 1 and kind.type == "choice":
        raise ValueError("must list at least 2, or be left out to take each item's own.")
    if any(option == "" or "\n" in str(option) or "\r" in str(option) for option in options):
        raise ValueError("must each be one line of text.")
    if repeated := [option for option in options if options.count(option) > 1]:
        raise ValueError(f"list {quoted(repeated[0])} twice.")
    return options


def _some_options(value: Any, options: tuple[Option, ...]) -> tuple[Option, ...]:
    if not isinstance(value, list):
        raise ValueError("must be a list of the question's options.")
    return tuple(option_named(one, options) for one in value)


def _hints(value: Any, options: tuple[Option, ...]) -> dict[str, str]:
    if not isinstance(value, Mapping):
        raise ValueError('say what options mean, as in { Misleading = "True, but out of context" }.')
    return {str(option_named(option, options)): _text(hint) for option, hint in value.items()}


def _captions(value: Any) -> tuple[str, ...]:
    if not isinstance(value, list) or len(value) != 2:
        raise ValueError('name the two ends of the scale, as in ["poor", "excellent"].')
    return tuple(_text(caption, LONGEST_OPTION) for caption in value)


def _show_if(value: Any, stage: Stage, earlier: Mapping[str, Question]) -> dict[str, tuple[Any, ...]]:
    if not isinstance(value, Mapping):
        raise ValueError('names an earlier question and its answer, as in { contradicts = "yes" }.')
    conditions = {}
    for key, wanted in value.items():
        if key not in earlier or earlier[key].stage != stage:
            raise ValueError(f"names {quoted(key)}, which is no earlier question of this stage.")
        if not earlier[key].can_be_condition:
            raise ValueError(f"cannot depend on {quoted(key)}, which is a {earlier[key].type} question.")
        if wanted == []:
            raise ValueError(f"lists no answer to {quoted(key)}.")
        try:
            conditions[key] = tuple(map(earlier[key].condition, wanted if isinstance(wanted, list) else [wanted]))
        except ValueError as error:
            raise ValueError(f"names an answer that {quoted(key)} cannot have: {error}") from None
    return conditions
