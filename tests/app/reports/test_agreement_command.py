import json

import pytest
from django.core.management import call_command
from sklearn.metrics import cohen_kappa_score

from annolect.errors import UserError

ANA, BEN = ["None", "NA", "007", "007", "NA", "None"], ["None", "007", "007", "007", "None", "None"]
WIDE = "item,ana,ben\n" + "".join(f"i{n},{a},{b}\n" for n, (a, b) in enumerate(zip(ANA, BEN, strict=True)))
LONG = "item,rater,label\n" + "".join(
    f"i{n},{who},{v}\n" for who, said in (("ben", BEN), ("ana", ANA)) for n, v in enumerate(said)
)


@pytest.fixture
def run(tmp_path, capsysbinary):
    def run(content, *options):
        (tmp_path / "ratings.csv").write_text(content)
        call_command("agreement", tmp_path / "ratings.csv", *options)
        printed = capsysbinary.readouterr().out.decode()
        return json.loads(printed) if "--json" in options else printed

    return run


def test_long_and_wide_files_give_the_same_figures(run):
    found = run(LONG, "--json")
    assert found == run(WIDE, "--json")
    assert found["cohen_kappa"]["value"] == pytest.approx(cohen_kappa_score(ANA, BEN))
    for name in ("fleiss_kappa", "krippendorff_alpha", "gwet_ac1"):
        assert found[name]["low"] < found[name]["value"] < found[name]["high"]


def test_an_order_declares_the_whole_scale(run):
    scale = ["None", "unused", "NA", "007"]
    found = run(WIDE, "--order", ",".join(scale), "--json")
    assert found["level"] == "ordinal"
    assert found["cohen_kappa_linear"]["value"] == pytest.approx(
        cohen_kappa_score(ANA, BEN, labels=scale, weights="linear")
    )


def test_undefined_is_null_with_a_reason(run):
    found = run("item,ana,ben\na,x,x\nb,x,x\n", "--json")
    assert found["fleiss_kappa"]["value"] is None and "every rating is the same" in found["fleiss_kappa"]["reason"]


def test_text_states_blanks_and_repeats(run):
    text = run(LONG + "i0,cy,\ni0,ana,None\n")
    assert "12 ratings of 6 items by 2 raters" in text and "1 blank rating" in text and "same rater: 1 row" in text


def test_a_word_for_a_gap_counts_as_typed_until_it_is_named(run):
    assert "--missing NA" in run(WIDE) and "“Ana” and “ana”" in run(LONG + "i0,Ana,007\n")
    found = run(WIDE, "--missing", "NA", "--json")
    assert (found["blank"], found["cohen_kappa"]["n"], found["cohen_kappa"]["value"]) == (2, 4, 1)


def test_words_need_an_order_to_be_ordinal(run):
    with pytest.raises(UserError, match="--order"):
        run(WIDE, "--level", "ordinal")


def test_a_scale_may_start_below_zero(run):
    found = run("item,ana,ben\na,-1,0\nb,1,1\nc,-1,-1\n", "--order", "-1,0,1", "--json")
    expected = cohen_kappa_score([-1, 1, -1], [0, 1, -1], weights="linear")
    assert found["cohen_kappa_linear"]["value"] == pytest.approx(expected)


def test_it_says_how_the_file_was_read(run):
    assert 'Layout: wide (a row per item, a column per rater).\n  Fields: item.\n  2 raters: "ana", "ben".' in run(WIDE)


def test_counts_give_no_figure_on_a_rater_or_a_pair(run):
    found = run("item,x,y\na,2,0\nb,0,2\nc,1,1\nd,2,0\n", "--layout", "counts", "--json")
    assert found["fleiss_kappa"]["value"] == pytest.approx(7 / 15)
    assert "cohen" not in json.dumps([list(found), found["tables"]]).lower() and "raters" not in found["tables"]
