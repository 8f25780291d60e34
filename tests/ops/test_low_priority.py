"""While a crowd is at work, reports are computed beside the web process, and come out the same."""

import psutil

from tests.live import Server
from tests.visitors import join

STUDY = """
from tests.cast import add_items, add_run
study = Study.objects.create(name="pilot")
add_items(study, 20)
add_run(study)
"""
CROWD = """
from annotation.services.work.rounds import step_current
from tests.cast import add_member
for n in range(5):
    step_current(add_member(Study.objects.get(), str(n)))
"""


def test_a_report_is_the_same_from_the_assistant_and_after_it_dies(tmp_path):
    with Server(tmp_path, "--no-worker") as server:
        server.python(STUDY)
        admin = join(server.url, server.admin_link)

        def processes():
            return set(psutil.Process(server.process.pid).children(recursive=True))

        def report():
            return admin.get("/s/pilot/report/download/json/").text

        alone, before = report(), processes()
        server.python(CROWD)
        assert report() == alone
        [assistant] = (process for process in processes() - before if process.nice() > psutil.Process().nice())
        assistant.kill()
        assert [report(), report()] == [alone, alone]
