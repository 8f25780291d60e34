"""The same eighteen ratings, laid out in each way that people bring them."""

import csv
import io
import json
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annolect.errors import UserError
from annotation.tables.files.readers import open_source
from annotation.tables.reading import Reading
from annotation.tables.records.ratings import read_ratings

TOOLS = Path(__file__).parent / "written_by_tools"
TEXTS = ["The soup was lovely", "Service took an hour", "Best bread in town", "The room smelled", "Again", "Cold, rude"]
GRID = [[{"p": "pos", "n": "neg"}[said] for said in item] for item in ("ppp", "nnn", "ppn", "npn", "ppp", "nnn")]
RATERS, IDS = ["ana", "ben", "cyd"], [f"q{n}" for n in range(6)]
BY_RATER = list(zip(*GRID, strict=True))
EXPECTED = sorted(sorted(labels) for labels in GRID)


def table(*rows):
    csv.writer(out := io.StringIO()).writerows(rows)
    return out.getvalue()


def wide(**more):
    return table(["id", *RATERS, *more], *([IDS[n], *GRID[n], *(its[n] for its in more.values())] for n in range(6)))


def forms(first=("Timestamp",), **more):
    rows = (
        [*(f"2024/03/0{n + 1} 10:00" for _ in first), *BY_RATER[n], *(its[n] for its in more.values())]
        for n in range(3)
    )
    return table([*first, *(f"Tone of: {text}" for text in TEXTS), *more], *rows)


def qualtrics(with_ids=True):
    own = ["StartDate", "EndDate", "Status", "ResponseId"]
    ids = [f'{{"ImportId":"{name}"}}' for name in ["a", "b", "c", "_recordId", *(f"QID{n}" for n in range(6))]]
    rows = [["t", "t", "IP Address", f"R_{RATERS[n]}", *BY_RATER[n]] for n in range(3)]
    preview = ["t", "t", "Survey Preview", "R_me", *["neg"] * 6]
    return table(
        [*own, *IDS],
        ["Start Date", "End Date", "Response Type", "Response ID", *TEXTS],
        *[ids] * with_ids,
        preview,
        *rows,
    )


def mturk(columns, cells):
    rows = [
        [f"H{n}", who, "Approved", TEXTS[n], *cells(GRID[n][place])]
        for n in range(6)
        for place, who in enumerate(RATERS)
    ]
    rejected = ["H0", "spammer", "Rejected", TEXTS[0], *cells("neg")]
    return table(["HITId", "WorkerId", "AssignmentStatus", "Input.review", *columns], *rows, rejected)


@pytest.fixture
def read(tmp_path):
    def read_content(content, **choices):
        path = content if isinstance(content, Path) else tmp_path / ("f.csv" if isinstance(content, str) else "f.json")
        if path is not content:
            path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
        source = open_source(path, reading := Reading(**choices))
        by_item = defaultdict(list)
        for rating in read_ratings(source, reading):
            by_item[rating.item] += filter(None, [rating.label])
        return sorted(sorted(labels) for labels in by_item.values() if labels), source.account

    return read_content


