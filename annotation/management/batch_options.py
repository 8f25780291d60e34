"""What the commands that make a batch from a knowledge base share."""

from argparse import ArgumentParser
from pathlib import Path

from annolect.text import plural
from annotation.management.base import AnnolectCommand, progress_bar
from annotation.models import Study
from annotation.services.data.loading import study_for_load
from annotation.services.ops.database import database_prepare
from annotation.services.typology.sampling import BatchDraft, draft_load, draft_write
from typology.record import SELECTIONS


class BatchCommand(AnnolectCommand):
    needs_database = False  # only when a study is named

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--glottolog", type=Path, metavar="FOLDER", help="take a CLDF dataset's genealogy from Glottolog's CLDF")
        add("--seed", type=int, default=0, metavar="S", help="of the draw (default 0)")
        add("--selection", choices=SELECTIONS, default=SELECTIONS[0], help="of neighbours (default %(default)s)")

    def study(self, name: str | None) -> Study | None:
        if name is None:
            return None
        database_prepare()
        return study_for_load(name)

    def deliver(self, draft: BatchDraft, study: Study | None, out: Path) -> None:
        self.tell(draft.notes)
        if study:
            with progress_bar("Loading", "%") as progress:
                result = draft_load(study, draft, progress)
            self.stdout.write("\n".join(result["lines"] + result["notices"]))
        else:
            with progress_bar("Making items") as progress:
                draft_write(draft, out, progress)
            self.tell([f"Wrote {plural(draft.size, 'item')} to {out}."])

    def tell(self, lines: list[str]) -> None:
        for line in lines:
            self.stderr.write(line, style_func=str)
