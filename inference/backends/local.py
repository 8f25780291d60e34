"""vLLM in this process, on the user's own GPUs."""

import json
import time
from functools import cache
from typing import Any

from inference.backends.base import Backend
from inference.calls import Call, Result, Stopped
from inference.parsing import Reply, read
from inference.settings import Limits, Settings

_MIN_CHUNK = 256  # enough to keep a GPU full; a kill repeats at most one chunk
_DEFAULT_MAX_TOKENS = 512  # vLLM's own default is 16
_DEFAULT_MAX_TOKENS_LONG = 8192  # for thinking, free text and a judge's answers
_THINKING_ENDS = "</think>"
_ENGINE_DEFAULTS = {
    "enable_prefix_caching": True,
    "max_model_len": -1,  # the longest context that fits in memory; the model's own may not
    # The default grammar lets a model spend its tokens on blank lines.
    "structured_outputs_config": {"backend": "xgrammar", "disable_any_whitespace": True},
}


@cache
def _engine(model: str, arguments: str) -> Any:
    """Kept for the life of the process, so that the five runs of an ablation share one copy of the weights."""
    try:
        import vllm
    except ImportError as error:
        raise Stopped(f"This needs vLLM. In annolect's folder: pip install '.[vllm]' ({error}).") from error
    try:
        given = json.loads(arguments)
        return vllm.LLM(model, **{**_reasoning_arguments(model, given), **given})
    except Exception as error:  # vLLM has no common class for a bad model name, argument or device
        raise Stopped(f"vLLM could not load {model}: {error}") from error


def _reasoning_arguments(model: str, given: dict[str, Any]) -> dict[str, str]:
    """A model that thinks needs a reasoning parser. Without one, the schema applies at once and stops it thinking."""
    from vllm.tokenizers import get_tokenizer

    if "reasoning_parser" in given or "reasoning_parser" in given["structured_outputs_config"]:
        return {}
    tokenizer = get_tokenizer(
        given.get("tokenizer") or model,
        trust_remote_code=given.get("trust_remote_code", False),
        revision=given.get("tokenizer_revision") or given.get("revision"),
        download_dir=given.get("download_dir"),
    )
    in_template = _THINKING_ENDS in str(getattr(tokenizer, "chat_template", ""))
    thinks = in_template and {"<think>", _THINKING_ENDS} <= tokenizer.get_vocab().keys()
    return {"reasoning_parser": "deepseek_r1"} if thinks else {}  # that parser serves any model with these two tokens


class VllmBackend(Backend):
    def __init__(self, settings: Settings, limits: Limits) -> None:
        super().__init__()
        self.settings, self.width = settings, max(limits.concurrency, _MIN_CHUNK)
        context = {"max_model_len": limits.context_window} if limits.context_window else {}
        self._llm = _engine(settings.model, json.dumps({**_ENGINE_DEFAULTS, **context, **settings.engine}))
        self._defaults = self._default_sampling()

    def _default_sampling(self) -> dict[str, Any]:
        """The sampling that the model's makers recommend in its `generation_config`, as `vllm serve` would use."""
        defaults = {**self._llm.model_config.get_diff_sampling_param(), "max_tokens": _DEFAULT_MAX_TOKENS}
        if self._llm.llm_engine.vllm_config.structured_outputs_config.reasoning_parser:
            # Special tokens stay in the text, as they may be what marks the end of the thinking.
            defaults.update(max_tokens=_DEFAULT_MAX_TOKENS_LONG, skip_special_tokens=False)
        return defaults

    def answer(self, calls: list[Call]) -> list[Result]:
        # One over-long prompt would fail the whole chunk, so prompts are tokenised and measured here first.
        tokens = [self._tokenise(call.messages) for call in calls]
        room = self._llm.model_config.max_model_len
        fitting = [index for index, ids in enumerate(tokens) if len(ids) < room]
        replies = dict(zip(fitting, self._generate([(calls[index], tokens[index]) for index in fitting]), strict=True))
        for index, ids in enumerate(tokens):
            replies.setdefault(
                index, Reply(failure="too-long", error=f"{len(ids):,} tokens, in a context of {room:,}.")
            )
        return [read(call, replies[index], answer_only=self.settings.answer_only) for index, call in enumerate(calls)]

    def _tokenise(self, chat: list[dict[str, str]]) -> list[int]:
        tokenizer = self._llm.get_tokenizer()
        options = dict(self.settings.extra.get("chat_template_kwargs", {}))
        if effort := self.settings.reasoning_effort:
            options = {"reasoning_effort": effort, "enable_thinking": effort != "none", **options}
        try:
            return list(tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_dict=False, **options))
        except ValueError as error:  # a base model has no chat template
            raise Stopped(f"vLLM cannot put a prompt to {self.settings.model}: {error}") from error

    def _generate(self, chunk: list[tuple[Call, list[int]]]) -> list[Reply]:
        if not chunk:
            return []
        started = time.monotonic()
        prompts = [{"prompt_token_ids": ids} for _, ids in chunk]
        try:
            outputs = self._llm.generate(prompts, [self._sampling(call) for call, _ in chunk], use_tqdm=False)
        except Exception as error:  # such as a GPU out of memory, or an extra field that vLLM does not know
            raise Stopped(f"vLLM failed: {error}") from error
        latency = round(time.monotonic() - started, 4)
        return [
            Reply(
                text=output.outputs[0].text,
                stop_reason=output.outputs[0].finish_reason or "",
                input_tokens=len(output.prompt_token_ids),
                output_tokens=len(output.outputs[0].token_ids),
                latency=latency,
                details={"schema": call.wants_schema(self.settings), "cached_tokens": output.num_cached_tokens or 0},
            )
            for (call, _), output in zip(chunk, outputs, strict=True)
        ]

    def _sampling(self, call: Call) -> Any:
        from vllm.sampling_params import SamplingParams, StructuredOutputsParams

        extra = {name: value for name, value in self.settings.extra.items() if name != "chat_template_kwargs"}
        longer = {"max_tokens": _DEFAULT_MAX_TOKENS_LONG} if call.is_free_text or call.query else {}
        fields = {**self._defaults, **longer, **self.settings.sampling(), **extra}
        if self.settings.max_tokens:
            fields["max_tokens"] = self.settings.max_tokens
        if call.wants_schema(self.settings):
            fields["structured_outputs"] = StructuredOutputsParams(json=call.schema(self.settings))
        return SamplingParams(**fields)
