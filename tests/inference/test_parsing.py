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
        f'You want {{"rationale": two sentences, "value": one of the options}}. So: {GOOD}',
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
        f"<think>Hm.</think> <think>{GOOD}",
        f'{GOOD} Correction: {{"value": "0", "rationale": "Its "kin" lack it.", "confidence": "high"}}',
        f'{{"rejected": {GOOD}, "value": 0, "rationale": "Kin.", "confidence": "high",}}',
        f'{{"rationale": "Its "kin" lack it.", "rejected": {GOOD}, "value": "0", "confidence": "high"}}',
        GOOD.replace('"high"', '{"a":' * 600 + "1" + "}" * 600),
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
        ('{"relatives": [{"name": "Zulu", "value": "Small"}], "val', None),
        ("```", None),
    ],
)
def test_answer_only_replies(text, value):
    result = read(Call(0, SIZES), Reply(text), answer_only=True)
    assert (result.value, result.status) == (value, "ok" if value else "invalid")


@pytest.mark.parametrize(
    ("item", "text", "value"),
    [
        (BINARY, "Yes\nNo", None),
        (BINARY, "0 (No)\n- 1 (Yes)", None),
        (BINARY, "Yes\nFinal answer: 1", "1"),
        ({"options": ["-1", "0", "1"]}, "1\n-1", None),
        ({"options": ["-1", "0", "1"]}, "-1\nAnswer: -1", "-1"),
    ],
)
def test_a_second_answer_is_seen_in_any_spelling(item, text, value):
    assert read(Call(0, item), Reply(text), answer_only=True).value == value


@pytest.mark.parametrize(
    ("stop_reason", "status"), [("model_length", "cut"), ("abort", "server-error"), ("error", "server-error")]
)
def test_a_reply_that_the_server_broke_off_is_no_answer(stop_reason, status):
    result = read(Call(0, {"options": ["SOV", "SOV or SVO"]}), Reply("SOV", stop_reason), answer_only=True)
    assert (result.status, result.value) == (status, None)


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