LAID_OUT = {
    "long": [
        table(["item", "rater", "label"], *([IDS[n], RATERS[r], GRID[n][r]] for n in range(6) for r in range(3))),
        table(["text", "rater", "label"], *([TEXTS[n], RATERS[r], GRID[n][r]] for n in range(6) for r in range(3))),
        [{"id": IDS[n], "labels": dict(zip(RATERS, GRID[n], strict=True))} for n in range(6)],
    ],
    "wide": [
        wide(),
        wide(majority=["pos", "neg"] * 3),
        wide(**{"Consensus label": ["pos", "neg"] * 3, "n": [3] * 6, "agree": ["TRUE"] * 6}),
        table(["text", *RATERS], *(["Same text", *labels] for labels in GRID)),
        {IDS[n]: dict(zip(RATERS, GRID[n], strict=True)) for n in range(6)},
        dict(zip(RATERS, BY_RATER, strict=True)),
    ],
    "raters-in-rows": [
        table(["coder", *"uvwxyz"], *([RATERS[r], *BY_RATER[r]] for r in range(3))),
        table(["", *IDS], *([RATERS[r], *BY_RATER[r]] for r in range(3))),
        table(["Name", *"uvwxyz"], *([f"Rater {r}", *BY_RATER[r]] for r in range(3))),
        {RATERS[r]: dict(zip(IDS, BY_RATER[r], strict=True)) for r in range(3)},
    ],
    "counts": [
        table(["item", "pos", "neg"], *([IDS[n], GRID[n].count("pos"), GRID[n].count("neg")] for n in range(6))),
        table(["pos", "neg", "Total"], *([labels.count("pos"), labels.count("neg"), 3] for labels in GRID)),
    ],
    "forms": [
        forms(),
        forms(["Zeitstempel"], **{"Your name": RATERS, "Any comments?": ["Fun to do", "", "Too long"]}),
        forms(["Start time", "Completion time"], Email=["anonymous"] * 3),
    ],
    "qualtrics": [qualtrics(), qualtrics(with_ids=False)],
    "mturk": [
        mturk(["Answer.tone.label", "Answer.comments"], lambda label: [label, ""]),
        mturk(["Answer.tone.pos", "Answer.tone.neg"], lambda label: [label == "pos", label == "neg"]),
        mturk(["Answer.taskAnswers"], lambda label: [json.dumps([{"tone": {"label": label}}])]),
    ],
    "label-studio": [TOOLS / "label_studio.json"],
    "label-studio-table": [TOOLS / "label_studio.csv", TOOLS / "label_studio_min.json"],
    "argilla": [TOOLS / "argilla_flat.json"],
}


@pytest.mark.parametrize(("layout", "number"), [(name, n) for name, its in LAID_OUT.items() for n in range(len(its))])
def test_each_layout_is_recognised_and_can_be_named(read, layout, number):
    for choices in ({}, {"layout": layout}):
        found, account = read(LAID_OUT[layout][number], **choices)
        assert (account.layout, found) == (layout, EXPECTED)


