import hashlib
import json
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pytest

from annolect.errors import UserError
from tests.typology.toys import changed, random_kb, served
from typology.benchmark import benchmark_from, benchmark_items, choose_cells
from typology.benchmark_files import locate, read_benchmark, write_benchmark
from typology.downloads import PINNED, download
from typology.knowledge_base import Language
from typology.predictors import language_predictors

LINE = {
    "feature_id": "1A",
    "feature_name": "Tone",
    "domain": "Phonology",
    "question": "Tone in <LANGUAGE>?",
    "possible_answers": "Yes; No; Yes",
    "ground_truth": {"Aa": "Yes"},
}


@pytest.fixture(scope="module")
def released(data_dir):
    return read_benchmark(locate(data_dir / "wals-benchmark"))


def test_the_release_has_the_papers_counts_and_baselines(released):
    items = list(benchmark_items(released, choose_cells(released)))
    by_feature = defaultdict(list)
    for item in items:
        by_feature[item["meta"]["feature"]].append(item)
    assert (len(by_feature), len({item["meta"]["language"] for item in items}), len(items)) == (192, 2660, 76_475)
    assert len({item["id"] for item in items}) == 76_475
    chance = np.mean([1 / len(asked[0]["options"]) for asked in by_feature.values()])
    majority = np.mean([max(Counter(i["gold"] for i in asked).values()) / len(asked) for asked in by_feature.values()])
    # Counting the three repeated options twice, as they are listed, would give 0.23373.
    assert (round(chance, 5), round(majority, 4)) == (0.23377, 0.5435)
    domains = Counter(asked[0]["meta"]["domain"] for asked in by_feature.values())
    assert [count for _, count in domains.most_common()] == [56, 29, 26, 20, 17, 13, 12, 8, 7, 2, 1, 1]
    assert released.kb.notes == (
        "3 features (144L, 144M, 144U) are listed with a repeated option, which now appears once.",
    )


def test_languages_are_joined_to_wals_and_the_predictors(released):
    items = {item["id"]: item for item in benchmark_items(released, choose_cells(released, sample_only=True))}
    areas = Counter({item["meta"]["language"]: item["meta"]["macroarea"] for item in items.values()}.values())
    assert sorted(areas.values()) == [7, 13, 17, 17, 18, 28]
    assert items["eng:1A"]["question"] == "How large is the consonant inventory in the English language?"
    english, basque, mandarin = (items[f"{key}:1A"]["meta"] for key in ("eng", "bsq", "mnd"))
    assert (english["glottocode"], english["family"], basque["family"]) == ("stan1293", "Indo-European", "Basque")
    assert (english["joshi_class"], basque["joshi_class"], english["distance_to_english"]) == (5, 4, 0)
    assert mandarin["wikipedia_size"] > 10**6


def test_the_pinned_checksums_are_those_of_the_release(data_dir):
    files = [*data_dir.glob("wals-benchmark/*"), data_dir / "wals-cldf/languages.csv", *data_dir.glob("joshi/*.codes")]
    found = {file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in files}
    assert found == {url.rpartition("/")[2]: checksum for url, checksum in PINNED.items()}


def test_predictors_that_are_unknown_are_absent(tmp_path):
    (tmp_path / "joshi").write_text("deu,5,german\nfas,4,persian\nnan,1,min nan\n")
    languages = [Language("g", "Deutsch", "stan1295", "deu"), Language("p", "Farsi", iso="pes"), Language("x", "X")]
    german, persian, unknown = language_predictors(languages, tmp_path / "joshi")
    assert (german["joshi_class"], persian["joshi_class"], german["endangerment"], unknown) == (5, 4, 0, {})
    assert 0 < german["distance_to_english"] < persian["distance_to_english"] < 1


def test_folds_partition_the_cells_whatever_the_filter():
    benchmark = benchmark_from(random_kb(0))
    folds = [set(map(tuple, choose_cells(benchmark, fold=fold))) for fold in range(1, 11)]
    assert sum(map(len, folds)) == len(set().union(*folds)) == (benchmark.kb.matrix >= 0).sum()
    assert set(map(tuple, choose_cells(benchmark, fold=3, domains=["a"]))) == {c for c in folds[2] if c[1] % 2 == 0}
    assert set(Counter(choose_cells(benchmark, per_feature=3)[:, 1]).values()) == {3}


