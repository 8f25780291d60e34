import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import stdtr
from statsmodels.stats import contingency_tables
from statsmodels.stats.multitest import multipletests

from evaluation.significance import benjamini_yekutieli, holm, mcnemar, t_below

SIZES = st.integers(0, 300) | st.integers(0, 10**6)


@given(SIZES, st.integers(0, 3000))
def test_mcnemar_equals_statsmodels(fewer, lead):
    expected = contingency_tables.mcnemar([[0, fewer], [fewer + lead, 0]], exact=True).pvalue
    assert mcnemar(fewer, fewer + lead) == mcnemar(fewer + lead, fewer)
    assert mcnemar(fewer, fewer + lead) == pytest.approx(expected, rel=1e-6, abs=1e-250)


def test_no_discordant_pair_is_no_evidence():
    assert mcnemar(0, 0) == 1


@given(st.floats(-8, 8) | st.floats(-1e13, 1e13), SIZES)
def test_students_t_equals_scipy(t, df):
    assert t_below(t, df + 2) == pytest.approx(stdtr(df + 2, t), rel=1e-6, abs=1e-250)


@given(st.lists(st.floats(0, 1) | st.sampled_from([0.001, 0.01]), min_size=1, max_size=40).map(np.array))
def test_the_corrections_equal_statsmodels(p):
    assert benjamini_yekutieli(p) == pytest.approx(multipletests(p, method="fdr_by")[1])
    assert holm(p) == pytest.approx(multipletests(p, method="holm")[1])
