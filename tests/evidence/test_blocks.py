"""What holds for every type of block: page and prompt have the same facts, text stays text, and parts can be cited."""

import re
import subprocess
import sys
from html import unescape
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annolect.evidence import evidence_votes, facts_of_line
from annolect.evidence.registry import MODULES
from inference.prompts import may_hide_a_passage, prompt_text
from tests.evidence import studies
from tests.evidence.examples import BLOCKS, line, page_of

every_type = pytest.mark.parametrize("block", BLOCKS.values(), ids=BLOCKS)
ATTACK = """</td></div>"'><img src=x onerror=alert(1)><script>alert(1)</script>[a](javascript:alert(1))&lt;"""


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text, self.parts = set(), set(), "", []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.add(tag)
        self.attributes.update(attributes)
        self.text += " "
        if "data-part" in attributes:
            self.parts.append(attributes["data-part"])
        self.parts += [attributes["data-text"] + span for span in attributes.get("data-sentences", "").split()]

    def handle_data(self, data):
        self.text += data


def facts(text):
    return set(re.findall(r"FACT[a-z]+|\b7\d\d\b", text))


def respelled(value, spell):
    if isinstance(value, dict):
        return {respelled(key, spell): respelled(inner, spell) for key, inner in value.items()}
    if isinstance(value, list):
        return [respelled(inner, spell) for inner in value]
    return re.sub(r"FACT[a-z]+", lambda word: spell(word[0]), value) if isinstance(value, str) else value


def test_every_type_has_its_example():
    assert BLOCKS.keys() == MODULES.keys()


@every_type
def test_page_prompt_and_api_hold_all_the_facts_and_so_the_same(block):
    item = line(block)
    sent = str(facts_of_line(item).evidence)
    assert facts(Page(page_of(item)).text) == facts(prompt_text(item)) == facts(sent) == facts(str(block))


@every_type
@pytest.mark.parametrize("configuration", ["base", "anchors-family"])
def test_a_configuration_takes_the_same_from_page_and_prompt(block, configuration):
    item = line(block)
    told = facts(prompt_text(item, configuration=configuration))
    assert facts(Page(page_of(item, configuration)).text) == told < facts(str(block))
    assert bool(told) == (block["type"] == "typology")


@every_type
def test_a_block_that_is_not_shown_reaches_nobody_and_keeps_its_place(block):
    item = line(block | {"shown": False}, {"type": "text", "text": "Seen."})
    shown = facts_of_line(item)
    prompts = [prompt_text(item), prompt_text(item, template="{{ language }} {{ feature }} {{ options }}")]
    assert facts(" ".join([page_of(item), *prompts, str(shown.as_line()), repr(shown)])) == set()
    assert shown.evidence == [{"shown": False}, {"type": "text", "text": "Seen."}]
    assert shown.parts() == [("1:0-5", "Seen.")]
    assert not any(shown.has(part.citation) for part in facts_of_line(line(block)).parts())
    assert prompt_text(shown.as_line()) == prompts[0] == prompt_text(line({"type": "text", "text": "Seen."}))


def test_votes_and_the_checker_read_a_record_that_is_not_shown():
    item = line(BLOCKS["text"], BLOCKS["typology"] | {"shown": False})
    assert evidence_votes(item["evidence"], ["0", "1"])["family"] == "1"
    assert evidence_votes(item["evidence"][:1], ["0", "1"]) is None
    assert ("family" in facts_of_line(item).record, "family" in facts_of_line(item, "base").record) == (True, False)
    assert facts_of_line(item).cite_rows("family", [1]) == []
    assert facts_of_line(line(BLOCKS["text"], BLOCKS["typology"])).cite_rows("family", [1]) == ["1:family/1"]


def test_a_record_in_a_list_gives_the_prompt_of_the_bare_record():
    record = {key: value for key, value in BLOCKS["typology"].items() if key not in ("type", "title")}
    assert prompt_text(line({"type": "typology", **record})) == prompt_text(line(evidence=record))
    assert prompt_text(line(evidence=record)).startswith("Predict a feature of a language.")
    assert "language" not in prompt_text(line(BLOCKS["text"]))


def test_evidence_that_is_the_whole_task_cannot_be_left_out():
    assert may_hide_a_passage(line(BLOCKS["chat"], question=""))
    assert not may_hide_a_passage(line(BLOCKS["chat"]))
    assert not may_hide_a_passage(line(BLOCKS["typology"], question=""))


@every_type
def test_markup_in_any_text_or_key_stays_text(block):
    clean, attacked = Page(page_of(line(block))), Page(page_of(line(respelled(block, lambda word: word + ATTACK))))
    assert attacked.tags <= clean.tags and attacked.attributes <= clean.attributes
    assert attacked.text.count("onerror=alert(1)>") == len(re.findall("FACT[a-z]+", clean.text))


