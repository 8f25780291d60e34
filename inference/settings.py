"""What a run is asked to do. Settings decide the answers and are fixed for the run; limits only decide how it goes."""

import math
import platform
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from importlib import import_module
from types import ModuleType
from typing import Any

import annolect
from annolect.errors import UserError
from annolect.evidence import configurations
from inference.prompts import check_template, default_templates

BACKENDS = ("openai", "vllm", "baseline")
_BASELINES = "typology.baselines"
SCHEMA_MODES = ("auto", "on", "off")
TOKEN_FIELDS = ("auto", "max_tokens", "max_completion_tokens")
CAPS = ("token_cap", "cost_cap", "input_price", "output_price")
ZERO_SHOT_TEMPERATURE = 0.2  # that of the WALS metalinguistic benchmark
SERVER_DEFAULT = "default"  # as a temperature: send none, even in answer-only mode
_MAX_SEED = 2**31 - 1


def baselines() -> ModuleType:
    """The module behind the back end `baseline`. It has `METHODS`, `open_backend` and `check_applies`."""
    return import_module(_BASELINES)


def baseline_methods() -> dict[str, str]:
    """Each one's name and description."""
    return baselines().METHODS


@dataclass(frozen=True)
class Settings:
    """Everything that can change an answer. What is None or empty is not sent, as servers differ in what they take."""

    model: str
    backend: str = "openai"
    configuration: str = "all"
    template: str = ""
    answer_only: bool = False
    shuffle_seed: int | None = None
    temperature: float | str | None = None
    top_p: float | None = None
    seed: int | None = None
    max_tokens: int | None = None
    token_field: str = "auto"
    reasoning_effort: str = ""
    schema: str = "auto"
    extra: dict[str, Any] = field(default_factory=dict)  # more request fields, such as chat_template_kwargs
    engine: dict[str, Any] = field(default_factory=dict)  # arguments of vllm.LLM
    batch_api: bool = False
    kb: str = ""  # for imputers, where the items do not name their knowledge base

    def __post_init__(self) -> None:
        if not self.model.strip():
            raise UserError("Name the model. There is no default.")
        if len(self.model) > 200 or not self.model.isprintable():
            raise UserError("A model's name has up to 200 printable characters.")
        _one_of("back end", self.backend, BACKENDS)
        _one_of("evidence configuration", self.configuration, tuple(configurations()))
        _one_of("schema mode", self.schema, SCHEMA_MODES)
        _one_of("token field", self.token_field, TOKEN_FIELDS)
        if self.backend == "baseline":
            _one_of("baseline", self.model, tuple(baseline_methods()))
        if self.batch_api and self.backend != "openai":
            raise UserError("The Batch API belongs to the openai back end.")
        if self.template:
            check_template(self.template)
        if self.temperature != SERVER_DEFAULT:
            _within(self, "temperature", 0, 2)
        _within(self, "top_p", 0, 1)
        _within(self, "max_tokens", 1, 10**6)
        _within(self, "seed", 0, _MAX_SEED)
        _within(self, "shuffle_seed", 0, _MAX_SEED)
        if reserved := {"model", "messages", "stream", "n"}.intersection(self.extra):
            raise UserError(f"The extra request fields cannot set {', '.join(sorted(reserved))}.")

    @property
    def wants_schema(self) -> bool:
        """Answer-only runs reply in plain text unless told otherwise, as in the zero-shot benchmark."""
        return self.schema == "on" or (self.schema == "auto" and not self.answer_only)

    @property
    def is_imputer(self) -> bool:
        return self.backend == "baseline" and self.model != "vote"

    def sampling(self) -> dict[str, Any]:
        """The sampling fields that were set, under the names that OpenAI and vLLM share."""
        temperature = ZERO_SHOT_TEMPERATURE if self.temperature is None and self.answer_only else self.temperature
        chosen = {"temperature": temperature, "top_p": self.top_p, "seed": self.seed}
        return {name: value for name, value in chosen.items() if value not in (None, SERVER_DEFAULT)}

    def changes_from(self, stored: dict[str, Any]) -> list[str]:
        before = asdict(Settings(**stored))
        return [
            name if name == "template" else f"{name} (was {before[name]!r}, now {value!r})"
            for name, value in asdict(self).items()
            if before[name] != value
        ]

    def check_resumes(self, stored: dict[str, Any]) -> None:
        """Refuse to add answers made under these settings to answers made under others."""
        if changes := self.changes_from(stored):
            raise UserError(
                f"This run was started with other settings: {', '.join(changes)}. "
                "Repeat the original settings to resume it, or start a run under another name."
            )


