"""Forms for runs and judges. They offer endpoints by name, and nothing that could carry an address or a key."""

from dataclasses import asdict
from typing import Any

from django import forms

from annolect.evidence import configurations
from annotation.models import Study
from annotation.models.runs import Execution
from annotation.services.runs import judges
from annotation.services.runs.managing import MAX_NAME
from annotation.services.runs.runs import MAX_BASE_NAME
from inference import endpoints
from inference.judging.rubric import MAX_INSTRUCTIONS
from inference.prompts import MAX_TEMPLATE_CHARS
from inference.settings import SERVER_DEFAULT, Limits, Settings, baseline_methods, given

ABLATION = "ablation"
_ENDPOINT, _BASELINE = "endpoint:", "baseline:"


def _integer(label: str, help_text: str = "", **more: Any) -> forms.IntegerField:
    return forms.IntegerField(label=label, help_text=help_text, required=False, min_value=0, **more)


def _number(label: str, help_text: str = "") -> forms.FloatField:
    return forms.FloatField(label=label, help_text=help_text, required=False, min_value=0)


class LimitsForm(forms.Form):
    concurrency = _integer(
        "Calls at once", "On each worker. Lowered by itself at a rate limit.", initial=Limits.concurrency
    )
    workers = _integer("Workers", "The most that share a large run.", initial=Limits.workers)
    token_cap = _integer("Token cap", "Input and output together.")
    cost_cap = _number("Cost cap", "Needs both prices.")
    input_price = _number("Input price", "Per million tokens.")
    output_price = _number("Output price", "Per million tokens.")
    context_window = _integer("Context window", "In tokens. Longer prompts fail.")

    def limit_changes(self) -> dict[str, Any]:
        """The limits that were sent. One sent empty is None, which lifts it."""
        return {name: self.cleaned_data[name] for name in LimitsForm.base_fields if name in self.data}


class LlmForm(LimitsForm):
    source = forms.ChoiceField(label="Answered by")
    model = forms.CharField(
        required=False, max_length=200, help_text="As the server names it; on Azure, the deployment."
    )
    temperature = _number("Temperature", "Empty: the server's own, or 0.2 for answers only.")
    max_tokens = _integer("Tokens per reply", "Hidden reasoning counts too.")
    seed = _integer("Seed")
    reasoning_effort = forms.CharField(required=False, max_length=20, help_text="Such as none, low or high.")
    no_temperature = forms.BooleanField(label="Send no temperature (some reasoning models take none)", required=False)
    batch_api = forms.BooleanField(label="Use OpenAI's Batch API (cheaper; up to a day)", required=False)

    SETTINGS = ("model", "temperature", "max_tokens", "seed", "reasoning_effort", "batch_api")

    @classmethod
    def values_of(cls, execution: Execution) -> dict[str, Any]:
        """The form as it would have been filled in for that execution."""
        values = {name: execution.settings[name] for name in cls.SETTINGS}
        if values["temperature"] == SERVER_DEFAULT:
            values.update(temperature=None, no_temperature=True)
        return values | {name: execution.limits[name] for name in LimitsForm.base_fields}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.endpoints = list(endpoints.defined())
        self.fields["source"].choices = self._sources()  # type: ignore[attr-defined]

    def _sources(self) -> list[tuple[str, list[tuple[str, str]]]]:
        choices = [(_ENDPOINT + name, f"An LLM at {name}") for name in self.endpoints]
        return [("Endpoints", choices)] if choices else []

    def _model_values(self) -> dict[str, Any]:
        values = dict(self.cleaned_data)
        if values["no_temperature"]:
            values["temperature"] = SERVER_DEFAULT
        return values

    def settings(self) -> Settings:
        return Settings(**{"model": "", **given(Settings, self._model_values())})

    def limit_changes(self) -> dict[str, Any]:
        source, changes = self.cleaned_data["source"], super().limit_changes()
        return {**changes, "endpoint": source.removeprefix(_ENDPOINT)} if source.startswith(_ENDPOINT) else changes

    def limits(self) -> Limits:
        return Limits().updated(self.limit_changes())


class CorrectionForm(LlmForm):
    """The model and its settings, for a run that has no answers yet."""

    source = forms.ChoiceField(label="Answered by", required=False)

    def _sources(self) -> list[tuple[str, list[tuple[str, str]]]]:
        return [("As it is", [("", "The same server as before")]), *super()._sources()]

    def setting_changes(self) -> dict[str, Any]:
        values = self._model_values()
        return {name: values[name] for name in self.SETTINGS}


