"""The checker as a judge: how the rest of annolect has claims tested against a typology record.

It answers the yes/no question `contradicts`, and marks the false claims, where a study asks for those. Its grammar is
frozen: it reads English claims about neighbours and anchors, and anything else is for an LLM judge.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from annolect.questions import Questionnaire
from annolect.questions.spans import MOST_MARKS, Spans
from annolect.questions.yesno import YesNo
from inference.judge import CONTRADICTS, Case, Finding
from typology.claims import VERDICTS, Claim, check

__all__ = ["VERDICTS", "finding", "judge"]


def judge(case: Case, questions: Questionnaire) -> Finding:
    rationale = case.output.rationale
    result = check(rationale, case.facts.record, case.output.value, case.facts.options)
    claims: list[dict[str, Any]] = [
        {name: getattr(claim, name) for name in Claim.__match_args__} for claim in result.claims
    ]
    return finding(result.verdict, claims, rationale, questions)


def finding(
    verdict: str, claims: Sequence[Mapping[str, Any]] | None, rationale: str, questions: Questionnaire
) -> Finding:
    """From a verdict and its claims, of which a file may give only one. `unchecked` answers nothing."""
    false = [
        claim
        for claim in claims or ()
        if claim["status"] == verdict == "contradicted" and 0 <= claim["start"] < claim["end"] <= len(rationale)
    ]
    answers: dict[str, Any] = {}
    question = questions.by_key.get(CONTRADICTS)
    is_asked = isinstance(question, YesNo) and (question.stage, question.per) == ("review", "output")
    if is_asked and verdict in ("supported", "contradicted"):
        answers[CONTRADICTS] = verdict == "contradicted"
        if (key := _spans_key(questions)) and claims is not None:
            answers[key] = sorted(map(list, {(claim["start"], claim["end"]) for claim in false}))[:MOST_MARKS]
    reasons = (f"“{rationale[claim['start'] : claim['end']]}” {claim.get('fact', '')}".strip() for claim in false)
    details = {"verdict": verdict} if claims is None else {"verdict": verdict, "claims": claims}
    return Finding(answers, "\n".join(reasons), details)


def _spans_key(questions: Questionnaire) -> str | None:
    """Of the question that asks where the contradiction is. The checker cannot choose among a study's kinds."""
    marking = (one for one in questions.review if isinstance(one, Spans) and not one.options)
    return next((one.key for one in marking if one.show_if == {CONTRADICTS: (True,)}), None)
