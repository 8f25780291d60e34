"""The dashboard and the item browser at a million items: python -m benchmarks.staff_pages [--items N] [--home FOLDER]

A simulated study on SQLite: items of 1 KB, a tenth of them labelled by 3 of 200 people. Requests go through Django's
test client. A search is followed to its end, as the browser follows it.
"""

import argparse
import html
import json
import os
import random
import re
import tempfile
import time

import django

PEOPLE = 200
CHUNK = 20_000
API = "/api/studies/big/"
WORDS = ["family", "neighbour", "té", "value", "vowel", "order", "suffix", "tone"]


def fill(count):
    from django.db import transaction

    from annotation.db import insert_rows
    from annotation.models import Item, Label, Study
    from annotation.models.items import shuffle_key
    from annotation.services.people.accounts import guest_create
    from annotation.services.people.members import member_add

    rng, study = random.Random(0), Study.objects.create(name="big", labels_per_item=3)
    batch = study.batches.create(name="items", state="open", size=count)
    texts = [" ".join(rng.choices(WORDS, k=155)) for _ in range(1000)]
    fields = ["study", "batch", "key", "shuffle", "places", "gold", "options", "meta", "prompt"]
    for start in range(0, count, CHUNK):
        rows = (
            (study.pk, batch.pk, f"i{n}", shuffle_key(0, f"i{n}"), 3 * bool(n % 10), "0", '["0","1"]', "{}", text)
            for n in range(start, min(start + CHUNK, count))
            for text in [f"Item {n}: {texts[n % 1000]}"]
        )
        with transaction.atomic():
            insert_rows(Item, fields, rows)
    with transaction.atomic():
        people = [member_add(study, user=guest_create()).pk for _ in range(PEOPLE)]
        labelled = list(study.items.filter(places=0).order_by("shuffle").values_list("pk", flat=True))
        answers = [json.dumps({"label": value}) for value in "0000000001"]
        rows = (
            (labelled[n // 3], people[n % PEOPLE], n // PEOPLE + 1, "done", rng.choice(answers), 5 + n % 7)
            for n in range(3 * len(labelled))
        )
        insert_rows(Label, ["item", "member", "position", "state", "answers", "seconds"], rows)
        study.members.update(position=3 * len(labelled) // PEOPLE, passed=True)


def fetch(client, title, path, *, poll=False, base="/s/big/"):
    times, start, address = [], time.process_time(), base + path
    while address:
        began = time.perf_counter()
        response = client.get(address, headers={"HX-Request": "true"} if poll or times else {}, follow=True)
        times.append(time.perf_counter() - began)
        assert response.status_code == 200, address
        onward = re.search(r'<tr hx-get="([^"]+)"', response.text)
        address = onward and "/s/big/items/" + html.unescape(onward.group(1))
    figures = (times[0], max(times), sum(times), time.process_time() - start)
    print(f"{title:<40}" + "".join(f"{seconds * 1000:>9,.0f}" for seconds in figures), flush=True)


def measure(count):
    from django.contrib.auth.models import User

    from annotation.models import Study
    from annotation.services.ops.database import database_prepare
    from annotation.services.people.tokens import token_create
    from tests.cast import client_for

    database_prepare()
    if not Study.objects.exists():
        fill(count)
    client = client_for(User.objects.get_or_create(username="admin", is_superuser=True)[0])
    client.defaults["SERVER_NAME"] = "localhost"
    last = Study.objects.get().items.get(key=f"i{count - 100}")
    client.get("/")
    print(f"{f'{count:,} items, milliseconds':<40}{'first':>9}{'longest':>9}{'in all':>9}{'CPU':>9}")
    fetch(client, "dashboard page", "dashboard/")
    fetch(client, "dashboard figures, counted afresh", "dashboard/", poll=True)
    fetch(client, "dashboard figures, reused", "dashboard/", poll=True)
    fetch(client, "first page of items", "items/")
    fetch(client, "last page of items", f"items/?after={last.batch_id}-{last.pk}")
    fetch(client, "one item", f"items/{last.pk}/")
    fetch(client, "search for a common word", "items/?search=vowel")
    fetch(client, "search for a word in no item", "items/?search=absent")
    fetch(client, "disputed items", "items/?show=unsettled")
    fetch(client, "adjudicated items (there are none)", "items/?show=adjudicated")
    fetch(client, "people", "people/")
    client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {token_create(User.objects.get(username='admin'))}"
    client.get("/api/me/")
    fetch(client, "API: first 100 items", "items/", base=API)
    fetch(client, "API: last 100 items", f"items/?after={last.batch_id}-{last.pk - 1}", base=API)
    fetch(client, "API: one item by its id", f"items/?id={last.key}", base=API)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--items", type=int, default=1_000_000)
    parser.add_argument("--home", help="keep the study in this folder, for the next run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(ANNOLECT_HOME=options.home or scratch, DJANGO_SETTINGS_MODULE="annolect.settings")
        os.environ.pop("DATABASE_URL", None)
        django.setup()
        measure(options.items)


if __name__ == "__main__":
    main()
