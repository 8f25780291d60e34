import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats.contingency import association, crosstab

from tests.typology.toys import changed, random_kb
from typology import neighbours, vote_baseline
from typology.distance import haversine_distances, tree_distances
from typology.evidence import EvidenceBuilder
from typology.items import build_items, cells_used, sample_items
from typology.kb import open_kb
from typology.knowledge_base import Feature, KnowledgeBase, Language
from typology.record import BLOCKS, CONFIGURATIONS, SELECTIONS, restrict
from typology.render import evidence_text
from typology.sampling import draw


def without_gold(items):
    return [{key: value for key, value in item.items() if key != "gold"} for item in items]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(1, 6), st.sampled_from(SELECTIONS), st.sampled_from(list(CONFIGURATIONS)))
def test_changing_held_out_values_changes_nothing_but_gold(seed, per_stratum, selection, configuration):
    kb = random_kb(seed)
    earlier = draw(kb, 1, seed + 1).cells
    cells = draw(kb, per_stratum, seed, exclude=earlier).cells
    other = changed(kb, np.concatenate([cells, earlier]), seed)
    assert np.array_equal(draw(other, per_stratum, seed, exclude=earlier).cells, cells)
    options = {"also_hide": earlier, "selection": selection, "configuration": configuration}
    before, after = (list(build_items(source, cells, **options)) for source in (kb, other))
    assert without_gold(before) == without_gold(after)
    assert all(one["gold"] != two["gold"] for one, two in zip(before, after, strict=True))


@pytest.mark.parametrize("selection", SELECTIONS)
def test_flipping_held_out_uriel_cells_changes_no_item(selection):
    kb = open_kb()
    cells = draw(kb, 10, 3).cells
    before, after = (build_items(source, cells, selection=selection) for source in (kb, changed(kb, cells, 0)))
    assert without_gold(before) == without_gold(after)


def test_changing_cells_that_are_not_held_out_does_change_the_evidence():
    kb = random_kb(1)
    cells = draw(kb, 2).cells
    others = draw(kb, 10, exclude=cells).cells
    assert without_gold(build_items(kb, cells)) != without_gold(build_items(changed(kb, others, 0), cells))


def test_the_builder_refuses_a_cell_that_it_can_see():
    kb = random_kb(2)
    held_out, visible = np.split(draw(kb, 1).cells, [1])
    with pytest.raises(ValueError, match="not held out"):
        EvidenceBuilder(kb, held_out).build(*visible[0])


@pytest.mark.parametrize("selection", SELECTIONS)
def test_no_item_shows_a_cell_that_another_asks_about(selection):
    kb = random_kb(3)
    cells = draw(kb, 6).cells
    items = build_items(kb, cells, selection=selection)
    asked, shown = cells_used(kb, ((item["meta"], item["evidence"]) for item in items))
    assert set(map(tuple, asked)) == set(map(tuple, cells))
    assert len(shown) > 100
    assert not set(map(tuple, asked)) & set(map(tuple, shown))


@pytest.mark.parametrize("seed", range(4))
def test_anchors_match_scipy_on_the_remaining_cells(seed):
    kb = random_kb(seed, languages=120)
    cells = draw(kb, 2, seed).cells
    matrix, checked = kb.hide(cells).matrix, 0
    for (row, column), item in zip(cells, build_items(kb, cells), strict=True):
        strengths = [abs(anchor["strength"]) for anchor in item["evidence"]["anchors"]]
        assert strengths == sorted(strengths, reverse=True)
        for anchor in item["evidence"]["anchors"]:
            other = kb.feature_index[anchor["feature"]]
            both = matrix[(matrix[:, column] >= 0) & (matrix[:, other] >= 0)]
            table = crosstab(both[:, column], both[:, other]).count
            assert abs(anchor["strength"]) == pytest.approx(association(table, method="cramer"), abs=0.0051)
            assert anchor["value"] == kb.features[other].values[matrix[row, other]]
            alike = both[both[:, other] == matrix[row, other], column]
            assert list(anchor["counts"].values()) == np.bincount(alike, minlength=len(item["options"])).tolist()
            checked += 1
    assert checked > 20


def ladder(known):
    """Feature 0 is the target. Feature n matches it in all but n languages, and language 0 has only those `known`."""
    target = np.arange(200) % 2
    matrix = np.column_stack([np.where(np.arange(200) > 199 - n, 1 - target, target) for n in range(20)])
    matrix[:, 2] = 1 - matrix[:, 2]
    matrix[0, [n for n in range(1, 20) if n not in known]] = -1
    languages = tuple(Language(str(row), str(row)) for row in range(200))
    kb = KnowledgeBase("Toy", "", languages, tuple(Feature(str(n), str(n)) for n in range(20)), matrix.astype(np.int8))
    return next(build_items(kb, np.array([[0, 0]])))["evidence"]["anchors"]


