"""A study that asks a question of every type, and a simulated person's answers to it."""

import json
import re

from annolect.questions.toml import questionnaire_read

# The standard study's questions come first, and the others are optional, so that its answers are valid here too.
TOML = """
[[label]]
key = "label"
type = "choice"
[[label]]
key = "confidence"
type = "scale"
options = ["low", "medium", "high"]
[[label]]
key = "clear"
type = "yesno"
optional = true
[[label]]
key = "needs"
type = "multi"
options = ["Counting", "Recall"]
optional = true
[[label]]
key = "why"
type = "text"
optional = true

[[review]]
key = "contradicts"
type = "yesno"
[[review]]
key = "again"
type = "choice"
optional = true
[[review]]
key = "quality"
type = "scale"
options = [1, 2, 3]
optional = true
[[review]]
key = "tags"
type = "multi"
options = ["Long", "Vague"]
optional = true
[[review]]
key = "advice"
type = "text"
optional = true
[[review]]
key = "errors"
type = "spans"
options = ["False", "Unsupported"]
optional = true
[[review]]
key = "faulty"
type = "yesno"
per = "step"
optional = true
[[review]]
key = "better"
type = "preference"
"""
QUESTIONS = questionnaire_read(TOML)


def simulated_answers(rng, stage, page, options=("0", "1"), words="Said"):
    """For the screen whose HTML is `page`: the fields that its form would send, and the answers that they mean."""
    option, truth, text = rng.choice(options), rng.random() < 0.5, f"{words} {rng.randrange(1000)}"
    if stage == "label":
        answers = {"label": option, "confidence": rng.choice(["low", "high"]), "clear": truth}
        answers |= {"needs": ["Counting", "Recall"][: rng.randint(1, 2)], "why": text}
    elif 'name="better"' in page:
        answers = {"better": rng.choice(["left", "right", "tie"])}
    else:
        steps = int(re.search(r'name="step-count" value="(\d+)"', page)[1])
        mark = {"start": 0, "end": rng.randint(1, 5), "kind": rng.choice(["False", "Unsupported"])}
        answers = {"contradicts": truth, "again": option, "quality": rng.randint(1, 3), "advice": text}
        answers |= {"tags": ["Long", "Vague"][: rng.randint(1, 2)], "errors": [mark]}
        answers["faulty"] = [rng.random() < 0.3 for _ in range(steps)]
    return _form_of(answers), answers


def _form_of(answers):
    def spelled(value):
        return {True: "yes", False: "no"}[value] if isinstance(value, bool) else value

    form = {QUESTIONS.by_key[key].field: spelled(value) for key, value in answers.items() if key != "faulty"}
    if "errors" in answers:
        form |= {"errors": json.dumps(answers["errors"]), "step-count": len(answers["faulty"])}
        form |= {f"faulty.{step}": spelled(value) for step, value in enumerate(answers["faulty"])}
    return form


def answer_everything(person, rng, options=("no", "yes"), words="Said"):
    """A `tests.app.work.annotating.Annotator` answers every question on each screen, until their work ends."""
    page = person.start().text
    while found := re.search(r'hx-post="[^"]*/work/((label|review|lock)/\d+/)"', page):
        form = {} if found[2] == "lock" else simulated_answers(rng, found[2], page, options, words)[0]
        reply = person.post(found[1], **form)
        assert reply.status_code == 200, reply.text
        page = reply.text


def turn_over(answers):
    """Other answers to the same questions."""
    other = {"yes": "no", "no": "yes", "low": "high", "high": "low", "left": "right", "right": "tie", "tie": "left"}

    def turned(value):
        if isinstance(value, bool):
            return not value
        if isinstance(value, int):
            return value % 3 + 1
        if isinstance(value, dict):
            return value | {"end": value["end"] + 1}
        return other.get(value, value.swapcase()) if isinstance(value, str) else value

    lists = {"needs": ["Recall"], "tags": ["Vague"]}
    return {
        key: lists.get(key) or (list(map(turned, value)) if isinstance(value, list) else turned(value))
        for key, value in answers.items()
    }
