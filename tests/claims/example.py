"""One evidence record, small enough to check a claim against by eye."""

OPTIONS = ["0", "1"]


def _rows(*rows):
    return [
        {"name": name, "value": value, "rank": rank, "distance": far} for rank, (name, value, far) in enumerate(rows, 1)
    ]


# Family: 4 Yes, 1 No. Area: 2 Yes, 3 No. Anchors: 2 lean to Yes, 1 to No.
EVIDENCE = {
    "language": {"name": "Lozi", "lineage": ["Atlantic-Congo", "Bantu"], "macroarea": "Africa"},
    "feature": {"id": "INV_VELAR_NASAL", "name": "Voiced velar nasal", "values": {"0": "No", "1": "Yes"}},
    "anchors": [
        {"feature": "P_TONE", "name": "Tone", "value": "1", "strength": 0.62, "counts": {"0": 20, "1": 80}},
        {"feature": "S_SOV", "name": "SOV order", "value": "0", "strength": -0.4, "counts": {"0": 30, "1": 50}},
        {"feature": "P_CLICKS", "name": "Clicks", "value": "0", "strength": 0.3, "counts": {"0": 70, "1": 40}},
    ],
    "family": _rows(
        ("Tswana", "1", 2), ("Southern Sotho", "1", 3), ("Pedi", "0", 4), ("Zulu", "1", 6), ("Even", "1", 7)
    ),
    "area": _rows(
        ("Kwangali", "0", 35.2),
        ("Mbunda", "0", 88),
        ("Luvale", "1", 140),
        ("Basa (Cameroon)", "0", 212),
        ("!Xóõ", "1", 1450),
    ),
}

ORDERS = ["SOV", "SVO", "No dominant order", "None", "Small"]
# Family: 3 SOV, 1 SVO, 1 No dominant order. Area: 2 None, 2 Small.
MULTI = {
    "language": {"name": "Lozi"},
    "feature": {"name": "Order of Subject, Object and Verb"},
    "family": _rows(
        ("Ainu", "SOV", 2), ("Bena", "SVO", 3), ("Cree", "SOV", 4), ("Dani", "No dominant order", 5), ("Ewe", "SOV", 6)
    ),
    "area": _rows(("Fur", "None", 10), ("Gbe", "Small", 20), ("Hani", "Small", 30), ("Ila", "None", 40)),
}