@pytest.mark.parametrize(
    ("known", "shown"),
    [
        (range(1, 20), [1, 2, 3, 4, 5]),
        ([2, 9, 10, 11, 12], [2, 9, 10]),
        ([2, 9, 11, 15, 16], [2, 9, 11, 15]),
        ([16, 17], []),
    ],
)
def test_anchors_come_from_the_top_ten_or_else_the_top_fifteen(known, shown):
    assert [int(anchor["feature"]) for anchor in ladder(known)] == shown


def test_a_negative_correlation_keeps_its_sign():
    assert [anchor["strength"] for anchor in ladder([1, 2, 3])] == [0.99, -0.98, 0.97]


@pytest.mark.parametrize("block, distances", [("family", tree_distances), ("area", haversine_distances)])
def test_nearest_selection_shows_the_nearest_five_with_a_value(block, distances):
    kb = random_kb(5)
    cells = draw(kb, 3).cells
    matrix, table = kb.hide(cells).matrix, distances(kb.languages)
    for (row, column), item in zip(cells, build_items(kb, cells, selection="nearest"), strict=True):
        expected = np.sort(table[row, (matrix[:, column] >= 0) & np.isfinite(table[row])])[:5]
        shown = item["evidence"][block]
        assert [one["distance"] for one in shown] == pytest.approx(expected, abs=0.51)
        assert [one["value"] for one in shown] == kb.values(kb.cells((one["id"], f"f{column}") for one in shown))
        for nearest in item["evidence"]["nearest"][block]:
            alike = matrix[:, column] == item["options"].index(nearest["value"])
            assert nearest["distance"] == pytest.approx(table[row, alike].min(), abs=0.51)


def test_coverage_takes_the_nearest_yes_then_new_features_then_known_alike_and_near():
    choice = neighbours.Choice(
        target=np.array([-1, 0, 0, 0, 0, 0, -1, 1, 1]),
        anchors=np.array([[1, 0, 0, 1, -1, 1, -1, -1, -1], [-1, -1, -1, -1, -1, -1, 0, -1, -1]]),
        own_anchors=np.array([1, 1]),
        binary=True,
    )
    # 7 is the nearest yes. 3 covers an anchor, is known and agrees; only 6 covers the other; 5 agrees; 1 is near.
    assert neighbours.coverage(choice) == [1, 3, 5, 6, 7]


def evidence_for(*languages, values=(1, 1, -1)):
    kb = KnowledgeBase(
        "Toy", "", languages, (Feature("f", "F"),), np.array(values[: len(languages)], dtype=np.int8)[:, None]
    )
    return next(build_items(kb, np.array([[0, 0]])))["evidence"]


@pytest.mark.parametrize(
    ("language", "why"),
    [
        (Language("a", "A", isolate=True), "isolate"),
        (Language("a", "A"), "family is not recorded"),
        (Language("a", "A", lineage=("Lonely",)), "none of its relatives"),
        (Language("a", "A", lineage=("Bookkeeping",)), "not a family"),
    ],
)
def test_unrelated_languages_never_pad_the_family(language, why):
    evidence = evidence_for(language, Language("b", "B", lineage=("Bookkeeping",)), Language("c", "C", isolate=True))
    assert evidence["family"] == evidence["area"] == []
    assert why in evidence["notes"]["family"]
    assert "location is not recorded" in evidence["notes"]["area"]
    assert evidence["notes"]["family"] in evidence_text(evidence)
    assert vote_baseline.predict(evidence, ["0", "1"]) is None


def test_a_short_family_says_so_and_shows_a_missing_value_as_missing():
    evidence = evidence_for(*(Language(name, name, lineage=("Fam",)) for name in "ABC"))
    assert [(one["name"], one["value"], one["shared"]) for one in evidence["family"]] == [
        ("B", "1", "Fam"),
        ("C", None, "Fam"),
    ]
    assert evidence["notes"]["family"] == "The database has only 2 relatives."


@pytest.mark.parametrize("configuration", CONFIGURATIONS)
def test_building_a_configuration_equals_restricting_the_full_record(configuration):
    kb = random_kb(6)
    cells = draw(kb, 2).cells
    for part, whole in zip(build_items(kb, cells, configuration=configuration), build_items(kb, cells), strict=True):
        assert tuple(block for block in BLOCKS if block in part["evidence"]) == CONFIGURATIONS[configuration]
        assert evidence_text(part["evidence"]) == evidence_text(restrict(whole["evidence"], configuration))


def test_the_default_sample_is_the_human_study():
    items = list(sample_items())
    assert len({item["id"] for item in items}) == 180
    assert {item["gold"] for item in items} == {"0", "1"}
    assert {item["meta"]["kb"] for item in items} == {"URIEL+ 1.3.2"}
    assert np.mean([len(evidence_text(item["evidence"]).encode()) for item in items]) < 1450
    assert all(item["evidence"]["language"]["name"] in item["question"] for item in items)