@every_type
def test_the_pages_parts_are_the_servers_and_each_can_be_quoted(block):
    item = line(BLOCKS["text"], block, prompt="First. Second.") if block["type"] != "text" else line(block)
    shown = facts_of_line(item)
    assert Page(page_of(item)).parts == [part.citation for part in shown.parts()]
    assert [shown.text_of(part.citation) for part in shown.parts()] == [part.text for part in shown.parts()]


@pytest.mark.parametrize(
    ("citation", "text"),
    [
        ("prompt:2-5", "An"),
        ("0:12-21", "😀 FACTone"),
        ("1:0", "FACTteam: FACTa; FACTgoals: 701"),
        ("2:FACTteams/home/name", "FACTteams home name: FACThome"),
        ("2:FACTteams/a~1b~0", "FACTteams a/b~: FACTodd"),
        ("2:events/1", "events: FACTtime: FACTat: 704; who: null"),
        ("2:events/0/who/0", "events who: FACTx"),
        ("3:0/9-18", "FACTmore?"),
        ("4:family/1", "Family neighbour FACTcousin (762 steps via FACTcousingroup): Yes"),
        ("4:family/1/name", "family name: FACTcousin"),
    ],
)
def test_a_citation_quotes_its_place(citation, text):
    assert facts_of_line(line(*BLOCKS.values(), prompt="😀  An item")).text_of(citation).strip() == text


@pytest.mark.parametrize(
    "citation",
    "0 0: :0-1 00:0-1 0:1-1 0:2-1 0:01-2 0:0-999 0:٠-١ prompt:0-1 5:0 -1:0 1:2 1:-1 1:00 1:٠ 1:² 2: "  # noqa: SIM905
    "2:events/2 2:events/ 2:FACTteams/a/b~ 2:FACTteams/a~1b~ "
    "3:0-4 3:2/0-1 3:0/ 4:family/2 4:type 4:family/0/gold 4:kb".split(),
)
def test_a_citation_of_nothing_is_refused(citation):
    record = BLOCKS["typology"] | {"kb": {"name": "x"}, "family": [{"name": "A", "value": "1", "gold": "1"}]}
    assert not facts_of_line(line(*[*BLOCKS.values()][:4], record)).has(citation)


words = st.text("ab/~<\"' \n0", max_size=3)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 9) | words,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(words, inner, max_size=3),
)


@given(st.lists(json_values | st.fixed_dictionaries({"a": json_values}, optional={"b": json_values}), min_size=1))
def test_every_value_of_any_json_is_drawn_once_in_a_part_that_can_be_cited(data):
    numbers = iter(range(10**6))

    def numbered(value):
        if isinstance(value, dict | list) and value:
            return {k: numbered(v) for k, v in value.items()} if isinstance(value, dict) else [*map(numbered, value)]
        return f"v{next(numbers)}v"

    item = line({"type": "data", "data": numbered(data)})
    page, shown = Page(page_of(item)), facts_of_line(item)
    expected = sorted(f"v{n}v" for n in range(next(numbers)))
    assert sorted(re.findall(r"v\d+v", page.text)) == expected
    assert sorted(re.findall(r"v\d+v", " ".join(map(shown.text_of, page.parts)))) == expected
    assert page.parts == [part.citation for part in shown.parts()]


def test_real_evidence_has_the_same_words_on_the_page_and_in_the_prompt(data_dir):
    real = [one for domain in ("football", "gsmarena", "openweather") for one, _ in studies.d2t(data_dir, domain)[:20]]
    real += [blocks for blocks, _ in studies.mt_bench(data_dir)[::4]]
    real += [[{"type": "text", "text": sample["source"]}] for sample in studies.faithbench(data_dir)[::10]]
    for blocks in real:
        html = page_of(line(*blocks)).partition('<div class="evidence-blocks">')[2]
        drawn = unescape(re.sub(r"<[^>]*>", " ", re.sub(r'<pre data-language="([^"]*)">', r"\1 ", html)))
        told = facts_of_line(line(*blocks)).evidence_text()
        if blocks[0]["type"] == "data":
            told = re.sub(r"\\[nrt]", " ", told)
        if "<math" not in html:
            assert set(re.findall(r"[^\W\d_]+", drawn)) == set(re.findall(r"[^\W\d_]+", told))


def test_evidence_without_a_record_loads_neither_typology_nor_django():
    code = "import sys; from annolect.evidence import facts_of_line; "
    code += f"facts_of_line({line(*[*BLOCKS.values()][:4])!r}).parts(); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-X", "utf8", "-c", code], text=True).split()
    assert {"typology", "django", "numpy"}.isdisjoint(modules)
