"""What a judge and the list of outputs cost as a study grows: python -m benchmarks.outputs [--items N N ...]

Simulated studies on SQLite, with one run, one simulated review of each output, and a judge that has only its last 500
outputs left. Those go to a loopback mock in this process. Times are CPU seconds.
"""

import argparse
import os
import random
import tempfile
import time

import django

from tests.inference.mock_server import MockServer

CALLS = 500


def cpu(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def measure(count):
    from django.db import transaction

    from annotation.db import insert_rows, to_json
    from annotation.models import Judgement, Review, Role, Study
    from annotation.services.runs import executions, judges
    from annotation.services.runs.cases import CaseId
    from annotation.services.runs.outputs import Filters, Search
    from inference.settings import Settings
    from tests.cast import add_items, add_member, add_run, client_for

    rng, study = random.Random(0), Study.objects.create(name=f"s{count}")
    add_items(study, count)
    outputs = list(add_run(study).predictions.order_by("item").values_list("pk", flat=True))
    member = add_member(study, "res", Role.RESEARCHER)
    execution = judges.judge_save(judges.judge_draft(study, judges.JudgeRequest(Settings("j"), {"endpoint": "lab"})))

    def rows(owner, some, state):
        return (
            (owner, pk, state, to_json({"contradicts": rng.random() < 0.3, "kinds": [], "spans": []})) for pk in some
        )

    with transaction.atomic():
        insert_rows(Review, ["member", "prediction", "state", "answers"], rows(member.pk, outputs, "done"))
        judged = rows(execution.judge_id, outputs[:-CALLS], "ok")
        insert_rows(Judgement, ["judge", "prediction", "status", "answers"], judged)
    client = client_for(member.user)

    def page(path):
        assert client.get(study.url + path, SERVER_NAME="localhost").status_code == 200

    def through_the_api():
        search, cursor = Search(study, Filters(judge="j", show="disagree")), CaseId(0, 0, 0)
        while cursor is not None:
            _, cursor = search.after(cursor, 1000)

    page("outputs/?where=warm=up")
    works = {
        "resuming the judge": lambda: executions.execution_run(execution),
        "judge's page": lambda: page(f"judges/{execution.judge_id}/"),
        "all outputs": lambda: page("outputs/"),
        "disagreements": lambda: page("outputs/?judge=j&show=disagree"),
        "finding all by the API's cursor": through_the_api,
    }
    print(f"{count:,} outputs:", "; ".join(f"{name} {cpu(work):.2f}" for name, work in works.items()), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--items", type=int, nargs="+", default=[10_000, 100_000])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, MockServer(record=False).running() as mock:
        os.environ.update(
            ANNOLECT_HOME=home, DJANGO_SETTINGS_MODULE="annolect.settings", ANNOLECT_ENDPOINT_LAB=mock.url
        )
        os.environ.pop("DATABASE_URL", None)
        django.setup()
        from annotation.services.ops.database import database_prepare

        database_prepare()
        for count in options.items:
            measure(count)


if __name__ == "__main__":
    main()
