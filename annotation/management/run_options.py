"""The options that `predict`, `verify`, `runs` and `judges` share."""

import json
from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import Any

from annolect.errors import UserError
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
        "model settings (fixed once there are answers; only those given are sent)"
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


def add_control_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--background", action="store_true", help="go on with it on the workers")
    parser.add_argument("--workers", type=int, metavar="N", help="with --background: the most workers to use")
    parser.add_argument("--name", metavar="NAME", help="for `rename`: the new name")
    parser.add_argument("--yes", action="store_true", help="confirm `delete`")
    add_limit_arguments(parser)


def add_limit_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("endpoint and limits (may change when resuming)").add_argument
    add("--base-url", dest="base_urls", action="append", metavar="URL", help="repeat it to spread over several servers")
    add("--key-env", metavar="NAME", help="the variable with the key for --base-url; without it, none is sent")
    add("--endpoint", metavar="NAME", help="one defined by ANNOLECT_ENDPOINT_NAME, or openai or azure")
    add("--concurrency", type=int, metavar="N", help=f"calls at once (default: {Limits.concurrency})")
    add("--timeout", type=float, metavar="SECONDS", help=f"for one call (default: {Limits.timeout})")
    add("--retries", type=int, metavar="N", help=f"after a server error or timeout (default: {Limits.retries})")
    add("--context-window", type=int, metavar="TOKENS", help="fail longer prompts; with vllm, the context to load")
    add("--batch-size", type=int, metavar="N", help=f"requests per Batch API file (default: {Limits.batch_size})")
    add("--token-cap", type=int, metavar="N", help="stop before the input and output tokens pass this")
    add("--cost-cap", type=float, metavar="AMOUNT", help="stop before the cost passes this; needs both prices")
    add("--input-price", type=float, metavar="PRICE", help="per million tokens")
    add("--output-price", type=float, metavar="PRICE", help="per million tokens")


def settings_from(options: dict[str, Any]) -> Settings:
    values = given(Settings, options)
    if options.get("tensor_parallel"):
        values["engine"] = {**values.get("engine", {}), "tensor_parallel_size": options["tensor_parallel"]}
    if values.get("engine") and values.get("backend") != "vllm":
        raise UserError("--tensor-parallel and --engine belong to --backend vllm.")
    return Settings(**{"model": "", **values})


def text_in(path: Path | None, what: str) -> str:
    try:
        return path.read_text(encoding="utf-8-sig").strip() if path else ""
    except (OSError, UnicodeError) as error:
        raise UserError(f"Cannot read the {what} {path}: {error}") from None
