import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from inference.calls import FAILURES, Call
from inference.parsing import Reply, Unusable, parse, read

BINARY = {"options": ["0", "1"], "evidence": {"feature": {"values": {"0": "No", "1": "Yes"}}}}
SIZES = {"options": ["Small", "Moderately small", "Average", "None", "A {b}."]}
GOOD = '{"rationale": "Why.", "value": "1", "confidence": "high"}'


@pytest.mark.parametrize(
    "text",
    [
        GOOD,
        f"```json\n{GOOD}\n```",
        f"Here is {{my}} answer: {GOOD} Done.",
        f"<think>{GOOD.replace('1', '0')}</think>\n{GOOD}",
        f"maybe {GOOD.replace('1', '0')}</think>{GOOD}",
        f"{GOOD}\n{GOOD}",
        GOOD.replace('"1"', "1"),
        GOOD.replace('"1"', "1.0"),
        GOOD.replace('"1"', '"yes"'),
        GOOD.replace('"1"', '"1 (Yes)"'),
        GOOD.replace("Why.", "Why.\n"),
        '{"Explanation": " Why. ", "Answer": " 1", "CONFIDENCE": "High", "more": {"value": "0"}}',
    ],
)
def test_untidiness_is_accepted(text):
    assert parse(text, BINARY) == ("1", "high", "Why.")


@pytest.mark.parametrize(
    "text",
    [
        "1",
        GOOD[:-5],
        f"<think>{GOOD}",
        GOOD + GOOD.replace("1", "0"),
        GOOD.replace('"value"', '"value": "0", "value"'),
        *(GOOD.replace('"1"', value) for value in ('"0 or 1"', '["1"]', "null", "0.9", "10", '"0 (Yes)"', "NaN", '""')),
        GOOD.replace('"high"', "0.9"),
        GOOD.replace('"Why."', "null"),
        '{"value": "1", "rationale": "Why."}',
        '{"a":' * 30_000,
        "x" * 300_000,
    ],
    ids=lambda text: text[:70],
)
def test_nothing_is_guessed(text):
    with pytest.raises(Unusable):
        parse(text, BINARY)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("small", "Small"),
        ("**Moderately  Small.**", "Moderately small"),
        ('The answer is "Average".', "Average"),
        ("**Answer:** none", "None"),
        ("```\nAverage\n```", "Average"),
        ("Small\n\nIt is not average.", "Small"),
        ('{"value": "average"}', "Average"),
        ("A {b}.", "A {b}."),
        ("Small or Average", None),
        ("Not small", None),
        ("Moderately", None),
        ("Small\n- Average", None),
        ('{"value": null}', None),
        ("```", None),
    ],
)
def test_answer_only_replies(text, value):
    result = read(Call(0, SIZES), Reply(text), answer_only=True)
    assert (result.value, result.status) == (value, "ok" if value else "invalid")


@pytest.mark.parametrize(
    ("options", "said", "value"),
    [
        (["us", "US"], '"US"', "US"),
        (["us", "US"], '"Us"', None),
        (["1", "1.0"], "1.0", "1.0"),
        (["007", "8"], "7", None),
        (["true", "false"], "true", "true"),
        (["*", "."], '""', None),
    ],
)
def test_options_that_look_alike_stay_apart(options, said, value):
    assert read(Call(0, {"options": options}), Reply(f'{{"value": {said}}}'), answer_only=True).value == value


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.lists(st.text(min_size=1), min_size=2, max_size=5, unique=True), st.text('ab{}"\\\n`', min_size=1))
@example(["a", "b"], "It said </think> there.")
def test_any_option_round_trips(options, rationale):
    text = json.dumps({"rationale": f"R{rationale}.", "value": options[-1], "confidence": "low"})
    assert parse(text, {"options": options}) == (options[-1], "low", f"R{rationale}.")


PIECES = [
    '{"',
    '"',
    "}",
    ":",
    ",",
    "[",
    "value",
    "1",
    "1e999",
    "\\ud800",
    "\\u0000",
    "\0",
    "</think>",
    "```",
    "\n",
    GOOD,
]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join), st.booleans())
@example(GOOD.replace("Why.", "\\ud800\\u0000"), False)
def test_any_reply_gives_an_option_or_a_failure_that_a_database_can_hold(text, answer_only):
    result = read(Call(0, BINARY), Reply(text), answer_only=answer_only)
    assert (
        result.value in BINARY["options"] if result.status == "ok" else result.status in FAILURES and not result.value
    )
    assert b"\0" not in (result.rationale + result.raw + result.error).encode()
