"""Annotating through the routes that the browser uses."""

from annotation.models import State
from tests.cast import client_for


class Annotator:
    def __init__(self, member):
        self.member, self.client, self.base = member, client_for(member.user), f"{member.study.url}work/"

    def get(self, path=""):
        return self.client.get(self.base + path)

    def start(self):
        """As a press on "Take part", which staff need and others may as well make."""
        return self.client.post(self.base, follow=True)

    def post(self, path, **data):
        return self.client.post(self.base + path, data, headers={"HX-Request": "true"})

    def label(self, position, value="yes", confidence="high", **more):
        return self.post(f"label/{position}/", value=value, confidence=confidence, **more)

    def open_label(self):
        return self.member.labels.filter(state=State.OPEN).first()

    def label_all(self, answer=lambda item: "yes", limit=1000):
        """Labels until the round ends, and returns the items' keys in the order given."""
        self.start()
        keys = []
        while len(keys) < limit and (label := self.open_label()):
            assert self.label(label.position, answer(label.item)).status_code == 200
            keys.append(label.item.key)
            if label.item.kind == "practice":
                self.get()
        return keys

    def lock(self):
        self.member.refresh_from_db()
        return self.post(f"lock/{self.member.round}/")

    def review_all(self, **answers):
        response = self.get()
        while review := self.member.reviews.filter(state=State.OPEN).order_by("position").first():
            response = self.post(f"review/{review.position}/", **answers or {"contradicts": "no"})
            assert response.status_code == 200
        return response
