"""The fields that every study's tables have, and the usual headers of the standard study's answers."""

from collections.abc import Sequence
from dataclasses import replace

from annotation.tables.cells import verbatim
from annotation.tables.schema import options, parsers
from annotation.tables.schema.fields import Field, Schema, same_given_keys

# fmt: off
ID = Field(
    "item", parsers.name(255), "id", title="Item id", about="The item's id",
    aliases="item_id id instance_id task_id example_id question_id sample_id subject_id unit_id uid key task unit "
    "instance",
)
KIND = Field("item_kind", parsers.one_of("regular", "practice", "check"), "shown", source="kind",
             about="`regular`, `practice` or `check`")
ADJUDICATED = Field("adjudicated", parsers.scalar, source="adjudication__value",
                    about="The answer that staff settled on")
RUN = Field("run", parsers.name(100), "who", aliases="run_name", source="run__name", title="Run",
            about="`--run` overrides it. With neither, the `model` column or else the file's name")
RATER = Field(
    "rater", parsers.name(200), "who", source="member__pseudonym", title="Rater",
    aliases="rater_id annotator annotator_id worker worker_id coder coder_id judge reviewer observer participant "
    "participant_id user_id rater_name annotator_name labeler labeller",
    about="Becomes the rater's name in reports and exports, as typed",
)

ITEM = [
    replace(ID, column="id", source="key", about="Your id. With no such column, one is made from the item's text"),
    Field("prompt", parsers.prompt, "shown", aliases="user user_prompt prompt_text text input sentence",
          source="prompt", title="Prompt", about="What people and models read. A lone `question` is the prompt too"),
    Field("system", role="shown", aliases="system_prompt system_message instruction", source="system",
          title="System prompt", about="Goes before the prompt"),
    Field("messages", parsers.chat, aliases="conversation chat", title="Chat messages",
          about='A list of `{"role", "content"}`. A closing assistant turn is kept, but never shown'),
    Field("question", role="shown", aliases="question_stem", source="question", title="Question",
          about="Asked below the prompt or evidence"),
    Field("evidence", parsers.evidence, "shown", dict, aliases="context passage", source="evidence",
          title="Evidence", about="[Blocks or a typology record](#evidence), or a passage of text"),
    Field("options", options.read_options, "shown", list, source="options", title="Options",
          aliases="choices allowed_values possible_answers answer_options answer_choices possible_replies",
          about="A JSON list; text split at line ends, `|`, `;` or `,`; or the columns `option_a`, `option_b`... or "
          "`A`, `B`..."),
    Field("gold", parsers.scalar, source="gold", title="Gold",
          aliases="gold_value gold_label gold_answer ground_truth truth true_label true_value correct_answer "
          "answer_key",
          about="The right option, if known. So is a `label` or an `answer` where there is no rater"),
    ADJUDICATED,
    KIND,
    Field("batch_name", parsers.name(255), source="batch__name", same=lambda new, old: True,
          about="Puts a new item into a batch of that name"),
    Field("extra", parsers.json_object, type=dict, source="extra", same=same_given_keys,
          about="A JSON object that is only kept. Its `explanation` is shown after a practice item is answered"),
    Field("meta", parsers.json_object, type=dict, aliases="metadata", source="meta", same=same_given_keys,
          title="Meta (JSON)", about="A JSON object of fields to slice the report by, or columns such as `meta:topic`"),
]

