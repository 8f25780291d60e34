"""What the migrations do to runs and judges of 0.1.0, in states that tests/stored does not hold."""

import json
import subprocess
import sys

import pytest

from tests.inference.mock_server import MockServer
from tests.live import ROOT, Server

# It stops at the tables of 0.1.0, and fills them through that version's models.
OLD_ROWS = """
import django
django.setup()
from dataclasses import asdict
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from inference.settings import Limits, Settings

executor, released = MigrationExecutor(connection), [("annotation", "0002_installation")]
executor.migrate(released)
apps = executor.loader.project_state(released).apps

def study_of(name, **fields):
    study = apps.get_model("annotation", "Study").objects.create(name=name)
    batch = study.batches.create(name="b", state="open", size=2)
    for key in "ab":
        study.items.create(batch=batch, key=key, shuffle=0, places=1, options=["no", "yes"], prompt="Rain.", **fields)
    return study

def execute(run, job, settings, state="done"):
    limits = asdict(Limits(endpoint="lab"))
    run.executions.create(job=job, state=state, settings=asdict(settings), limits=limits, provenance={})

for name, fields in {"passages": {"question": "Wet?"}, "typology": {"evidence": {"area": []}}}.items():
    run = study_of(name, **fields).runs.create(name="r", backend="openai", configuration="base")
    execute(run, "predict", Settings("m", configuration="base"))

study = study_of("judged")
for name, settings, verdicts in [
    ("whole", Settings("j"), [True, False]),
    ("half", Settings("j"), [True, None]),
    ("warm", Settings("j", temperature=1), [False, False]),
]:
    run = study.runs.create(name=name)
    execute(run, "judge", settings, "stopped" if None in verdicts else "done")
    for item, said in zip(study.items.order_by("pk"), verdicts):
        reply = {"status": "ok", "rationale": "Old reason."}
        judged = {} if said is None else {"judge": "j", "judge_contradicts": said, "judge_reply": reply}
        run.predictions.create(item=item, value="no", rationale="Dry.", **judged)
"""


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    with MockServer().running() as mock:
        server = Server(tmp_path_factory.mktemp("home"), env={"ANNOLECT_ENDPOINT_LAB": mock.url})
        subprocess.run([sys.executable, "-c", OLD_ROWS], env=server.env, cwd=ROOT, check=True)
        yield server, mock


@pytest.mark.parametrize(("study", "seen"), [("passages", "all"), ("typology", "base")])
def test_a_base_run_that_was_sent_its_passages_is_recorded_as_having_seen_them(old, study, seen):
    record = json.loads(old[0].run("runs", study, "show", "--run", "r"))
    assert record["configuration"] == record["predict"]["settings"]["configuration"] == seen


def test_runs_that_one_model_judged_alike_share_a_judge_which_the_old_line_resumes(old):
    server, mock = old
    server.run("verify", "judged", "--run", "half", "--judge", "j", "--endpoint", "lab")
    columns = "'judge__name', 'prediction__run__name', 'answers__contradicts', 'reason'"
    rows = f"Judgement.objects.filter(judge__kind='llm').order_by('prediction').values_list({columns})"
    assert len(mock.requests) == 1
    assert server.python(f"for row in {rows}: print(*row)").splitlines() == [
        "j whole True Old reason.",
        "j whole False Old reason.",
        "j half True Old reason.",
        "j half True Because.",
        "j-2 warm False Old reason.",
        "j-2 warm False Old reason.",
    ]