@pytest.mark.parametrize(
    ("content", "notice"),
    [
        (LAID_OUT["wide"][1], 'Left out "majority", as computed'),
        (LAID_OUT["forms"][1], 'Left out "Any comments?", as answered in free text'),
        (LAID_OUT["qualtrics"][0], "Left out 1 response that Qualtrics marked as a preview"),
        (LAID_OUT["mturk"][0], "Left out 1 assignment that you rejected"),
        (TOOLS / "argilla_flat.json", "Left out 1 response that nobody submitted"),
        (TOOLS / "argilla.json", "does not say which responses were only drafts"),
        (wide(verdict2=[Counter(labels).most_common()[0][0] for labels in GRID]), '"verdict2" always agrees with most'),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_left_out_or_doubtful_is_said(read, content, notice):
    assert notice in "\n".join(read(content)[1].notices)


def test_the_raters_are_named(read):
    assert read(LAID_OUT["forms"][1])[1].raters == RATERS
    assert '3 raters: "ana", "ben", "cyd".' in read(wide())[1].details


@pytest.mark.parametrize(
    ("content", "advice", "choices"),
    [
        (
            table(["", *"uvwxyz"], *([RATERS[r], *BY_RATER[r]] for r in range(3))),
            "--layout",
            {"layout": "raters-in-rows"},
        ),
        (
            {RATERS[r]: dict(zip(TEXTS, BY_RATER[r], strict=True)) for r in range(3)},
            "--layout",
            {"layout": "raters-in-rows"},
        ),
        (wide(topic=["food", "staff"] * 3), "--ignore topic", {"ignore": ["topic"]}),
        (forms(Gender=["f", "m", "f"]), "--ignore Gender", {"ignore": ["Gender"]}),
        (forms(Gender=["f", "m", "f"]), "--map item=", {"mapping": {"item": ",".join(f"Tone of: {t}" for t in TEXTS)}}),
        (
            mturk(["Answer.tone", "Answer.topic"], lambda label: [label, "x"]),
            "--map label=",
            {"mapping": {"label": "Answer.tone"}},
        ),
    ],
    ids=lambda value: str(value)[:20],
)
def test_two_plausible_readings_stop_and_name_the_option(read, content, advice, choices):
    with pytest.raises(UserError, match=advice):
        read(content)
    assert read(content, **choices)[0] == EXPECTED


def test_counts_with_unequal_numbers_of_raters_are_not_taken_for_ratings(read):
    content = "item,yes,no,unsure\na,5,0,0\nb,0,4,0\nc,4,1,1\nd,0,0,5\ne,1,4,0\nf,4,0,0\n"
    with pytest.raises(UserError, match="--layout counts or --layout wide"):
        read(content)
    assert sum(map(len, read(content, layout="counts")[0])) == 29


def test_a_column_of_other_numbers_is_no_rater(read):
    rows = [[f"e{n}", 1 + n % 5, 1 + n % 5, 1 + (n + 1) % 5, 100 + 7 * n] for n in range(10)]
    with pytest.raises(UserError, match="--ignore words"):
        read(table(["id", *RATERS, "words"], *rows))


@given(
    st.lists(
        st.tuples(st.integers(1, 5), st.lists(st.integers(-1, 1), min_size=3, max_size=3)), min_size=2, max_size=12
    )
)
def test_ratings_in_a_grid_are_read_as_they_are_or_not_at_all(tmp_path_factory, items):
    grid = [[str(truth + error) for error in errors] for truth, errors in items]
    path = tmp_path_factory.getbasetemp() / "grid.csv"
    path.write_text(table(["item", *RATERS], *([f"e{n}", *labels] for n, labels in enumerate(grid))))
    try:
        ratings = read_ratings(open_source(path, Reading()), Reading())
    except UserError as error:
        assert " --" in str(error)
    else:
        assert [rating.label for rating in ratings] == [label for labels in grid for label in labels]


@pytest.mark.parametrize("mark", ["#", "|", "; ", ", "])
def test_labels_that_are_sets_have_no_order(read, mark):
    content = table(["item", "ana", "ben"], ["a", f"food{mark}price", f"price{mark}food"], ["b", "food", "food"])
    found, account = read(content)
    assert [len(set(labels)) for labels in found] == [1, 1]
    assert "read as sets" in account.notices[0]
    assert len(set(read(content, sets="none")[0][1])) == 2


def test_lists_are_sets_but_what_may_be_rankings_is_not_guessed(read):
    assert read([{"item": "a", "rater": who, "label": said} for who, said in (("x", ["b", "a"]), ("y", ["a", "b"]))])[
        0
    ] == [["a#b"] * 2]
    with pytest.raises(UserError, match="--sets # or --sets none"):
        read("item,ana,ben\na,x#y,y#x\nb,x#y,x#y")


def test_full_width_digits_are_digits(read):
    found, _ = read("item,rater,label\n1,r1,３\n１,r2,3\n2,r１,2.0\n2,r2,２")
    assert found == [["2", "2"], ["3", "3"]]


def test_reviews_of_two_runs_are_two_things_to_agree_on(read):
    content = "item,run,rater,contradicts\na,m,x,true\na,m,y,true\na,n,x,false\na,n,y,false"
    assert read(content)[0] == [["false"] * 2, ["true"] * 2]


def test_one_bad_cell_does_not_turn_counts_into_ratings(read):
    with pytest.raises(UserError, match="--layout counts"):
        read(LAID_OUT["counts"][0].replace("q1,0,3", "q1,n/a,3"))


def test_a_grid_that_starts_with_a_timestamp_is_not_taken_for_a_form(read):
    content = table(["timestamp", "essay", *RATERS], *([f"10:0{n}", IDS[n], *GRID[n]] for n in range(6)))
    with pytest.raises(UserError, match="--layout forms or --layout wide"):
        read(content)
    assert read(content, layout="wide", mapping={"item": "essay"}, ignore=["timestamp"])[0] == EXPECTED


def test_mturks_columns_in_another_letter_case(read):
    header, _, rows = LAID_OUT["mturk"][0].partition("\n")
    assert read(f"{header.upper()}\n{rows}")[0] == EXPECTED
