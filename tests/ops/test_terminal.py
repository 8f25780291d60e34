"""Users' text cannot steer the terminal or forge a line of a listing, and exports stay exact."""

import io
import json
import sys

import pytest
from django.core.management import call_command
from hypothesis import given
from hypothesis import strategies as st

from annolect import cli
from annolect.terminal import harmless
from annotation.models import Batch, Item, Member, Run, Study
from annotation.models.people import Invite
from tests.cast import add_items, add_run

STEERING = "\x1b\x07\x9b\u202e\u2066\r"
NAME = f"Ana{STEERING}]0;title\nFORGED\tline"


class Screen(io.TextIOWrapper):
    def __init__(self, terminal):
        super().__init__(io.BytesIO(), "utf-8", newline="", write_through=True)
        self.isatty = lambda: terminal

    @property
    def text(self):
        return self.buffer.getvalue().decode()


def printed(*command, terminal=True):
    call_command(*command, stdout=(screen := Screen(terminal)), stderr=screen)
    return screen.text.replace("\r\n", "\n")


@pytest.fixture
def named(study, annotator):
    """Everything that a user can name has that name."""
    add_items(study, 1)
    add_run(study, rationale=NAME)
    printed("invite", "pilot")
    Study.objects.update(title=NAME, guidelines=NAME)
    Item.objects.update(key=NAME, prompt=NAME)
    Member.objects.update(pseudonym=NAME, name=NAME, exclusion_reason=NAME)
    for model in (Batch, Invite, Run):
        model.objects.update(name=NAME)


@pytest.mark.parametrize("terminal", [True, False])
@pytest.mark.parametrize(
    "command",
    [
        "items pilot",
        "status pilot",
        "people pilot",
        "runs pilot",
        "invite pilot --list",
        "study",
        "study pilot",
        "batch pilot",
        "report pilot",
    ],
)
def test_a_listing_is_harmless(named, command, terminal):
    text = printed(*command.split(), terminal=terminal)
    assert "Ana" in text and set(STEERING).isdisjoint(text)
    assert "\nFORGED" not in text and "FORGED\t" not in text


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_an_export_is_harmless_on_a_terminal_and_exact_in_a_pipe(named, format):
    command = ("export", "pilot", "--table", "items", "--format", format)
    assert "Ana" in printed(*command) and set(STEERING).isdisjoint(printed(*command))
    piped = printed(*command, terminal=False)
    assert json.loads(piped)["prompt"] == NAME if format == "jsonl" else NAME in piped


def test_an_error_is_harmless(study, monkeypatch):
    monkeypatch.setattr(cli, "start_django", lambda: None)
    monkeypatch.setattr("django.db.connections.close_all", lambda: None)
    monkeypatch.setattr(sys, "argv", ["annolect", "load", "pilot", f"Ana{STEERING}.csv"])
    with pytest.raises(SystemExit, match="Ana") as ended:
        cli.main()
    assert set(STEERING).isdisjoint(str(ended.value))


@given(st.text(st.sampled_from(f'{STEERING}\\"u\n\x7f\u2028é') | st.characters(codec="utf-8")))
def test_printed_json_reads_back_exactly(text):
    assert json.loads(harmless(json.dumps(text, ensure_ascii=False))) == text