PREDICTION = [
    replace(ID, source="item__key"),
    RUN,
    Field("value", parsers.label, "answer", source="value", title="Prediction",
          aliases="prediction predicted pred predicted_value predicted_label llm_answer llm_prediction llm_label "
          "llm_value model_answer model_prediction",
          about="One of the options. A blank is recorded as a failure"),
    Field("model_confidence", parsers.model_confidence, aliases="llm_confidence prediction_confidence",
          column="confidence", source="confidence", title="Prediction's confidence",
          about="`low`, `medium`, `high`, or a probability"),
    Field("probability", parsers.probability, type=float, aliases="prob", source="probability",
          title="Prediction's probability", about="Of `value`, from 0 to 1"),
    Field("rationale", verbatim, source="rationale", title="Rationale",
          about="The text that people review, kept to the character. Where items need no options, also `output`, "
          "`model_output`, `completion` or `generation`",
          aliases="llm_rationale model_rationale explanation llm_explanation reasoning justification"),
    Field("status", parsers.status, source="status", usual="ok",
          about="`ok`, or the name of the failure. A column of other words, such as `checked`, is only kept"),
    Field("verdict", parsers.one_of("supported", "contradicted", "unchecked"), "verdict", source="verdict",
          about="The checker's: `supported`, `contradicted` or `unchecked`"),
    # With `write`, the JSON is encoded afresh. SQLite's stored text would show a name's accents as escapes.
    Field("claims", parsers.claims, "verdict", list, source="claims", write=lambda claims: claims,
          about="The claims that the checker found"),
    Field("judge_model", parsers.name(200), "verdict", source="judge_model",
          about="The model of the newest judge that answered `contradicts`"),
    Field("judge_contradicts", parsers.truth, "verdict", bool, source="judge_contradicts",
          write=lambda said: said if said is None else bool(said), about="What that judge said"),
    Field("error", source="error", about="Why the prediction failed"),
    Field("raw", source="raw", about="The reply as it came"),
    Field("stop_reason", parsers.name(64), source="stop_reason", about="Why the model stopped writing"),
    Field("input_tokens", parsers.count, type=int, source="input_tokens", about="Tokens sent"),
    Field("output_tokens", parsers.count, type=int, source="output_tokens", about="Tokens received"),
    Field("latency", parsers.number, type=float, source="latency", about="Seconds that the reply took"),
    Field("details", parsers.json_object, type=dict, source="details", about="What else the server said of the reply"),
    Field("prediction_extra", parsers.json_object, type=dict, source="extra", usual="{}", same=same_given_keys,
          about="A JSON object that is only kept. A file's other columns go here"),
    Field("backend", parsers.name(16), source="run__backend", usual="file", about="What made the run"),
    Field("model", parsers.name(200), aliases="model_name", source="run__model", about="The run's model"),
    Field("configuration", parsers.configuration, source="run__configuration", usual="all",
          about="The part of the evidence that the run saw"),
    Field("for_review", parsers.truth, type=bool, source="run__for_review", about="People review this run"),
    replace(KIND, role="context", source="item__kind"),
    Field("judge_name", parsers.name(200), "verdict", source="judge_name",
          about="The name of the judge of `judge_contradicts`, if it is not its model's"),
    Field("run_title", parsers.name(100), source="run__display_name", about="The run's name for readers"),
    Field("steps", parsers.steps, type=list, source="steps", title="Steps",
          about="A list of texts. With no rationale, they are its lines"),
    Field("expected", parsers.json_object, type=dict, source="expected", title="Expected answers",
          about="On a practice item or a check, the right review answers, as a JSON object by key"),
]

# What labels and reviews have in common, after their answers.
OF_AN_ANSWER = [
    Field("skipped", parsers.truth, type=bool, source="state", write="skipped".__eq__, derived=True, usual=False,
          about="The person skipped it; `comment` has the reason"),
    Field("comment", aliases="comments note notes remark remarks", source="comment", title="Comment",
          about="The person's comment"),
    Field("seconds", parsers.number, type=float, aliases="lead_time", source="seconds", title="Seconds taken",
          about="The time taken"),
    Field("saved", parsers.moment, source="saved", write=parsers.moment_cell, same=parsers.same_second,
          about="When, such as `2025-03-31T14:00:00Z`"),
    Field("round", parsers.count, type=int, source="round", usual=1, about="The person's round"),
    Field("by_suspicion", parsers.truth, type=bool, source="by_suspicion", usual=False,
          about="The checker chose the item"),
    Field("excluded", parsers.truth, type=bool, source="member__excluded", usual=False, about="The person is excluded"),
    Field("exclusion_reason", parsers.name(500), source="member__exclusion_reason", about="Why"),
]
OF_A_PERSON = [
    Field("real_name", parsers.name(200), "private", source="member__name", about="Exported only with `--names`"),
    Field("prolific_pid", role="private", source="member__external", key="PROLIFIC_PID",
          about="Exported only with `--names`, and never loaded"),
]

ASKED = Field("asked", parsers.words, type=list, source="answers", derived=True,
              about="The keys of the questions that were asked. With it, an empty cell can mean passed over")
OTHER = Field("other", parsers.name(100), "who", aliases="other_run", source="other__run__name", title="Other run",
              about="Of a pair, the run that stood on the right. `run` stood on the left")

