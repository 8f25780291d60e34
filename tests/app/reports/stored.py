"""The frames of a review-only study, written straight into the database."""

from annolect.questions.preference import Preference, side_named
from annotation.models import Batch, Item, Judgement, Prediction, Review, State, Study
from evaluation.frames import META


def store(frames, name, rationale="It is so. " * 30):
    study = Study.objects.create(name=name, title=frames.title, questions=frames.questions.definition)
    batch = study.batches.create(name=name, state=Batch.State.OPEN)
    meta = {
        row.pop("id"): row for row in frames.items.rename(columns=lambda c: c.removeprefix(META)).to_dict("records")
    }
    common = {"study": study, "batch": batch, "shuffle": 0, "places": 0, "options": [], "prompt": "word " * 400}
    items = {
        key: Item(key=str(key), meta=meta.get(key, {}), **common)
        for key in frames.predictions["item"].unique().tolist()
    }
    Item.objects.bulk_create(items.values())
    runs = {run: study.runs.create(name=run, for_review=True) for run in frames.predictions["run"].unique()}
    outputs = {
        (item, run): Prediction(item=items[item], run=runs[run], rationale=rationale)
        for item, run in frames.predictions[["item", "run"]].itertuples(index=False)
    }
    Prediction.objects.bulk_create(outputs.values())

    def fields(row):
        answers, scores = {}, {}
        for question in (one for one in frames.questions.review if one.key in row):
            answer = row[question.key]
            if isinstance(answer, float):
                scores[question.key], answer = answer, answer >= 0.5
            answers[question.key] = (
                side_named(answer, row["run"], row["other"]) if isinstance(question, Preference) else answer
            )
        about = {"prediction": outputs[row["item"], row["run"]], "other": outputs.get((row["item"], row.get("other")))}
        return {**about, "answers": answers, "batch": batch}, scores

    people = {one: study.members.create(pseudonym=one) for one in frames.reviews["rater"].unique()}
    Review.objects.bulk_create(
        Review(member=people[row["rater"]], state=State.DONE, **fields(row)[0])
        for row in frames.reviews.to_dict("records")
    )
    judges = {one: study.judges.create(name=one) for one in frames.judgements["rater"].unique()}
    judged = ((judges[row["rater"]], *fields(row)) for row in frames.judgements.to_dict("records"))
    Judgement.objects.bulk_create(Judgement(judge=judge, scores=scores, **given) for judge, given, scores in judged)
    return study
