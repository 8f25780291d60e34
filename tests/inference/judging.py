"""A study that asks every type of question, and one judge's reply to it."""

RATIONALE = "Mars has two moons. Venus has two moons. So they are alike."
EVERY_TYPE = {
    "review": [
        {"key": "wrong", "type": "yesno", "text": "Is anything wrong?"},
        {"key": "kinds", "type": "multi", "options": ["Fact", "Logic"], "show_if": {"wrong": "yes"}},
        {
            "key": "marks",
            "type": "spans",
            "options": ["False", "Vague", "Fine"],
            "harmless": ["Fine"],
            "show_if": {"wrong": "yes"},
        },
        {"key": "praise", "type": "text", "show_if": {"wrong": "no"}},
        {"key": "clarity", "type": "scale", "options": [1, 2, 3], "captions": ["Murky", "Clear"]},
        {"key": "tone", "type": "choice", "options": ["Dry", "Warm"], "hints": {"Dry": "Facts alone"}},
        {"key": "again", "type": "choice"},
        {"key": "faulty", "type": "yesno", "per": "step"},
        {"key": "why", "type": "text", "per": "step", "show_if": {"faulty": "yes"}},
        {"key": "better", "type": "preference"},
    ]
}
REPLY = {
    "wrong": "yes",
    "kinds": ["Fact"],
    "marks": [{"quote": "Venus has two moons", "kind": "False"}],
    "praise": None,
    "clarity": "3",
    "tone": "Dry",
    "again": "no",
    "step 1": {"faulty": "no", "why": None},
    "step 2": {"faulty": "yes", "why": "It has none."},
    "step 3": {"faulty": "no", "why": None},
}
ANSWERS = {
    "wrong": True,
    "kinds": ["Fact"],
    "marks": [{"start": 20, "end": 39, "kind": "False"}],
    "praise": None,
    "clarity": 3,
    "tone": "Dry",
    "again": "no",
    "faulty": [False, True, False],
    "why": [None, "It has none.", None],
}
