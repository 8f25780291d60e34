"""Answers in prose, on items whose options are letters, words, or yes and no."""

import pytest

from inference.calls import Call
from inference.parsing import Reply, read

LISTED = "Which is a metal?\nA. wood\nB. iron\nC. glass\nD. wool"
WORDS = ["wood", "iron", "glass", "wool"]
LETTERS = {"prompt": LISTED, "options": list("ABCD")}
BARE_LETTERS = {"prompt": "Which is a metal?", "options": list("ABCD")}
LETTERED_WORDS = {"prompt": "Which is a metal? (A) wood (B) iron (C) glass (D) wool", "options": WORDS}
BARE_WORDS = {"prompt": "Which is a metal?", "options": WORDS}
YES_NO = {"prompt": "Is iron a metal?", "options": ["yes", "no"]}
DIGITS = {"prompt": "How many?", "options": ["0", "1", "2"]}


def value(item, text):
    return read(Call(0, item), Reply(text), answer_only=True).value


@pytest.mark.parametrize(
    "text",
    [
        "B",
        "(b)",
        "ANSWER: **B**",
        "ANSWER: $B$",
        "The answer is (B).",
        "\\boxed{B}",
        "$\\boxed{\\text{B}}$",
        "Thus the final answer is:\n\\[\n\\boxed{B}\n\\]",
        "The final answer is $\\boxed{B}$. I hope it is correct.",
        "$$\\boxed{\\textbf{(B) }iron}$$",
        "\\boxed{\\mathbf{(B)}\\ \\text{iron}}",
        "[[B]]",
        "Answer - B",
        "Wood is no metal, so I would choose B.",
        "B. iron",
        "B) iron",
        "(B) iron",
        "**B.** iron",
        "Option B",
        "B is correct.",
        "Answer: **B. iron**",
        "**Answer:** B - iron",
        "## Answer\nB",
        "<answer>B</answer>",
        "The correct option is B, because A, C and D are no metals.",
        "The answer is B, not A.",
        "If the answer is A, wood conducts. It does not, so the answer is B.",
        "Wood, glass and wool are not metals.\n\nANSWER: B",
        "Wood, glass and wool are not metals.\n\n**B**",
        "A. wood\nB. iron\nC. glass\nD. wool\n\nAnswer: B",
        "A. Wood is not a metal.\nB. Iron is one.\n\nThe answer is B.",
        "Answer: B\n\nA. wood is a plant\nC. glass is melted sand",
        "Answer: A\n\nOn reflection wood is no metal.\n\nFinal answer: (B)",
        "B\n\nIron is actually the commonest metal. The answer is based on that.",
    ],
)
@pytest.mark.parametrize(("item", "right"), [(LETTERS, "B"), (BARE_LETTERS, "B"), (LETTERED_WORDS, "iron")])
def test_a_clear_letter_is_read(item, right, text):
    assert value(item, text) == right


@pytest.mark.parametrize(
    "text",
    [
        "ANSWER: Don't know",
        "ANSWER: None of the above",
        "Answer: E",
        "A or B",
        "A, C",
        "Answer: A\nC",
        "Answer: A and C",
        "Answer: B, or maybe C",
        "Answer: B. iron and C. glass",
        "A metal is something that conducts.",
        "The answer is a metal.",
        "A. Wood is not a metal.",
        "Wood, glass and wool are not metals.",
        "A. wood\nB. iron\nC. glass\nD. wool",
        "The answer is not A.",
        "I don't think the answer is A.",
        "Maybe the answer is A.",
        "Is it that the answer is A?",
        "One that is no metal is:\nA",
        "Answer: A\nWait, wood is no metal.\nAnswer: B",
        "A\n\nWait, that is wrong: wood is no metal. The correct answer is B.",
        "A\n\nActually, it's B.",
        "Answer: A. No, wait, it is B.",
        "Answer: A\nFinal answer: none of these",
        "\\boxed{A} or \\boxed{B}",
        "\\boxed{\\text{A} \\text{ or } \\text{B}}",
        "[[A]] [[B]]",
        "If I choose A, wood conducts.",
        "I would choose A or B.",
        "I choose A. Wait, that is wrong.",
        "Answer: B\n" * 500,
    ],
    ids=lambda text: text[:60],
)
@pytest.mark.parametrize("item", [LETTERS, BARE_LETTERS, LETTERED_WORDS, BARE_WORDS])
def test_what_would_take_a_guess_is_refused(item, text):
    assert value(item, text) is None


@pytest.mark.parametrize(
    ("item", "text", "right"),
    [
        (LETTERS, "Iron.", "B"),
        (LETTERS, "B. wood", None),
        (LETTERS, "\\boxed{\\textbf{(B)}\\ wood}", None),
        (DIGITS, "First I select 2. Then I take 1 away.\nAnswer: 1", "1"),
        (LETTERS, '{"value": "B. iron"}', "B"),
        (LETTERS, "B. iron\n\nA. wood is a plant\nC. glass is melted sand", "B"),
        (LETTERED_WORDS, "A. iron", None),
        (BARE_WORDS, "B. iron", "iron"),
        (BARE_WORDS, "B", None),
        (BARE_WORDS, "Iron. Wood, glass and wool are no metals.", "iron"),
        (BARE_WORDS, "The answer is iron, which conducts.", "iron"),
        (YES_NO, "Yes, iron is a metal.", "yes"),
        (YES_NO, "**No** - it is not.", "no"),
        (YES_NO, "Yes and no.", None),
        (YES_NO, "Yes, and no.", None),
        (YES_NO, "No, wait, yes.", None),
        (YES_NO, "No metal is softer.", None),
        (DIGITS, "1. Count the rows.\n2. Add them up.", None),
        (DIGITS, "1. Count the rows.\n2. Add them up.\nAnswer: 0", "0"),
        (DIGITS, "Answer: 1.5", None),
        ({"options": ["2 cases", "3 cases"]}, "3 cases. It is well attested.", "3 cases"),
        (DIGITS, "\\boxed{2.0}", "2"),
        ({"options": ["Wait", "Go"]}, "Answer: Wait", "Wait"),
        ({"options": ["\\frac{1}{2}", "2"]}, "\\boxed{\\frac{1}{2}}", "\\frac{1}{2}"),
        ({"options": ["SOV", "SOV or SVO", "SVO"]}, "SOV or SVO. Both occur.", "SOV or SVO"),
    ],
)
def test_an_answer_is_read_against_the_items_own_options(item, text, right):
    assert value(item, text) == right
