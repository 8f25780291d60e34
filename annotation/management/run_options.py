"""The options and output that `predict`, `runs` and `verify --judge` share."""

import json
import shlex
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from annolect.errors import UserError
from annotation.management.base import progress_bar
from annotation.models.runs import Execution, Run
from annotation.services.executions import execution_estimate, execution_run
from annotation.services.run_jobs import job_of
from annotation.services.run_lanes import Progress
from annotation.services.runs import judge_prepare
from inference.calls import FAILURES
from inference.settings import BACKENDS, SCHEMA_MODES, SERVER_DEFAULT, TOKEN_FIELDS, Limits, Settings, given


def _temperature(text: str) -> float | str:
    return text if text == SERVER_DEFAULT else float(text)


def _json_object(text: str) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except ValueError:
        value = None
    if not isinstance(value, dict):
        raise ArgumentTypeError("expected a JSON object, such as '{\"top_k\": 20}'")
    return value


def add_model_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group(
        "model settings (fixed once the run has answers; only those given are sent)"
    ).add_argument
    add("--backend", choices=BACKENDS, help="default: openai, which is any compatible server")
    add("--temperature", type=_temperature, metavar="T", help="with --answer-only, 0.2 unless given as 'default'")
    add("--top-p", type=float, metavar="P")
    add("--seed", type=int, metavar="S")
    add("--max-tokens", type=int, metavar="N", help="of each reply, hidden reasoning included")
    add("--token-field", choices=TOKEN_FIELDS, help="the request field that carries --max-tokens")
    add("--reasoning-effort", metavar="LEVEL")
    add("--schema", choices=SCHEMA_MODES, help="JSON-schema output; auto goes without where a server refuses it")
    add("--extra", type=_json_object, metavar="JSON", help="more request fields")
    add("--batch-api", action="store_true", help="use OpenAI's Batch API")
    add("--tensor-parallel", type=int, metavar="N", help="vllm: the number of GPUs")
    add("--engine", type=_json_object, metavar="JSON", help="vllm: more arguments of vllm.LLM")
    add_limit_arguments(parser)
    parser.add_argument("--retry-failed", action="store_true", help="also repeat the calls that failed")


def add_limit_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("endpoint and limits (may change when resuming)").add_argument
    add("--base-url", dest="base_urls", action="append", metavar="URL", help="repeat it to spread over several servers")
    add("--key-env", metavar="NAME", help="the variable with the key for --base-url (default: OPENAI_API_KEY)")
    add("--endpoint", metavar="NAME", help="one defined by ANNOLECT_ENDPOINT_NAME, or openai or azure")
    add("--concurrency", type=int, metavar="N", help=f"calls at once (default: {Limits.concurrency})")
    add("--timeout", type=float, metavar="SECONDS", help=f"for one call (default: {Limits.timeout})")
    add("--retries", type=int, metavar="N", help=f"after a server error or timeout (default: {Limits.retries})")
    add("--context-window", type=int, metavar="TOKENS", help="fail longer prompts, which Ollama would cut silently")
    add("--batch-size", type=int, metavar="N", help=f"requests per Batch API file (default: {Limits.batch_size})")
    add("--token-cap", type=int, metavar="N", help="stop before the run's input and output tokens pass this")
    add("--cost-cap", type=float, metavar="AMOUNT", help="stop before the run's cost passes this; needs both prices")
    add("--input-price", type=float, metavar="PRICE", help="per million tokens")
    add("--output-price", type=float, metavar="PRICE", help="per million tokens")


def settings_from(options: dict[str, Any]) -> Settings:
    values = given(Settings, options)
    if options.get("tensor_parallel"):
        values["engine"] = {**values.get("engine", {}), "tensor_parallel_size": options["tensor_parallel"]}
    if values.get("engine") and values.get("backend") != "vllm":
        raise UserError("--tensor-parallel and --engine belong to --backend vllm.")
    return Settings(**{"model": "", **values})


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


class NothingAnswered(UserError):
    pass


def summary(name: str, answered: int, failures: dict[str, int], tokens: tuple[int, int], where: str) -> str:
    """The closing line. It is raised where every item failed, so that a script does not take that for a result."""
    line = f"{name}: {answered:,} answered, {sum(failures.values()):,} failed"
    line += f"; {tokens[0]:,} input and {tokens[1]:,} output tokens." if tokens[0] else "."
    if failures:
        status = max(failures, key=failures.__getitem__)
        line += f" Most often `{status}` ({failures[status]:,}): {FAILURES.get(status, status)}."
        line += f" {where} gives the causes, and --retry-failed repeats them."
    if failures and not answered:
        raise NothingAnswered(line)
    return line


@contextmanager
def progress_bars(name: str) -> Iterator[dict[str, Progress]]:
    """One for items, and one for the steps that an imputer takes first. Each appears only if it is used."""
    with progress_bar(name) as progress, progress_bar("Imputing", "steps") as imputing:
        yield {"progress": progress, "imputing": imputing}


def run_in_foreground(execution: Execution, *, retry_failed: bool = False) -> str:
    """Show the estimate, work with a progress bar, and give the closing line."""
    run, judge = execution.run, execution.job == Execution.Job.JUDGE
    name = f"{run.name}{' (judge)' * judge}"
    say(f"{name}: {execution_estimate(execution, retry_failed=retry_failed)} to do.")
    try:
        with progress_bars(name) as bars:
            execution_run(execution, retry_failed=retry_failed, **bars)
    except UserError as error:
        raise UserError(f"{name} stopped. {error}\nWhat is stored stays, and the same command resumes.") from None
    statuses = job_of(execution).failures().values_list("judge_reply__status" if judge else "status", flat=True)
    where = f"`annolect runs {run.study.name} failures --run {shlex.quote(run.name)}{' --judge' * judge}`"
    tokens = execution.input_tokens, execution.output_tokens
    return summary(name, execution.done - execution.failed, Counter(statuses.iterator()), tokens, where)


def add_judge_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--judge", metavar="MODEL", help="also ask this LLM whether each rationale contradicts the evidence"
    )
    parser.add_argument("--replace-judge", action="store_true", help="drop an earlier judge's verdicts first")
    add_model_arguments(parser)


def judge_in_foreground(run: Run, options: dict[str, Any]) -> str:
    settings = settings_from({**options, "model": options["judge"]})
    execution = judge_prepare(run, settings, Limits().updated(options), replace_judge=options["replace_judge"])
    return run_in_foreground(execution, retry_failed=options["retry_failed"])
