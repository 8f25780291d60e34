from io import BytesIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annolect.errors import UserError
from annotation.services.studies.aid_sheets import MAX_BYTES, aid_sheet_attach
from annotation.services.studies.protocol import study_update
from tests.cast import client_for

SHEETS = "/s/pilot/settings/aid-sheets/"


def test_members_read_the_guidelines_and_the_latest_sheet(study, admin, annotator, outsider):
    study_update(study, guidelines="# Read this\n[x](javascript:alert(1))")
    for content in (b"old", b"new"):
        client_for(admin.user).post(SHEETS, {"file": SimpleUploadedFile("IPA ʃ.png", content)})
    address, client = f"guidelines/{study.aid_sheets.get().pk}/", client_for(annotator.user)
    fragment = client.get(study.url + "guidelines/", headers={"HX-Request": "true"}).text
    assert "<h1>Read this</h1>" in fragment
    assert f'<img src="{study.url}{address}?version=2"' in fragment
    assert not any(text in fragment for text in ("<html", 'href="javascript'))
    assert client.get(study.url + address).getvalue() == b"new"
    for base in (study.url, outsider.study.url):
        assert client_for(outsider.user).get(base + address).status_code == 404
    client_for(admin.user).post(SHEETS, {"remove": "IPA ʃ.png"})
    assert client.get(study.url + address).status_code == 404


@pytest.mark.parametrize(
    ("name", "media_type", "disposition", "policy"),
    [
        ("a.html", "text/html", "inline", "sandbox;"),
        ("a.SVG", "image/svg+xml", "inline", "sandbox;"),
        ("a.pdf", "application/pdf", "inline", "script-src 'none'"),
        ('a".js', "application/octet-stream", "attachment", "sandbox;"),
    ],
)
def test_script_in_a_sheet_stays_inert(study, annotator, name, media_type, disposition, policy):
    sheet = aid_sheet_attach(study, name, BytesIO(b"<script>alert(1)</script>"))
    response = client_for(annotator.user).get(f"{study.url}guidelines/{sheet.pk}/")
    assert response["Content-Type"].startswith(media_type)
    assert response["Content-Disposition"].startswith(disposition)
    assert response["Content-Security-Policy"].startswith(policy)
    assert response["X-Content-Type-Options"] == "nosniff"


@pytest.mark.parametrize(("name", "size"), [("a.pdf", 0), ("a.pdf", MAX_BYTES + 1), ("a\n.pdf", 1), ("a" * 201, 1)])
def test_a_sheet_past_the_limits_is_refused(study, name, size):
    with pytest.raises(UserError):
        aid_sheet_attach(study, name, BytesIO(bytes(size)))
    assert not study.aid_sheets.exists()


def test_a_browsers_copy_serves_until_the_sheet_is_replaced(study, annotator):
    url, client = aid_sheet_attach(study, "a.txt", BytesIO(b"old")).url, client_for(annotator.user)
    first = client.get(url)
    copy = {"If-None-Match": first["ETag"]}
    assert (first["Cache-Control"], client.get(url, headers=copy).status_code) == ("private, no-cache", 304)
    aid_sheet_attach(study, "a.txt", BytesIO(b"new"))
    assert client.get(url, headers=copy).getvalue() == b"new"
