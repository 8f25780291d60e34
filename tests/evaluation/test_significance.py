from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats import contingency_tables
from statsmodels.stats.multitest import multipletests

from evaluation.statistics.significance import benjamini_yekutieli, holm, mcnemar

SIZES = st.integers(0, 300) | st.integers(0, 10**6)


@given(SIZES, st.integers(0, 3000))
def test_mcnemar_equals_statsmodels(fewer, lead):
    expected = contingency_tables.mcnemar([[0, fewer], [fewer + lead, 0]], exact=True).pvalue
    assert mcnemar(fewer, fewer + lead) == mcnemar(fewer + lead, fewer)
    assert mcnemar(fewer, fewer + lead) == pytest.approx(expected, rel=1e-6, abs=1e-250)


def test_no_discordant_pair_is_no_evidence():
    assert mcnemar(0, 0) == 1


@given(st.lists(st.floats(0, 1) | st.sampled_from([0.001, 0.01]), min_size=1, max_size=40).map(np.array))
def test_the_corrections_equal_statsmodels(p):
    assert benjamini_yekutieli(p) == pytest.approx(multipletests(p, method="fdr_by")[1])
    with patch("gc.collect"):  # statsmodels collects garbage in every Holm correction, which takes 0.1 s here
        assert holm(p) == pytest.approx(multipletests(p, method="holm")[1])
