from statistics import mean

import pytest

from annolect.errors import UserError
from inference.calls import reply_schema
from inference.prompts import placeholders, prompt_text, shown_options
from inference.settings import Settings
from typology.items import sample_items

SECRETS = {"id": "SECRET", "gold": "SECRET", "meta": {"language": "SECRET", "feature": "SECRET"}}


@pytest.fixture(scope="module")
def items():
    return list(sample_items(per_stratum=15, seed=0))


def test_the_default_prompt_is_at_most_half_the_size_of_the_papers(items):
    assert mean(len(prompt_text(item).encode()) for item in items) <= 4300 / 2


def test_the_prompt_names_every_anchor_and_neighbour_after_the_shared_text(items):
    shared = prompt_text(items[0]).split("\n\n")[0]
    for item in items:
        prompt, evidence = prompt_text(item), item["evidence"]
        assert prompt.startswith(shared) and "JSON" in shared
        assert all(row["name"] in prompt for block in ("anchors", "family", "area") for row in evidence[block])


def test_a_configuration_hides_its_blocks(items):
    item = next(item for item in items if item["evidence"]["area"])
    assert " km" in prompt_text(item, configuration="anchors-area")
    assert " km" not in prompt_text(item, configuration="anchors-family")


def test_answer_only_is_the_wals_benchmarks_prompt():
    item = {"question": "How large is the consonant inventory in the English language?", "options": ["Small", "Large"]}
    assert prompt_text(item, answer_only=True) == (
        "How large is the consonant inventory in the English language? The options are Small; Large. "
        "Answer with one of the options only. Do not explain."
    )


def test_no_placeholder_reaches_gold_id_or_meta(items):
    template = " ".join(f"{{{{ {name} }}}}" for name in placeholders())
    assert "SECRET" not in prompt_text({**items[0], **SECRETS}, template=template)


@pytest.mark.parametrize(
    "template",
    [
        "{{ gold }}",
        "{{ item.gold }}",
        "{{ question.__class__ }}",
        "{{ 7*7 }}",
        "Hi",
        "{{ question }}" * 51,
        "x" * 10**6,
    ],
    ids=lambda template: template[:24],
)
def test_a_bad_template_is_refused(template):
    with pytest.raises(UserError, match="template"):
        Settings("m", template=template)


def test_an_items_own_text_stays_as_it_is():
    item = {"system": "Be brief.", "prompt": "{{ options }} \\1\n\n\n\n{x}", "options": ["a", "b"]}
    assert f"Be brief.\n\n{item['prompt']}\n\nOptions: a; b" in prompt_text(item)


def test_options_are_shuffled_by_seed_and_item_in_prompt_and_schema_alike():
    item = {"id": "x", "prompt": "?", "options": list("abcdefgh")}
    order = shown_options(item, 0)
    assert sorted(order) == item["options"] == shown_options(item) != order == shown_options(item, 0)
    assert shown_options(item, 1) != order != shown_options({**item, "id": "y"}, 0)
    assert prompt_text(item, shuffle_seed=0).endswith("; ".join(order))
    assert reply_schema(item, Settings("m", shuffle_seed=0))["properties"]["value"]["enum"] == order
