"""A study with one of everything, so that every route has something to show."""

import random
from dataclasses import asdict

from annotation.models import Item, Judgement, Label, Prediction, Review
from annotation.models.people import Adjudication
from annotation.services.data import uploads
from annotation.services.people import invites
from annotation.services.runs.judges import study_rubric
from annotation.services.studies import adjudication, aid_sheets
from inference.settings import Limits, Settings, provenance
from tests.api.support import file
from tests.app.work.annotating import Annotator
from tests.cast import add_items, add_member, add_run
from tests.every_question import QUESTIONS, answer_everything, turn_over

SECRET = "hushhush"  # in every text that an annotator must not see; too long to turn up in a random token
EVIDENCE = {"family": [{"name": "Finnish", "value": "yes"}], "area": [{"name": "Saami", "value": "no"}]}


def build(study, *, every_question=False):
    """Gives the id of one thing of each kind, by the part of a path that comes before it."""
    if every_question:
        study.questions = dict(QUESTIONS.definition)
        study.save()
    hidden = {"meta": {"note": SECRET}, "extra": {"explanation": SECRET}, "evidence": EVIDENCE | {"answer": SECRET}}
    items = add_items(study, 4, prefix=SECRET, **hidden)
    study.batches.update(name="first")
    run = add_run(study, rationale=f"Finnish has it, {SECRET}.")
    settings = Settings("vote", "baseline")
    made = {"settings": asdict(settings), "limits": asdict(Limits()), "provenance": provenance(settings)}
    run.executions.create(state="stopped", total=4, done=4, **made)
    judge = study.judges.create(name="j", kind="llm", model="j", rubric=asdict(study_rubric(study)))
    judge.runs.add(run)
    judge.executions.create(state="stopped", total=4, done=1, **made | {"settings": asdict(Settings("j"))})
    judge.judgements.create(prediction=items[0].predictions.get(), answers={"contradicts": True}, reason=SECRET)
    other = Annotator(add_member(study, "other"))
    if every_question:
        add_run(study, "second", rationale=f"Saami lacks it.\nSo {SECRET}.")
        answer_everything(other, random.Random(0), words=SECRET)
    else:
        other.label_all()
        other.lock()
        other.review_all()
    Label.objects.update(comment=SECRET)
    Review.objects.update(comment=SECRET)
    adjudication.item_adjudicate(items[0], "yes", comment=SECRET)
    invites.shared_link(study)
    upload = uploads.upload_store(
        study, file("more.csv", f"id,prompt,gold\n{SECRET}0,Is 0 odd?,yes\n{SECRET}9,9?,no\n")
    )
    sheet = aid_sheets.aid_sheet_attach(study, "aid.txt", file("aid.txt", "Take care."))
    return {
        "items": items[0].pk,
        "batches": items[0].batch_id,
        "runs": run.pk,
        "judges": judge.pk,
        "people": other.member.pk,
        "uploads": upload.pk,
        "jobs": uploads.upload_load(upload).pk,  # it fails, and quotes the study's gold
        **dict.fromkeys(("links", "invites"), study.invites.get().pk),
        **dict.fromkeys(("guidelines", "aid-sheets"), sheet.pk),
    }


def swap_secrets():
    """Turns over gold, predictions and the other person's answers. Agreement and progress stay as they were."""
    for item in Item.objects.all():
        item.gold = {"no": "yes", "yes": "no"}[item.gold]
        item.save()
    Prediction.objects.update(value="yes", confidence="low")
    Judgement.objects.update(answers={"contradicts": False})
    for answer in [*Label.objects.filter(member__name="other"), *Review.objects.filter(member__name="other")]:
        answer.answers = turn_over(answer.answers)
        answer.save()
    Adjudication.objects.update(value="no")
