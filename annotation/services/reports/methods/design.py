"""The paragraphs of Methods about the design: how work was shared out, the plan, what people could see, and judges."""

from django.db.models import Count, Q

from annolect.text import joined, plural
from annotation.models import Judge, Judgement, Study
from annotation.services.reports.methods.tally import Tally
from evaluation.model import Paragraph


def design(study: Study, tally: Tally) -> Paragraph:
    """From the settings as they stand, and so in the present tense."""
    labels, reviews = tally.is_run_here(study, "label"), tally.is_run_here(study, "review")
    if not (labels or reviews):
        return Paragraph("Design", [])
    people = plural(study.labels_per_item, "person", "people") if study.labels_per_item else "everyone who joins"
    sentences = [
        f"annolect hands items out in a random order (seed {study.seed})"
        + ("." if study.design else f", each to {people}.")
    ]
    if study.items_per_person:
        sentences.append(f"Nobody gets more than {plural(study.items_per_person, 'item')}.")
    if study.questionnaire.label and reviews:
        size = f"rounds of {plural(study.round_size, 'item')}" if study.round_size else "all their items"
        sentences.append(f"People label {size} and then review the outputs on them.")
    if reviews:
        sentences += _review_design(study)
    steered = [plural(one.by_suspicion, stage) for stage, one in tally.here.items() if one.by_suspicion]
    if steered:
        sentences.append(f"For {joined(steered)} the order was not random: items that a judge had flagged came first.")
    return Paragraph("Design", sentences)


def _review_design(study: Study) -> list[str]:
    questions, sentences = study.questionnaire, []
    if runs := [f"“{run.title}”" for run in study.runs.filter(for_review=True).order_by("name")]:
        sentences.append(f"The outputs under review are those of {joined(runs, 30)}.")
    if most := study.outputs_per_item:
        capped = [plural(most, "output")] if questions.reviews_outputs else []
        capped += [plural(most, "pair")] if questions.reviews_pairs else []
        sentences.append(f"Review on an item is limited to {joined(capped)}, balanced over the runs.")
    if len(runs) > 1:
        sides = ", and the sides of a pair are drawn at random" if questions.reviews_pairs else ""
        sentences.append(f"An item's outputs come in a random order{sides}.")
    return sentences


def plan(study: Study, tally: Tally) -> Paragraph:
    if not (planned := study.design):
        return Paragraph("Plan", [])

    def size(value: float) -> str:
        return f"{value * 100:.3g} percentage points" if planned["is_rate"] else f"{value:g} points"

    question = study.questionnaire.by_key.get(planned["question"])
    about = f"“{question.text if question and question.text else planned['question']}”"
    about += f" ({planned['option']})" if planned["option"] else ""
    if planned["margin"]:
        aim = f"a 95% interval of ±{size(planned['margin'])} on {about}"
    else:
        aim = (
            f"80% power, in a two-sided test at 5%, to find a difference of {size(planned['difference'] or 0)} "
            f"between two runs on {about}"
        )
    strata = joined(["batch", *planned["strata"]])
    sentences = [
        f"On {planned['applied'][:10]}, the study was planned for {aim}.",
        f"The plan drew {planned['items']:,} of {plural(planned['population'], 'item')} at random (seed "
        f"{planned['seed']}), the same share for each {strata}; any that people had already worked on came first.",
        f"It gives {planned['agreement_items']:,} of them to {planned['agreement_people']:,} people, for agreement, "
        "and any others to one."
        if planned["agreement_items"]
        else "It gives each to one person.",
    ]
    if planned["stopped"]:
        sentences.append(f"Work stopped on {planned['stopped'][:10]}, when that margin was reached.")
    elif planned["stop"]:
        sentences.append("Work stops early if that margin is reached.")
    if question and (loaded := tally.loaded.get(question.stage)):
        sentences.append(f"The plan did not choose the {plural(loaded.count, question.stage)} loaded from files.")
    return Paragraph("Plan", sentences)


def blindness(study: Study, tally: Tally) -> Paragraph:
    sentences = []
    if tally.is_run_here(study, "label"):
        sentences.append(
            "annolect's label screen shows neither gold nor others' answers, and a person's labels on an item are "
            "locked before it shows them a model's output on it."
        )
        if (labels := tally.here.get("label")) and labels.not_blind:
            sentences.append(f"Staff who had had access to those elsewhere gave {plural(labels.not_blind, 'label')}.")
    if tally.is_run_here(study, "review"):
        sentences += ["annolect's review screen does not say which run wrote an output.", _reading_aids(study)]
        if (reviews := tally.here.get("review")) and reviews.saw_verdict:
            sentences.append(f"It showed the checker's verdict in {plural(reviews.saw_verdict, 'review')}.")
    if tally.loaded:
        sentences.append("annolect cannot vouch for what the raters of the loaded answers saw, or in which order.")
    return Paragraph("Blindness", sentences)


def _reading_aids(study: Study) -> str:
    when = "on for only some reviews" if study.reading_aids_varied else "on" if study.reading_aids else "off"
    return f"Its reading aids, which light up the evidence for a sentence and give no verdict, were {when}."


def judges(study: Study) -> Paragraph:
    rows = Judgement.objects.filter(judge__study=study).counted().values_list("judge")
    counts = {pk: (total, asked) for pk, total, asked in rows.annotate(Count("pk"), asked=Count("pk", Q(batch=None)))}
    sentences, asked, loaded = [], [], []
    for judge in study.judges.filter(pk__in=counts).order_by("name"):
        total, asked_here = counts[judge.pk]
        if judge.kind == Judge.Kind.CHECKER:
            read = plural(total, "rationale")
            sentences.append(f"annolect's typology checker, which follows rules and is no LLM, read {read}.")
            continue
        asked += [_judge(judge, asked_here)] if asked_here else []
        loaded += [_judge(judge, total - asked_here)] if total > asked_here else []
    if asked:
        sentences.append(
            f"annolect asked {joined(asked, 30)}, on the evidence that reviewers see. The replication package has "
            "the settings and rubrics."
        )
    if loaded:
        sentences.append(f"The answers of {joined(loaded, 30)} were made elsewhere, and loaded from files.")
    return Paragraph("Judges", [*sentences, "Judges are never pooled with people."] if sentences else [])


def _judge(judge: Judge, judgements: int) -> str:
    model = f"{judge.model}, " if judge.model not in ("", judge.name) else ""
    return f"“{judge.name}” ({model}{plural(judgements, 'judgement')})"
