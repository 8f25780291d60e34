"""Make a study of the WALS metalinguistic benchmark, or build such a benchmark from a CLDF dataset.

Without --from or --kb it downloads the released files (5 MB) into the data folder, once. See docs/wals.md.
"""

from argparse import ArgumentParser
from dataclasses import fields
from pathlib import Path
from typing import Any

from annolect.errors import UserError
from annotation.management.base import progress_bar
from annotation.management.batch_options import BatchCommand
from annotation.services.typology.sampling import BenchmarkOptions, benchmark_download, benchmark_draft, questions_read
from typology.benchmark import Benchmark, benchmark_from
from typology.benchmark_files import JOSHI, find_file, locate, read_benchmark, write_benchmark
from typology.kb import open_kb
from typology.record import CONFIGURATIONS, FOLDS, SPLITS


class Command(BatchCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_mutually_exclusive_group(required=True).add_argument
        add("study", nargs="?", metavar="STUDY", help="load the items into this study; it is made if new")
        add("--out", type=Path, metavar="BATCH.jsonl", help="write the items as a batch file instead")
        add("--write", type=Path, metavar="FOLDER", help="write the whole benchmark in the released format instead")
        add = parser.add_mutually_exclusive_group().add_argument
        add("--from", dest="folder", type=Path, metavar="FOLDER", help="a local folder in the released format")
        add("--kb", metavar="uriel|PATH", help="build the benchmark from this knowledge base")
        add = parser.add_argument
        add("--wals", type=Path, metavar="PATH", help="WALS's languages.csv, or its folder")
        add("--joshi", type=Path, metavar="PATH", help=f"{JOSHI}, or its folder")
        add("--questions", type=Path, metavar="FILE", help="with --kb: a table with the columns feature and question")
        add("--split", dest="splits", action="append", default=[], choices=SPLITS, help="only this split; repeatable")
        add("--domain", dest="domains", action="append", default=[], metavar="NAME", help="only this one; repeatable")
        add("--wals-100", action="store_true", help="only the 100-language sample")
        add("--per-feature", type=int, metavar="N", help="draw up to N languages for each feature")
        add("--fold", type=int, metavar="K", help=f"only this one of {FOLDS} folds of each feature's languages")
        add("--evidence", nargs="?", const="all", choices=CONFIGURATIONS, help="add evidence; by default zero-shot")
        super().add_arguments(parser)

    def handle(self, **given: Any) -> None:
        options = BenchmarkOptions(**{field.name: given[field.name] for field in fields(BenchmarkOptions)})
        if given["write"] and options != BenchmarkOptions(splits=[], domains=[], seed=options.seed):
            raise UserError("--write saves the whole benchmark. Choose items when you load it with --from.")
        benchmark = self.built(given) if given["kb"] else self.released(given)
        if given["write"]:
            write_benchmark(benchmark, given["write"])
            self.tell([*benchmark.kb.notes, f"Wrote {len(benchmark.kb.features):,} questions to {given['write']}."])
        else:
            study = self.study(given["study"])
            self.deliver(benchmark_draft(benchmark, options, study=study), study, given["out"])

    def built(self, given: dict[str, Any]) -> Benchmark:
        if given["wals"]:
            raise UserError("--wals is for the released format. With --kb, the dataset has its own languages.")
        kb = open_kb(given["kb"], glottolog=given["glottolog"])
        questions = given["questions"] and questions_read(given["questions"])
        return benchmark_from(kb, questions, given["seed"], find_file(JOSHI, given["joshi"]))

    def released(self, given: dict[str, Any]) -> Benchmark:
        if given["questions"] or given["glottolog"]:
            raise UserError("--questions and --glottolog are for a benchmark that is built with --kb.")
        if given["folder"]:
            return read_benchmark(locate(given["folder"], given["wals"], given["joshi"]))
        with progress_bar("Downloading", "files") as progress:
            return read_benchmark(benchmark_download(given["wals"], given["joshi"], progress))
