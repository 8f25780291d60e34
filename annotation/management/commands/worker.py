"""Run background work: imports and model runs. `serve` starts one whenever there is work.

Any number may run, on any host that has the same DATABASE_URL and REDIS_URL.
"""

from typing import Any

from annolect.processes import lower_priority
from annotation.management.base import AnnolectCommand


class Command(AnnolectCommand):
    def handle(self, *args: Any, **options: Any) -> None:
        from annotation.services.ops.worker import work

        lower_priority()
        self.stderr.write("The worker is waiting for work. Ctrl+C stops it.", style_func=str)
        work()
