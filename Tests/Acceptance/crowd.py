"""Many raw connections to a test's own server."""

import http.client
import select
import socket

from breakage import abort
from servers import ADMIN_KEY
from usage import MIB
from workload import POINTS

SMALL_QUERY = f"GET {POINTS}?bbox=20,50,22,54 HTTP/1.1\r\nHost: a\r\n\r\n".encode()


def upload(length, framing="Content-Length"):
    """The head of a request whose body the server wants."""
    headers = f"Host: a\r\nAuthorization: Bearer {ADMIN_KEY}"
    return f"POST /v1/sightings HTTP/1.1\r\n{headers}\r\n{framing}: {length}\r\n\r\n".encode()


# What a client has sent at each point of a request's life.
MOMENTS = [
    b"",
    b"GET /pla",
    SMALL_QUERY,
    upload(MIB) + b" " * 100_000,
    b"GET /places/_changes?feed=continuous&since=now&heartbeat=true HTTP/1.1\r\nHost: a\r\n\r\n",
    b"GET /places/_changes?feed=longpoll&since=now HTTP/1.1\r\nHost: a\r\n\r\n",
    b"GET /v1/changes?wait=60 HTTP/1.1\r\nHost: a\r\n\r\n",
]


def read_reply(connection):
    reply = http.client.HTTPResponse(connection)
    reply.begin()
    reply.read()
    return reply


class Crowd(list):
    def __init__(self, server):
        self.server = server

    def join(self, count, sending=b""):
        for _ in range(count):
            self.append(socket.create_connection(("127.0.0.1", self.server.port), timeout=60))
            self[-1].sendall(sending)
        return self[-count:]

    def vanish(self):
        while self:
            abort(self.pop())

    def answered(self):
        poll = select.poll()
        for connection in self:
            poll.register(connection, select.POLLIN)
        ready = {descriptor for descriptor, _ in poll.poll(0)}
        return [connection for connection in self if connection.fileno() in ready]