LABEL = Field("label", parsers.label, "answer", title="Label", about="One of the options",
              aliases="rating annotation answer response judgement judgment choice code score category")
LABEL_ANSWERS = [
    LABEL,
    Field("confidence", parsers.confidence, aliases="conf certainty", write=lambda level: level or "",
          title="Confidence", about="`low`, `medium` or `high`"),
]
REVIEW_ANSWERS = [
    Field("contradicts", parsers.truth, "answer", aliases="contradiction contradicts_evidence",
          title="Review: contradicts", about="Yes or no"),
    Field("kinds", parsers.words, write=lambda kinds: kinds or [], title="Review: kinds",
          about="A list of the faults found. One that the study does not list yet is added to its options"),
    Field("spans", parsers.structure, write=lambda spans: spans or [], title="Review: spans",
          about="A list of `[start, end]` pairs within the rationale, in code points"),
]


def _reviewed(pairs: bool) -> list[Field]:
    """What a review or a judgement is about. Only a study that compares pairs exports `other`."""
    return [
        replace(ID, source="prediction__item__key"),
        replace(RUN, source="prediction__run__name",
                about="The run that is reviewed, if the study has several. A column `model` serves too"),
        OTHER if pairs else replace(OTHER, source="", title=""),
    ]


def schema_with(label_answers: Sequence[Field], review_answers: Sequence[Field], *, pairs: bool = False) -> Schema:
    """The tables of people's answers and of what they are about, in a study that asks for these answers."""
    label = [
        replace(ID, source="item__key"),
        RATER,
        *label_answers,
        Field("blind", parsers.truth, type=bool, source="blind", usual=True,
              about="False if the person had seen gold or others' answers"),
        *OF_AN_ANSWER,
        replace(KIND, role="context", source="item__kind"),
        replace(ADJUDICATED, role="context", source="item__adjudication__value"),
        *OF_A_PERSON,
        ASKED,
    ]
    review = [
        *_reviewed(pairs),
        RATER,
        *review_answers,
        Field("catch_trial", parsers.truth, type=bool, source="planted", write=bool, derived=True, usual=False,
              about="The rationale had a planted false statement"),
        Field("planted", verbatim, source="planted", about="The rationale of a catch trial, as it was shown"),
        Field("saw_verdict", parsers.truth, type=bool, source="saw_verdict", usual=False,
              about="The checker's verdict was shown"),
        *OF_AN_ANSWER,
        replace(KIND, role="context", source="prediction__item__kind"),
        *OF_A_PERSON,
        Field("labelled", parsers.truth, type=bool, source="labelled", usual=True,
              about="False if the person reviewed the item without having labelled it"),
        ASKED,
    ]
    return Schema({"item": ITEM, "prediction": PREDICTION, "label": label, "review": review, "judgement": ()})


def judgement_fields(answers: Sequence[Field], *, pairs: bool = False) -> list[Field]:
    of_a_call = ("error", "raw", "stop_reason", "input_tokens", "output_tokens", "latency", "details")
    return [
        *_reviewed(pairs),
        Field("judge", parsers.name(200), "who", aliases="judge_name rater annotator", source="judge__name",
              title="Judge", about="`--judge` overrides it"),
        *answers,
        Field("reason", aliases="explanation reasoning justification comment", source="reason",
              title="Judge's reason", about="Why the judge answered so"),
        Field("scores", parsers.scores, type=dict, source="scores", usual="{}", same=same_given_keys,
              about="A JSON object with the probability of yes or the exact score, by key"),
        Field("flipped", parsers.words, type=list, source="flipped", usual="[]",
              about="The keys of the preferences that changed with the order of the pair, and so are ties"),
        Field("status", parsers.status, source="status", usual="ok", about="`ok`, or the name of the failure"),
        *(replace(field, about=field.about.replace("prediction", "judge")) for field in PREDICTION
          if field.name in of_a_call),
        Field("judge_model", parsers.name(200), source="judge__model", about="The judge's model"),
        Field("judge_kind", parsers.one_of("llm", "checker", "file"), source="judge__kind",
              about="`llm`, `checker` or `file`. A file with this column loads as judgements with no option"),
        replace(KIND, role="context", source="prediction__item__kind"),
        ASKED,
    ]
# fmt: on


# For reading a file with no study at hand. `study.schema_of` gives a study's own.
STANDARD = schema_with(LABEL_ANSWERS, REVIEW_ANSWERS)