def test_changing_a_folds_answers_changes_nothing_but_gold():
    benchmark = benchmark_from(random_kb(1))
    cells = choose_cells(benchmark, fold=2)
    other = replace(benchmark, kb=changed(benchmark.kb, cells, 0))
    assert np.array_equal(choose_cells(other, fold=2), cells)
    pairs = list(zip(*(benchmark_items(one, cells, configuration="all") for one in (benchmark, other)), strict=True))
    assert all(one.pop("gold") != two.pop("gold") and one == two for one, two in pairs)
    assert any(one["evidence"]["anchors"] and one["evidence"]["family"] for one, _ in pairs)


def test_splits_are_by_feature_and_stratified_by_domain():
    benchmark = benchmark_from(random_kb(0, features=40))
    dealt = Counter((feature.type, benchmark.splits[feature.id]) for feature in benchmark.kb.features)
    assert dealt == {(kind, split): n for kind in "AB" for split, n in (("train", 14), ("validation", 3), ("test", 3))}
    assert benchmark.splits != benchmark_from(random_kb(0, features=40), seed=1).splits


def test_a_written_benchmark_reads_back_the_same(tmp_path):
    kb = random_kb(2)
    languages = (replace(kb.languages[0], name=kb.languages[1].name), *kb.languages[1:])
    features = (replace(kb.features[0], values=("a; b", "c", "d", "e")), *kb.features[1:])
    benchmark = benchmark_from(replace(kb, languages=languages, features=features), {"f1": "Is <LANGUAGE> so?"})
    write_benchmark(benchmark, tmp_path / "out")
    copy = read_benchmark(locate(tmp_path / "out"))
    assert set(copy.kb.languages) == set(benchmark.kb.languages)
    assert set(copy.kb.features) == set(benchmark.kb.features)
    assert copy.splits == benchmark.splits
    before, after = ({i["id"]: i["gold"] for i in benchmark_items(one, choose_cells(one))} for one in (benchmark, copy))
    assert before == after
    assert copy.kb.features[copy.kb.feature_index["f1"]].ask("Aa") == "Is Aa so?"
    with pytest.raises(UserError, match="already has"):
        write_benchmark(benchmark, tmp_path / "out")


@pytest.mark.parametrize("questions", [{"nope": "<LANGUAGE>?"}, {"f0": "No slot?"}])
def test_a_bad_question_is_refused(questions):
    with pytest.raises(UserError, match=next(iter(questions))):
        benchmark_from(random_kb(0), questions)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (LINE, "has come before"),
        (LINE | {"question": "Tone?"}, "needs <LANGUAGE>"),
        (LINE | {"possible_answers": "Yes"}, "2 to 30 options"),
        (LINE | {"ground_truth": {"Aa": "Maybe"}}, "'Maybe' is not among"),
        (LINE | {"ground_truth": []}, "expected JSON"),
        ([], "expected JSON"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, message):
    (tmp_path / "test.jsonl").write_text(f"{json.dumps(LINE)}\n{json.dumps(line)}\n")
    with pytest.raises(UserError, match=f"test.jsonl, line 2: .*{message}"):
        read_benchmark(locate(tmp_path))


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A folder and its address on loopback."""
    folder = tmp_path / "site"
    folder.mkdir()
    with served(folder, monkeypatch) as address:
        yield folder, address


def test_a_download_is_checked_kept_and_repaired(site, tmp_path):
    (folder, address), cache = site, tmp_path / "cache"
    (folder / "test.jsonl").write_bytes(b"right")
    pinned = {f"{address}/test.jsonl": hashlib.sha256(b"right").hexdigest()}
    download(cache, pinned)
    (cache / "test.jsonl").write_bytes(b"damaged")
    download(cache, pinned)
    (folder / "test.jsonl").unlink()
    assert (download(cache, pinned) / "test.jsonl").read_bytes() == b"right"


@pytest.mark.parametrize(("name", "message"), [("test.jsonl", "pinned checksum"), ("gone.jsonl", "404")])
def test_a_wrong_or_missing_download_leaves_nothing(site, tmp_path, name, message):
    (site[0] / "test.jsonl").write_bytes(b"changed")
    with pytest.raises(UserError, match=message):
        download(tmp_path / "cache", {f"{site[1]}/{name}": hashlib.sha256(b"right").hexdigest()})
    assert not list((tmp_path / "cache").iterdir())
