"""Run by factgenie's own interpreter: reads spans as JSON, and prints its `iaa f1` scores and their CPU seconds."""

import json
import sys
import time

import pandas as pd
from factgenie.iaa.f1 import compute_f1_scores

if __name__ == "__main__":
    given = json.load(sys.stdin)
    where = {"dataset": "d2t", "split": "test", "setup_id": "all"}
    columns = ["campaign_id", "example_idx", "annotation_start", "annotation_end", "annotation_type"]
    spans = pd.DataFrame(given["spans"], columns=columns).assign(annotator_group=0, **where)
    examples = pd.DataFrame({**where, "example_idx": given["examples"]})
    start = time.process_time()
    found = compute_f1_scores(spans, [("reference", 0), ("other", 0)], examples, match_mode=given["mode"])
    print(json.dumps([time.process_time() - start, found["precision"], found["recall"], found["f1"]]))
