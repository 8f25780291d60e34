"""From a case to its calls, and from their results to a judgement.

Models favour a side, so a pair is asked in both orders. The result that comes first waits for the other in `halves`,
which the store keeps, so that neither is paid for twice.
"""

from collections.abc import Container, Iterable, Iterator
from typing import Any

from annolect.questions.preference import TIE, sides_swapped
from inference.calls import OK, Result
from inference.judge import Case
from inference.judging.queries import JudgeQuery
from inference.judging.rubric import Rubric

Judged = dict[str, Any]  # a judgement's fields
_AS_GIVEN, _SWAPPED = "-ab", "-ba"  # end the keys of a pair's two calls
_AUDIT = ("status", "error", "raw", "stop_reason", "input_tokens", "output_tokens", "latency", "details")


def call_keys(key: str, is_pair: bool, rubric: Rubric, halves: Container[str] = ()) -> list[str]:
    """Of the calls that a case still needs. The case's own key must not end in a letter."""
    keys = [key + _AS_GIVEN, key + _SWAPPED] if is_pair and rubric.preferences else [key]
    return [each for each in keys if each not in halves]


def case_key(call_key: str) -> str:
    return call_key.removesuffix(_AS_GIVEN).removesuffix(_SWAPPED)


def query_for(call_key: str, case: Case, rubric: Rubric) -> JudgeQuery:
    if case.other and call_key.endswith(_SWAPPED):
        case = Case(case.facts, case.other, case.output)
    return JudgeQuery(rubric, case)


def judgements_from(
    results: Iterable[Result], halves: dict[str, Judged], rubric: Rubric
) -> Iterator[tuple[str, Judged]]:
    """Those that are now whole, each with its case's key. `halves` is changed in place."""
    for result in results:
        judged = {"answers": result.answers or {}, "reason": result.rationale, "flipped": []}
        judged |= {name: getattr(result, name) for name in _AUDIT}
        if (key := case_key(result.key)) == result.key:
            yield key, judged
            continue
        halves[result.key] = judged
        if key + _AS_GIVEN in halves and key + _SWAPPED in halves:
            yield key, _joined(halves.pop(key + _AS_GIVEN), halves.pop(key + _SWAPPED), rubric)


def _joined(given: Judged, swapped: Judged, rubric: Rubric) -> Judged:
    """Questions other than preferences may be about A or B, so they keep the answers of the order that is stored."""
    spent = {name: given[name] + swapped[name] for name in ("input_tokens", "output_tokens")}
    second = {name: swapped[name] for name in ("status", "answers", "reason", "raw", "stop_reason", "latency")}
    joined = given | spent | {"details": given["details"] | {"swapped": second}}
    if given["status"] != OK:
        return joined
    if swapped["status"] != OK:
        first = {name: given[name] for name in second}
        error = f"With A and B swapped. {swapped['error']}".strip()
        return swapped | spent | {"error": error, "details": swapped["details"] | {"unswapped": first}}
    mirrored = {key: (side := swapped["answers"][key]) and sides_swapped(side) for key in rubric.preferences}
    flipped = [key for key, side in mirrored.items() if side != given["answers"][key]]
    return joined | {"answers": given["answers"] | dict.fromkeys(flipped, TIE), "flipped": flipped}