@dataclass(frozen=True)
class Limits:
    """Where the calls go, how fast, and when to stop. These may change when a run is resumed."""

    endpoint: str = ""
    base_urls: list[str] = field(default_factory=list)
    key_env: str = ""
    concurrency: int = 16
    workers: int = 8
    timeout: float = 300
    retries: int = 4
    context_window: int | None = None
    batch_size: int = 50_000
    token_cap: int | None = None
    cost_cap: float | None = None
    input_price: float | None = None  # per million tokens, in any currency
    output_price: float | None = None

    def __post_init__(self) -> None:
        _within(self, "concurrency", 1, 1000)
        _within(self, "workers", 1, 100)
        _within(self, "timeout", 0.01, 3600)
        _within(self, "retries", 0, 20)
        _within(self, "context_window", 1, 10**8)
        _within(self, "batch_size", 1, 50_000)
        for name in CAPS:
            _within(self, name, 0, 10**15)
        if self.cost_cap is not None and self.cost(0, 0) is None:
            raise UserError("A cost cap needs the input price and the output price, per million tokens.")

    @property
    def has_cap(self) -> bool:
        return self.token_cap is not None or self.cost_cap is not None

    def cost(self, input_tokens: int, output_tokens: int) -> float | None:
        """At the full prices: discounts for cached input are not counted, so a cap errs on the safe side."""
        if self.input_price is None or self.output_price is None:
            return None
        return (input_tokens * self.input_price + output_tokens * self.output_price) / 1e6

    def cap_passed(self, input_tokens: int, output_tokens: int) -> str:
        """Why spending that much is not allowed; empty if it is."""
        if self.token_cap is not None and input_tokens + output_tokens > self.token_cap:
            return f"The next call would pass the cap of {self.token_cap:,} tokens. Raise the cap to go on."
        if self.cost_cap is not None and (self.cost(input_tokens, output_tokens) or 0) > self.cost_cap:
            return f"The next call would pass the cost cap of {self.cost_cap:g}. Raise the cap to go on."
        return ""

    def updated(self, values: Mapping[str, Any]) -> "Limits":
        """These limits with the given ones changed. None puts one back to its default, which is how a cap is lifted.

        An endpoint and base URLs replace each other, and a key's variable does not follow the run to another address.
        """
        defaults = asdict(Limits())
        changes = {name: defaults[name] if value is None else value for name, value in values.items()}
        if "endpoint" in changes or "base_urls" in changes:
            key_env = self.key_env if same_servers(changes.get("base_urls", []), self.base_urls) else ""
            changes = {"endpoint": "", "base_urls": [], "key_env": key_env, **changes}
        limits = replace(self, **changes)
        if limits.key_env and "key_env" in changes and not limits.base_urls:
            raise UserError("--key-env names the key for --base-url. An endpoint has its own.")
        return limits


def split_urls(urls: list[str]) -> list[str]:
    return [url.strip() for each in urls for url in each.split(",")]


def same_servers(urls: list[str], known: list[str]) -> bool:
    """Whether there are URLs, and all of them are among the known ones."""
    return bool(urls) and {url.rstrip("/") for url in split_urls(urls)} <= {
        url.rstrip("/") for url in split_urls(known)
    }


def given(kind: type, values: dict[str, Any]) -> dict[str, Any]:
    """Those of a form's or a command's values that are fields of `kind` and were filled in."""
    return {each.name: values[each.name] for each in fields(kind) if values.get(each.name) not in (None, "", [])}


def provenance(settings: Settings, templates: dict[str, str] | None = None) -> dict[str, dict[str, str]]:
    """What a run's record holds beside its settings: package versions, and the prompt templates in force."""
    from importlib import metadata

    packages = ("numpy", "scikit-learn") if settings.backend == "baseline" else (settings.backend,)
    installed = {each.name: each.version for name in packages for each in metadata.distributions(name=name)}
    templates = templates or {
        kind: settings.template or default
        for kind, default in default_templates(answer_only=settings.answer_only).items()
        if settings.backend != "baseline"
    }
    versions = {"annolect": annolect.__version__, "python": platform.python_version(), **installed}
    return {"versions": versions, "templates": templates}


def _one_of(what: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise UserError(f"Unknown {what} {value!r}. Choose from {', '.join(choices)}.")


def _within(holder: object, name: str, low: float, high: float) -> None:
    value = getattr(holder, name)
    if value is not None and not (isinstance(value, int | float) and low <= value <= high and math.isfinite(value)):
        raise UserError(f"{name.replace('_', ' ').capitalize()} must be a number from {low:,} to {high:,}.")
