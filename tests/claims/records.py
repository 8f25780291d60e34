"""Real evidence records, drawn from the bundled URIEL+."""

from functools import cache

from typology.items import sample_items


@cache
def real_records():
    return [item["evidence"] for item in sample_items(per_stratum=15, seed=0)]
