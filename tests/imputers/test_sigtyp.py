from tests.imputers import sigtyp

TABBED = "Neg=1 Separate word\tSNegVO=?|Roles=4 None (= only one)|Tone=?"


def test_untidy_features_are_read_and_filled_in_place():
    row = sigtyp.Row(["abc", "Abc", "1.0", "2.0", "Genus", "Family", "US"], TABBED)
    assert row.values == {"Neg": "1 Separate word", "SNegVO": "?", "Roles": "4 None (= only one)", "Tone": "?"}
    line = sigtyp.filled(row, {("abc", "SNegVO"): "2 Prefix", ("abc", "Tone"): "1 No tones"})
    assert line.endswith("US\tNeg=1 Separate word\tSNegVO=2 Prefix|Roles=4 None (= only one)|Tone=1 No tones")


def test_every_blinded_cell_of_the_real_file_is_a_gap_with_options(data_dir):
    files = [data_dir / "sigtyp2020" / f"{name}.csv" for name in ("train", "dev", "test_blinded")]
    train, dev, test = (sigtyp.read(path)[1] for path in files)
    kb = sigtyp.knowledge_base(train + dev + test)
    cells = kb.cells(sigtyp.blinded(test))
    assert len(cells) == files[2].read_text(encoding="utf-8").count("=?") == 2417
    assert set(kb.values(cells)) == {None}
    assert min(len(kb.features[column].values) for column in cells[:, 1]) >= 2
