"""Reading aids, and the catch trials that they must not give away."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annolect.evidence import facts_of_line, plant, reading_aids
from annolect.evidence.terms import terms_of
from tests.app.work.annotating import Annotator
from tests.cast import add_items, add_run
from tests.evidence import studies
from tests.evidence.examples import BLOCKS, line

REPORT = "The ferry left Itajaí at dawn. It carried 1,250 passengers. Sarah Moore was its captain. Fog delayed it."
GOALS = [{"player": "Rosa", "minute": 8}, {"player": "Lima", "minute": 67}, {"player": "Rosa", "minute": 90}]
FACTS = facts_of_line(
    line(
        {"type": "text", "text": REPORT},
        {"type": "table", "rows": GOALS},
        {"type": "data", "data": {"phone": {"battery_size": "4800mAh", "weight": 270.0}}},
        {"type": "text", "text": "The ferry carried a secret.", "shown": False},
    )
)


def about(text):
    return facts_of_line({"evidence": [{"type": "text", "text": text}]})


@pytest.mark.parametrize(
    ("sentence", "words"),
    [
        ("Ferries leave from Itajai.", "The ferry left"),
        ("1250 people were aboard.", "1,250 passengers"),
        ("Rosa scored in the eighth minute.", "minute: 8"),
        ("Rosa scored in the 90th.", "minute: 90"),
        ("It has a big battery.", "4800mAh"),
        ("It is 270 g.", "weight"),
    ],
)
def test_words_names_and_numbers_lead_to_their_part_in_any_block(sentence, words):
    [aid] = reading_aids(FACTS, sentence)
    assert (aid.start, aid.end) == (0, len(sentence)) and words in FACTS.text_of(aid.citations[0])


def test_other_scripts_are_matched_too():
    facts = about("猫が庭で寝ている。東京は晴れだった。\nकल बारिश हुई। दिल्ली बड़ा शहर है।")
    found = [facts.text_of(aid.citations[0]) for aid in reading_aids(facts, "東京の天気。\nदिल्ली में")]
    assert found == ["東京は晴れだった。", "दिल्ली बड़ा शहर है।"]


def test_a_stretch_goes_by_its_own_words_first_and_else_by_its_sentence():
    rationale = "Nothing here. Captain Sarah Moore met fog and 3 whales."
    stretches = [match.span() for match in re.finditer("fog|3 whales", rationale)]
    fog, whales = ([FACTS.text_of(one) for one in aid.citations] for aid in reading_aids(FACTS, rationale, stretches))
    assert fog[0] == whales[1] == "Fog delayed it." and "Sarah" in whales[0]
    assert reading_aids(FACTS, rationale)[0].citations == reading_aids(FACTS, "A secret.")[0].citations == []


def test_true_and_false_claims_about_typology_light_the_same():
    relatives = [{"name": name, "value": "1", "rank": rank} for rank, name in enumerate(["Finnish", "Saami"], 1)]
    facts = facts_of_line(line(BLOCKS["text"], {"type": "typology", "family": relatives, "area": []}))
    for true, false, lit in [
        ("Saami has value 1.", "Saami has value 0.", ["1:family/1"]),
        ("The closest relative, Finnish, has value 1.", "The closest relative, Saami, has value 1.", ["1:family"]),
        ("Most family neighbours have 1.", "Most family neighbours have 0.", ["1:family"]),
    ]:
        assert [aid.citations for aid in reading_aids(facts, f"{true} {false}", answer="1")] == [lit, lit]


def test_the_right_sentence_of_a_long_source_is_mostly_among_the_first_three(data_dir):
    hits = []
    for sample, stretch, (first, last) in studies.faithbench_pointers(data_dir, (7, 9, 11, 15)):
        [aid] = reading_aids(about(sample["source"]), sample["summary"], [stretch])
        lit = [map(int, citation.removeprefix("0:").split("-")) for citation in aid.citations]
        hits.append(any(start < last and first < end for start, end in lit))
    assert len(hits) == 175 and sum(hits) >= 0.85 * 175


@pytest.mark.parametrize(
    ("text", "changed"),
    [
        ("It carried 1,250 passengers.", r"1,[0-5]\d0"),
        ("Lima scored in the 67th minute.", r"[5-8](1st|2nd|3rd|[04-9]th)"),
        ("Wind reached 12.45 knots.", r"1\d\.\d\d"),
        ("It opened in 2015.", r"201[0-3]"),
        ("It has an 80-metre mast.", None),
        ("It has a 4800mAh battery.", r"\d\d00"),
        ("She signed a four-year deal.", "three|five|six"),
        ("Its captain was Sarah Moore.", r"[A-Z][a-z]+"),
        ("It sailed to Brazil.", r"[A-Z][a-z]+"),
        ("It carried about 1,250 passengers.", None),
        ("Of 1,250 passengers, all 1250 were safe.", None),
        ("3. The ferry left.", None),
        ("They won 3-2 at 10:45 on 2024-05-17 with an XP6.", None),
        ("It rained on Monday and Tuesday.", None),
        ("It was built in Osaka, Japan.", None),
    ],
)
def test_a_change_keeps_the_form_and_leaves_alone_what_would_show_or_stay_true(text, changed):
    made = [plant(about(text), text, None, seed) for seed in range(12)]
    if changed:
        assert all(re.fullmatch(changed, one.text[one.start : one.end]) and one.text != text for one in made)
        assert len({one.text for one in made}) > 1
    else:
        assert made == [None] * 12


def test_only_what_came_from_the_evidence_is_changed_and_never_to_what_it_supports():
    assert plant(FACTS, "It carried 77 cars.", None, 0) is None
    assert plant(about("The mast is 44 m. Rain fell."), "Dogs barked 44 times.", None, 0) is None
    assert (
        plant(facts_of_line({"prompt": "It had 44 cars.", "question": "Why 44?"}), "It had 44 cars.", None, 0) is None
    )
    facts = about("The wind was 5 knots, then 4.3 knots.")
    assert {plant(facts, "The wind was 5 knots.", None, seed).text for seed in range(9)} == {"The wind was 6 knots."}


@given(st.lists(st.sampled_from([*REPORT.split(), *"0 0.05 9 99 100 1000 ٤٢ 3rd an \n May 1e9 007".split(" ")])))  # noqa: SIM905
def test_any_text_gives_one_change_or_none(words):
    text = " ".join(words)
    if made := plant(about(text), text, None, 0):
        assert text.startswith(made.text[: made.start]) and text.endswith(made.text[made.end :]) and made.text != text


def test_in_real_outputs_the_change_is_nowhere_in_the_evidence_and_the_aids_light_as_before(data_dir):
    outputs = [one for domain in ("football", "gsmarena") for one in studies.d2t(data_dir, domain)[:25]]
    outputs += [
        ([{"type": "text", "text": one["source"]}], one["summary"]) for one in studies.faithbench(data_dir)[::5]
    ]
    planted = 0
    for seed, (blocks, text) in enumerate(outputs):
        facts = facts_of_line({"evidence": blocks})
        if made := plant(facts, text, None, seed):
            planted += 1
            assert terms_of(made.text[made.start : made.end])[0] not in terms_of(facts.evidence_text())
            before, after = reading_aids(facts, text), reading_aids(facts, made.text)
            assert [len(aid.citations) for aid in before] == [len(aid.citations) for aid in after]
            [truth] = terms_of(re.match("The evidence has “(.*?)”", made.fact)[1])[:1]
            [sentence] = [aid for aid in after if aid.start <= made.start < aid.end]
            [mark] = reading_aids(facts, made.text, [(made.start, made.end)])
            for aid in (sentence, mark):
                assert truth in terms_of(" ".join(map(facts.text_of, aid.citations)))
    assert planted > 0.8 * len(outputs)


def test_a_study_on_any_evidence_gets_its_share_of_trials(study, annotator):
    study.catch_share = 0.5
    study.save()
    add_items(study, 12, evidence=[{"type": "text", "text": REPORT}])
    add_run(study, rationale="It carried 1,250 passengers.")
    person = Annotator(annotator)
    person.label_all()
    person.lock()
    trials = [text for text in annotator.reviews.values_list("planted", flat=True) if text]
    assert 0 < len(trials) < 12 and all(re.fullmatch(r"It carried 1,(?!250)\d+ passengers.", text) for text in trials)