class NewForm(LlmForm):
    position = _integer("Item number", initial=1, max_value=10**9)

    def previewed(self) -> int:
        """The position of the item whose prompt is shown."""
        return (self.cleaned_data["position"] or 1) - 1


class JudgeForm(NewForm):
    name = forms.CharField(required=False, max_length=judges.MAX_NAME, help_text="Empty: the model's name.")
    runs = forms.MultipleChoiceField(label="Runs to judge", widget=forms.CheckboxSelectMultiple)
    instructions = forms.CharField(
        label="Extra instructions",
        required=False,
        max_length=MAX_INSTRUCTIONS,
        widget=forms.Textarea({"rows": 4, "dir": "auto"}),
        help_text="For this judge alone, after the study's guidelines. Reviewers do not get them.",
    )
    position = _integer("Output or pair number", initial=1, max_value=10**9)

    def __init__(self, study: Study, *args: Any, needs_runs: bool = True, **kwargs: Any) -> None:
        """Without `needs_runs`, naming none means those that are chosen for review."""
        super().__init__(*args, **kwargs)
        self.study_runs = {run.name: run for run in study.runs.order_by("name")}
        field: Any = self.fields["runs"]
        field.choices, field.required = [(name, run.title) for name, run in self.study_runs.items()], needs_runs
        field.initial = [name for name, run in self.study_runs.items() if run.for_review]

    @classmethod
    def values_like(cls, execution: Execution, *, keep_name: bool) -> dict[str, Any]:
        judge = execution.owner
        return cls.values_of(execution) | {
            "source": _ENDPOINT + execution.limits["endpoint"],
            "name": judge.name if keep_name and judge.name != judge.model else "",
            "runs": list(judge.runs.values_list("name", flat=True)),
            "instructions": judge.rubric["instructions"],
        }

    def request(self) -> judges.JudgeRequest:
        values = self.cleaned_data
        runs = [self.study_runs[name] for name in dict.fromkeys(values["runs"])]
        return judges.JudgeRequest(self.settings(), asdict(self.limits()), runs, values["name"], values["instructions"])


class JudgeNameForm(forms.Form):
    name = forms.CharField(max_length=judges.MAX_NAME, help_text="In reports, exports and commands.")


class RunForm(NewForm):
    name = forms.CharField(
        required=False, max_length=MAX_BASE_NAME, help_text="Annotators never see it. Empty: the model's name."
    )
    shown = forms.ChoiceField(
        label="Evidence",
        choices=[
            *((name, " + ".join(blocks) or "base: no evidence blocks") for name, blocks in configurations().items()),
            (ABLATION, "Ablation: five runs, one for each of these"),
        ],
        initial="all",
    )
    answer_only = forms.BooleanField(label="Answers only: zero-shot style, with no rationale", required=False)
    for_review = forms.BooleanField(label="Have people review its rationales", required=False)
    shuffle_seed = _integer("Seed to shuffle options", "Empty: the items' own order.")
    template = forms.CharField(
        required=False, max_length=MAX_TEMPLATE_CHARS, widget=forms.Textarea({"rows": 9, "dir": "auto"})
    )

    def _sources(self) -> list[tuple[str, list[tuple[str, str]]]]:
        baselines = [(_BASELINE + name, f"{name}: {text}") for name, text in baseline_methods().items()]
        return [*super()._sources(), ("Baselines (no LLM)", baselines)]

    def clean_template(self) -> str:
        return self.cleaned_data["template"].replace("\r\n", "\n")

    def request(self) -> dict[str, Any]:
        """The arguments that `runs_start` and `runs_preview_new` share."""
        ablation = self.cleaned_data["shown"] == ABLATION
        return {
            "name": self.cleaned_data["name"],
            "settings": self.settings(),
            "limits": self.limits(),
            "ablation": ablation,
        }

    def settings(self) -> Settings:
        values = self.cleaned_data
        values["configuration"] = "all" if values["shown"] == ABLATION else values["shown"]
        if values["source"].startswith(_BASELINE):
            method = values["source"].removeprefix(_BASELINE)
            return Settings(method, "baseline", values["configuration"], seed=values["seed"])
        return super().settings()


class RenameForm(forms.Form):
    name = forms.CharField(max_length=MAX_NAME, help_text="Commands, files and exports know the run by this.")
    display_name = forms.CharField(
        required=False, max_length=MAX_NAME, help_text="For readers, such as Llama 3.1 70B. Empty: the name."
    )
