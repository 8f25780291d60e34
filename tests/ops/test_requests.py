from ipaddress import ip_network

import pytest
from django.test import Client
from django.urls import get_resolver

from annotation.middleware import FILE_BYTES, FORM_BYTES, UPLOAD_BYTES, behind_proxy
from tests.cast import client_for


def claim(client, path, length):
    """The status of a request that says it is that long. Reading its body would fail the test client."""
    return client.generic("POST", path, b"x", "multipart/form-data; boundary=b", CONTENT_LENGTH=str(length)).status_code


def test_only_the_studys_staff_may_send_much_and_only_where_files_go(admin, annotator, outsider):
    for client in (Client(), client_for(annotator.user), client_for(outsider.user)):
        assert claim(client, "/s/pilot/batches/", FORM_BYTES + 1) == 413
    staff = client_for(admin.user)
    for path in ("/sign-in/", "/join/x/", "/s/pilot/work/label/1/", "/s/pilot/people/"):
        assert claim(staff, path, FORM_BYTES + 1) == 413
    assert claim(staff, "/s/pilot/batches/", 2 * FILE_BYTES) == 413
    assert staff.post("/s/pilot/batches/", {"padding": "x" * 2 * FORM_BYTES}).status_code == 200


def test_every_upload_route_exists():
    assert set(UPLOAD_BYTES) <= set(get_resolver().reverse_dict)


def test_a_body_of_unstated_length_is_not_taken_for_empty(client, db):
    assert client.generic("POST", "/sign-in/", headers={"Transfer-Encoding": "chunked"}).status_code == 411


@pytest.mark.parametrize(
    ("peer", "forwarded", "client", "secure"),
    [
        ("10.0.0.1", "192.0.2.7", "192.0.2.7", True),
        ("10.0.0.1", "192.0.2.9, 192.0.2.7, 10.0.0.2", "192.0.2.7", True),
        ("::ffff:10.0.0.1", "2001:db8::1", "2001:db8::1", True),
        ("10.0.0.1", "", "10.0.0.1", True),
        ("10.0.0.1", "unknown", "10.0.0.1", True),
        ("", "192.0.2.7", "192.0.2.7", True),
        ("192.0.2.7", "192.0.2.9", "192.0.2.7", False),
    ],
)
def test_only_a_trusted_proxy_is_believed(rf, settings, caplog, peer, forwarded, client, secure):
    settings.TRUSTED_PROXIES = [ip_network("10.0.0.0/24")]
    request = rf.get("/", REMOTE_ADDR=peer, headers={"X-Forwarded-For": forwarded, "X-Forwarded-Proto": "https"})
    behind_proxy(lambda request: None)(request)
    assert (request.META["REMOTE_ADDR"], request.is_secure()) == (client, secure)
    assert (f"{peer} sends a proxy's headers" in caplog.text) != secure
