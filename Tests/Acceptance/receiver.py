"""A webhook's receiver on a loopback port, which verifies with the `standardwebhooks` package."""

import contextlib
import threading
import time
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from servers import eventually
from standardwebhooks import Webhook


@dataclass
class Attempt:
    time: float
    headers: Message
    body: bytes
    # What the package made of it, or its complaint.
    verified: object
    status: int | None = None


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        receiver = self.server.receiver
        length = int(self.headers.get("Content-Length", 0))
        if len(body := self.rfile.read(length)) < length:
            raise ConnectionError("the sender was killed")
        attempt = Attempt(time.monotonic(), self.headers, body, receiver.verify(body, self.headers))
        receiver.attempts.append(attempt)
        attempt.status = receiver.answer(attempt)
        if attempt.status is None:
            # It hangs, until the sender gives up.
            self.rfile.read()
            return
        self.send_response(attempt.status)
        for name, value in ({"Content-Length": "0"} | receiver.headers).items():
            self.send_header(name, value)
        self.end_headers()

    do_GET = do_POST

    def log_message(self, *_):
        pass


class Receiver:
    """`answer` gives each attempt's status, or None to hang. It listens until a `with` ends."""

    def __init__(self, answer=lambda _: 200, headers=None, tls=None):
        self.answer, self.headers, self.attempts = answer, headers or {}, []
        self.listener = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.listener.receiver = self
        self.listener.socket.listen(128)
        if tls:
            self.listener.socket = tls.wrap_socket(self.listener.socket, server_side=True)
        self.port = self.listener.server_port
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}/in"
        threading.Thread(target=self.listener.serve_forever, args=[0.1], daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.listener.shutdown()
        self.listener.server_close()

    def subscribe(self, server, **fields):
        self.hook = server.json("POST", "/v1/hooks", {"url": self.url} | fields)
        return self

    def state(self, server):
        """Its hook, as the server lists it."""
        (hook,) = [
            h for h in server.json("GET", "/v1/hooks")["hooks"] if h["id"] == self.hook["id"]
        ]
        return hook

    def verify(self, body, headers):
        try:
            return Webhook(self.hook["secret"]).verify(body, dict(headers))
        except Exception as complaint:
            return complaint

    def accepted(self, count=0):
        """What it has answered with a 200, once there are that many."""
        eventually(lambda: sum(each.status == 200 for each in self.attempts) >= count)
        assert not [each for each in self.attempts if isinstance(each.verified, Exception)]
        return [each.verified for each in self.attempts if each.status == 200]


def all_events(server):
    events, link = [], "/v1/events?limit=10000"
    while link:
        page = server.json("GET", link)
        events, link = events + page["events"], page.get("next")
    return events
