"""Promise 3: people and models get the same facts. Also the map, and the keys of the options."""

import copy
import html
import math
import re

import pytest
from django.template import engines
from hypothesis import given
from hypothesis import strategies as st

from annolect.evidence import facts_of
from annotation.models import Item
from annotation.services.work.keys import SCREEN_KEYS, option_keys
from inference.prompts import prompt_text
from tests.app.work.annotating import Annotator
from tests.cast import add_items
from typology.block.maps import INSET_WIDTH, MAP_HEIGHT, MAP_WIDTH, MIN_MAP_DEGREES, map_of
from typology.items import sample_items


@pytest.fixture(scope="module")
def lines():
    return list(sample_items(per_stratum=1, seed=3))


def page_of(line):
    template = engines["jinja2"].from_string('{% from "work/evidence.html" import item_facts %}{{ item_facts(facts) }}')
    return template.render({"facts": facts_of(Item(options=line["options"], evidence=line["evidence"]))})


def leaves(node, path=()):
    for key, child in node.items() if isinstance(node, dict) else enumerate(node):
        yield from leaves(child, (*path, key)) if isinstance(child, dict | list) else [(*path, key)]


def with_one_change(line, path):
    changed = node = copy.deepcopy(line)
    for key in ("evidence", *path[:-1]):
        node = node[key]
    old = node[path[-1]]
    node[path[-1]] = {"0": "1", "1": "0"}.get(old, f"{old}x") if isinstance(old, str) else old and old + 7
    return changed


def test_every_fact_in_the_prompt_is_on_the_page(lines):
    for line in lines[::4]:
        prompt, page = prompt_text(line), page_of(line)
        changes = {path: with_one_change(line, path) for path in leaves(line["evidence"])}
        told = [path for path, changed in changes.items() if prompt_text(changed) != prompt]
        assert len(told) > 20
        assert [path for path in told if page_of(changes[path]) == page] == []


def test_the_exact_prompt_is_one_request_away(study, annotator, lines):
    line = lines[0]
    add_items(study, 1, prompt="", **{key: line[key] for key in ("question", "evidence", "options")})
    ann = Annotator(annotator)
    ann.get()
    assert prompt_text(line) in html.unescape(ann.get("label/1/prompt/").text)


place = st.fixed_dictionaries({"name": st.just("x"), "lat": st.floats(-85, 85), "lon": st.floats(-180, 180)})


@given(place, st.lists(place, max_size=5))
def test_the_map_holds_every_marker_clear_of_the_inset(language, area):
    markers = map_of({"language": language, "area": area}).markers
    assert len(markers) == len(area) + 1
    assert all(INSET_WIDTH + 9 < marker.x < MAP_WIDTH and 0 < marker.y < MAP_HEIGHT for marker in markers)


def test_neighbours_across_the_date_line_are_drawn_close_by():
    view = map_of({"language": {"lat": -17, "lon": 179}, "area": [{"name": "Lau", "lat": -17, "lon": -179}]})
    two_degrees = 2 * math.cos(math.radians(17)) * (MAP_WIDTH - INSET_WIDTH) / MIN_MAP_DEGREES
    assert view.markers[0].x - view.markers[1].x == pytest.approx(two_degrees, abs=0.1)
    assert len(view.transforms) == 2


@pytest.mark.parametrize(
    ("names", "keys"),
    [
        (["No", "Yes"], "ny"),
        (["0", "1", "2"], "012"),
        (["-1", "0", "1"], "a01"),
        (["A", "B", "C", "D"], "abcd"),
        (["Small", "Large", "Average"], "123"),
    ],
)
def test_keys_are_mnemonic_and_never_misleading(names, keys):
    assert option_keys(tuple(names)) == tuple(keys)


@given(st.lists(st.text("abAl01İ 5x", min_size=1, max_size=3), min_size=2, max_size=30, unique=True))
def test_up_to_thirty_options_each_get_a_key_of_their_own(names):
    keys = option_keys(tuple(names))
    assert len(set(keys) - {"", *SCREEN_KEYS}) == len(names)


def test_a_digit_never_picks_another_digits_named_option(study, annotator):
    add_items(study, 1, options=["0", "1"], evidence={"feature": {"values": {"0": "Absent", "1": "Present"}}})
    assert re.findall(r'value="(\d)" data-key="(\d)', Annotator(annotator).get().text) == [("0", "0"), ("1", "1")]
