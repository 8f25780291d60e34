"""The names of the rows that typology adds to a report's tables."""

VOTE_NAMES = {
    "anchors": "Anchor vote",
    "family": "Family vote",
    "area": "Area vote",
    "neighbours": "Family + area vote",
}
MAJORITY, CHANCE = "Majority", "Chance"
MAJORITY_BASELINE, CHANCE_BASELINE = "Majority baseline", "Chance baseline"
BASELINE_NAMES = (MAJORITY, CHANCE, MAJORITY_BASELINE, CHANCE_BASELINE)
