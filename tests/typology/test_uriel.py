from collections import Counter

import numpy as np
import pytest

from annolect.errors import UserError
from typology.distance import haversine_distances, tree_distances
from typology.kb import open_kb
from typology.knowledge_base import Language
from typology.packing import pack, unpack
from typology.sampling import RESOURCE_GROUPS, draw, resource_groups


@pytest.fixture(scope="module")
def kb():
    return open_kb()


def test_the_snapshot_has_the_released_counts(kb):
    assert kb.matrix.shape == (len(kb.languages), len(kb.features)) == (4367, 828)
    assert ((kb.matrix >= 0).sum(), (kb.matrix == 1).sum()) == (777_812, 235_844)
    assert sum(language.lat is None for language in kb.languages) == 144
    assert sum(not language.lineage for language in kb.languages) == 120
    assert all(abs(language.lon) <= 180 for language in kb.languages if language.lon is not None)


def test_rows_and_columns_line_up_with_known_facts(kb):
    pairs = [("stan1293", "S_OBJECT_AFTER_VERB"), ("nucl1643", "S_OBJECT_AFTER_VERB"), ("zulu1248", "P_CLICKS")]
    assert kb.values(kb.cells(pairs)) == ["1", "0", "1"]
    basque, min_nan = (kb.languages[kb.language_index[key]] for key in ("basq1248", "minn1241"))
    assert (basque.isolate, basque.macroarea, min_nan.iso) == (True, "Eurasia", "nan")


def test_every_feature_has_its_own_plain_name(kb):
    names = [feature.name for feature in kb.features]
    assert len(set(names)) == 828
    assert not [name for name in names if "_" in name or name.isupper() or len(name) > 80]
    feature = kb.features[kb.feature_index["INV_VOICELESS_VELAR_PLOSIVE"]]
    assert feature.ask("Zulu") == "Does Zulu have the voiceless velar plosive [k] as in “skin”?"


def test_a_short_stratum_is_topped_up_from_the_next_group_and_says_so(kb):
    drawn, groups = draw(kb, 100, seed=7), resource_groups(kb)
    strata = Counter((kb.features[column].type, RESOURCE_GROUPS[groups[row]]) for row, column in drawn.cells)
    assert (strata.pop(("INV", "low")), strata.pop(("INV", "medium"))) == (14, 186)
    assert list(strata.values()) == [100] * 10
    assert drawn.notes == [
        "Too few INV cells for 100 per stratum: 14 in the low resource group. Drew 14 low, 186 medium, 100 high."
    ]
    assert len(set(map(tuple, drawn.cells))) == 1200
    assert None not in kb.values(drawn.cells)


def test_the_seed_decides_the_draw(kb):
    assert np.array_equal(draw(kb, 5, 1).cells, draw(kb, 5, 1).cells)
    assert not np.array_equal(draw(kb, 5, 1).cells, draw(kb, 5, 2).cells)


@pytest.mark.parametrize("arguments", [(0, 0), (5, -1)])
def test_a_senseless_draw_is_refused(kb, arguments):
    with pytest.raises(UserError):
        draw(kb, *arguments)


def test_packing_round_trips(kb):
    copy = unpack(pack(kb))
    assert (copy.label, copy.languages, copy.features) == (kb.label, kb.languages, kb.features)
    assert np.array_equal(copy.matrix, kb.matrix)


def test_tree_distance_counts_steps_and_tells_namesakes_apart():
    lineages = {
        "A": ("F", "West"),
        "B": ("F", "West"),
        "C": ("F",),
        "A dialect": ("F", "West", "A"),
        "D": ("G", "West"),
    }
    languages = [Language(name, name, lineage=lineage) for name, lineage in lineages.items()]
    assert tree_distances(languages, [0]).tolist() == [[0, 2, 3, 1, np.inf]]


def test_haversine_distance_crosses_the_date_line():
    places = [(0, 179.5), (0, -179.5), (90, 0), (None, None), (1, None)]
    languages = [Language(str(n), "", lat=lat, lon=lon) for n, (lat, lon) in enumerate(places)]
    assert haversine_distances(languages)[0] == pytest.approx([0, 111.195, 10007.56, np.inf, np.inf], abs=0.01)
