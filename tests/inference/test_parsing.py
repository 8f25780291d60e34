import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from inference.calls import FAILURES, Call
from inference.loose_json import Broken, read_object
from inference.options import Unusable
from inference.parsing import Answer, Reply, parse, read

BINARY = {"options": ["0", "1"], "evidence": {"feature": {"values": {"0": "No", "1": "Yes"}}}}
SIZES = {"options": ["Small", "Moderately small", "Average", "None", "A {b}."]}
PRINTABLE = st.characters(exclude_categories=["Cc", "Cs"], include_characters="\n")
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
        GOOD.replace('"}', '",}'),
        GOOD.replace('"', "'"),
        GOOD.replace('"Why."', '["Why."]'),
        '{rationale: "Why.", value: 1, confidence: "high"}',
        '{"reasoning": "Why.", "answer": "1", "confidence": "high"}',
        '{"reasoning": "Let me see.", "rationale": "Why.", "value": "1", "confidence": "high"}',
        f"<|channel|>analysis<|message|>{GOOD.replace('1', '0')}<|end|><|channel|>final<|message|>{GOOD}<|return|>",
        '{"Explanation": " Why. ", "Answer": " 1", "CONFIDENCE": "High", "more": {"value": "0"}}',
    ],
)
def test_untidiness_is_accepted(text):
    assert parse(text, BINARY) == Answer("1", "high", "Why.")


@pytest.mark.parametrize(
    "text",
    [
        "1",
        GOOD[:-5],
        f"<think>{GOOD}",
        f"<think>Hm.</think> <think>{GOOD}",
        f'{GOOD} Correction: {{"value": "0", "rationale": "Its "kin" lack it.", "confidence": "high"}}',
        f'{{"rejected": {GOOD}, "value": 0, "rationale": "Kin.", "confidence": ',
        f'{{"rationale": Its kin lack it., "rejected": {GOOD}, "value": "0", "confidence": "high"}}',
        f"<|channel|>analysis<|message|>Maybe {GOOD}",
        GOOD.replace('"high"', '{"a":' * 600 + "1" + "}" * 600),
        GOOD + GOOD.replace("1", "0"),
        GOOD.replace('"value"', '"value": "0", "value"'),
        *(GOOD.replace('"1"', value) for value in ('"0 or 1"', '["1"]', "null", "0.9", "10", '"0 (Yes)"', "NaN", '""')),
        GOOD.replace('"Why."', "null"),
        '{"value": "1", "confidence": "high"}',
        '{"value": "1", "confidence": "high", "rationale": "Wh',
        '{"rationale": "Why." "value": "1", "confidence": "high"}',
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
@given(st.lists(st.text(PRINTABLE, min_size=1), min_size=2, max_size=5, unique=True), st.text('ab{}"\\\n`', min_size=1))
@example(["a", "b"], "It said </think> there.")
def test_any_option_round_trips(options, rationale):
    text = json.dumps({"rationale": f"R{rationale}.", "value": options[-1], "confidence": "low"})
    assert parse(text, {"options": options}) == Answer(options[-1], "low", f"R{rationale}.")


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


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (r"$\frac{m}{V}$ is 8 \times water, \beta phase, \rho \neq \theta", None),
        (r"\(x \ne \nu\), \text{so} \underline{y} \to \boxed{z}, 5\%", None),
        (r"$\\frac{1}{2}$\nnot this\n\tbut that\ne.g. it\r\n", "$\\frac{1}{2}$\nnot this\n\tbut that\ne.g. it"),
        (r"So\ne = 2", "So\ne = 2"),
        (r"It is \'iron\', caf\u00e9 \ud83d\ude00", "It is 'iron', café 😀"),
        ('Its "kin" lack it.', None),
    ],
)
def test_a_rationale_keeps_its_latex_and_its_real_escapes(written, meant):
    assert parse(GOOD.replace("Why.", written), BINARY).rationale == (meant or written)


@pytest.mark.parametrize(
    ("said", "probability"), [("0.9", 0.9), ('"85%"', 0.85), ("1.0", 1), ("85", None), ("1", None), ('"sure"', None)]
)
def test_a_confidence_on_another_scale_costs_no_answer_and_becomes_no_level(said, probability):
    assert parse(GOOD.replace('"high"', said), BINARY) == Answer("1", None, "Why.", probability)


@pytest.mark.parametrize(
    ("thinking", "answer_only", "value"),
    [(GOOD, False, "1"), ("Yes", True, "1"), (f"Maybe {GOOD}", False, None), (f"{GOOD} Or is it?", False, None)],
)
def test_thinking_with_no_text_is_an_answer_only_if_it_is_nothing_else(thinking, answer_only, value):
    result = read(Call(0, BINARY), Reply(thinking=thinking), answer_only=answer_only)
    assert (result.value, result.raw) == (value, thinking)
    assert value or (result.status == "empty" and "thinking and no answer" in result.error)


json_values = st.recursive(
    st.none() | st.booleans() | st.text(PRINTABLE),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("abc", max_size=3), inner, max_size=3),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(json_values, st.sampled_from([None, 2]), st.data())
def test_standard_json_is_read_as_the_standard_says_and_never_when_cut_short(value, indent, data):
    text = json.dumps({"key": value}, indent=indent)
    assert read_object(text, 0) == (json.loads(text, object_pairs_hook=tuple), len(text))
    with pytest.raises(Broken):
        read_object(text[: data.draw(st.integers(1, len(text) - 1))], 0)
