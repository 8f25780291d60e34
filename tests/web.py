"""The HTTP client that every tool is measured with. It is thin, because it shares the machine with the server."""

import gzip
import json
import secrets
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException, HTTPMessage
from select import select
from urllib.parse import urlencode, urlsplit


class Refused(Exception):
    def __init__(self, request, reply):
        super().__init__(f"{request}: {reply.status} {reply.text[:200]}")
        self.reply = reply


@dataclass
class Reply:
    status: int
    headers: HTTPMessage
    body: bytes

    @property
    def text(self):
        return self.body.decode(errors="replace")

    def json(self):
        return json.loads(self.body)


class Browser:
    """One person's kept-alive connection and cookies. It follows no redirect, and raises on 400 and above."""

    def __init__(self, url, timeout=900):
        self.url, self.cookies = url, {}
        self.connection = HTTPConnection(urlsplit(url).netloc, timeout=timeout)

    def get(self, path, **headers):
        return self.send("GET", path, None, headers)

    def post(self, path, fields=(), **headers):
        headers["Content-Type"] = "application/x-www-form-urlencoded"
        return self.send("POST", path, urlencode(fields, doseq=True).encode(), headers)

    def post_json(self, path, value, **headers):
        body = value if isinstance(value, bytes) else json.dumps(value).encode()
        return self.send("POST", path, body, {"Content-Type": "application/json", **headers})

    def upload(self, path, name, file, fields=()):
        boundary = secrets.token_hex(16)
        start = f"--{boundary}\r\nContent-Disposition: form-data; name="
        text = "".join(f'{start}"{key}"\r\n\r\n{value}\r\n' for key, value in dict(fields).items())
        text += f'{start}"{name}"; filename="{file.name}"\r\n\r\n'
        body = b"".join([text.encode(), file.read_bytes(), f"\r\n--{boundary}--\r\n".encode()])
        return self.send("POST", path, body, {"Content-Type": f"multipart/form-data; boundary={boundary}"})

    def send(self, method, path, body, headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        headers["Accept-Encoding"] = "gzip"
        if self.cookies:
            headers["Cookie"] = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        if method == "POST" and "csrftoken" in self.cookies:
            headers["X-CSRFToken"] = self.cookies["csrftoken"]
        if self.connection.sock and select([self.connection.sock], [], [], 0)[0]:
            self.connection.close()  # the server has hung up, as it may after a pause
        try:
            self.connection.request(method, path, body, headers)
            response = self.connection.getresponse()
            content = response.read()
        except (OSError, HTTPException) as error:
            self.connection.close()
            raise ConnectionError(f"{method} {path}: {error!r}") from error
        self.cookies.update(line.split(";")[0].split("=", 1) for line in response.headers.get_all("Set-Cookie", ()))
        packed = response.headers["Content-Encoding"] == "gzip"
        reply = Reply(response.status, response.headers, gzip.decompress(content) if packed else content)
        if reply.status >= 400:
            raise Refused(f"{method} {path}", reply)
        return reply
