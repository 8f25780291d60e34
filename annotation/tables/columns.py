"""Which column holds which field: the usual names in any letter case, or the user's own mapping."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from annolect.text import listed, quoted
from annotation.tables.rows import TableError

# Where a file has several names of one field, the earliest here wins and the others are ordinary columns.
_NAMES = {
    "item": "item item_id id instance_id task_id example_id question_id sample_id subject_id unit_id uid key "
    "task unit instance",
    "prompt": "prompt user user_prompt prompt_text text input sentence",
    "system": "system system_prompt system_message instruction",
    "messages": "messages conversation chat",
    "question": "question",
    "evidence": "evidence context passage",
    "options": "options choices allowed_values possible_answers answer_options answer_choices",
    "gold": "gold gold_value gold_label gold_answer ground_truth truth true_label true_value correct_answer",
    "meta": "meta metadata",
    "rater": "rater rater_id annotator annotator_id worker worker_id coder coder_id judge reviewer observer "
    "participant participant_id user_id rater_name annotator_name labeler labeller",
    "label": "label rating annotation answer response judgement judgment choice code score category",
    "confidence": "confidence conf certainty",
    "run": "run run_name",
    "model": "model model_name",
    "value": "value prediction predicted pred predicted_value predicted_label llm_answer llm_prediction llm_label "
    "llm_value model_answer model_prediction",
    "model_confidence": "model_confidence llm_confidence prediction_confidence",
    "rationale": "rationale llm_rationale model_rationale explanation llm_explanation reasoning justification",
    "contradicts": "contradicts contradiction contradicts_evidence",
    "comment": "comment comments note notes remark remarks",
    "probability": "probability prob",
    "seconds": "seconds lead_time",
}
_KNOWN = {name.replace("_", "") for names in _NAMES.values() for name in names.split()} | {"language", "feature"}
# The further columns of exports, which have one name each.
_EXPORTED = """extra item_kind batch_name adjudicated skipped saved round blind excluded exclusion_reason by_suspicion
    kinds spans catch_trial planted saw_verdict status verdict claims judge_model judge_contradicts raw stop_reason
    input_tokens output_tokens latency prediction_extra real_name prolific_pid
    error details backend configuration for_review"""
NAMES = {field: tuple(names.split()) for field, names in _NAMES.items()} | {name: (name,) for name in _EXPORTED.split()}


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """A column name without letter case, spaces or punctuation: `Item ID`, `item_id` and `itemId` are one."""
    return re.sub(r"[\W_]+", "", name.casefold())


def count_known(names: Iterable[str]) -> int:
    return len(_KNOWN.intersection(fold(name) for name in names if len(name) < 40))


def find_column(columns: Sequence[str], name: str) -> str | None:
    """The column with exactly that name, or else with that name in another spelling."""
    if name in columns:
        return name
    return next((column for column in columns if fold(column) == fold(name) != ""), None)


def require_column(columns: Sequence[str], name: str) -> str:
    column = find_column(columns, name)
    if column is None:
        raise TableError(f"There is no column {quoted(name)}. The columns are {listed(columns)}.")
    return column


def several_columns(columns: Sequence[str], named: str) -> list[str]:
    """The names in a mapping such as prompt=title,body; none if it names one column."""
    return [] if "," not in named or named in columns else [name.strip() for name in named.split(",") if name.strip()]


def recognise(
    columns: Sequence[str], mapping: Mapping[str, str] | None = None, names: Mapping[str, Sequence[str]] = NAMES
) -> dict[str, str]:
    """Field -> column. `mapping` comes first; a field that it maps to "" is left out."""
    mapping = mapping or {}
    found = {field: require_column(columns, column) for field, column in mapping.items() if column}
    free = {fold(column): column for column in reversed(columns) if column not in found.values()}
    for field, usual in names.items():
        if field not in mapping and (name := next((n for n in map(fold, usual) if n in free), None)):
            found[field] = free.pop(name)
    return found


def parse_mapping(pairs: Iterable[str], fields: Iterable[str] = NAMES) -> dict[str, str]:
    """The command line's FIELD=COLUMN pairs."""
    mapping, fields = {}, list(fields)
    for pair in pairs:
        field, equals, column = pair.partition("=")
        field = field.strip().lower()
        field = {"id": "item", "rating": "label"}.get(field, field)
        if not equals or field not in fields:
            usual = ", ".join(name for name in fields if name not in _EXPORTED.split())
            raise TableError(f"--map takes FIELD=COLUMN, not {quoted(pair)}. The fields are {usual}.")
        mapping[field] = column.strip()
    return mapping
