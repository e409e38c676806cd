"""The servers that box queries are compared with, holding the very rows that beacond sends."""

import contextlib
import json
import math
import socket
import struct
import subprocess
from collections.abc import Iterator, Sequence

from dataset import Box
from servers import Postgres, eventually, free_port, postgres_program
from timing import TOOLS, Load


@contextlib.contextmanager
def serving(port: int, *command: object) -> Iterator[None]:
    def answers() -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
        try:
            eventually(answers)
            yield
        finally:
            process.kill()


@contextlib.contextmanager
def constant(size: int) -> Iterator[int]:
    port = free_port()
    with serving(port, TOOLS / "constant", port, size):
        yield port


def points(rows: Sequence[str]) -> Iterator[tuple[float, float, str]]:
    for row in rows:
        x, y = json.loads(row)["geometry"]["coordinates"]
        yield x, y, row


class Redis:
    METERS_PER_DEGREE = 6_372_797.56 * math.pi / 180

    def __init__(self, rows: Sequence[str], stack: contextlib.ExitStack) -> None:
        self.port: int = free_port()
        flags = ["--bind", "127.0.0.1", "--port", self.port, "--save", ""]
        stack.enter_context(serving(self.port, "redis-server", *flags))
        self.cli("--pipe", given=b"".join(self.encoded("GEOADD", "rows", *p) for p in points(rows)))

    def cli(self, *words: object, given: bytes = b"") -> list[str]:
        command = ["redis-cli", "-p", str(self.port), *map(str, words)]
        return subprocess.check_output(command, input=given).decode().strip().splitlines()

    @staticmethod
    def encoded(*words: object) -> bytes:
        parts = [str(word).encode() for word in words]
        return b"*%d\r\n" % len(parts) + b"".join(b"$%d\r\n%s\r\n" % (len(p), p) for p in parts)

    def search(self, box: Box) -> list[object]:
        west, south, east, north = box
        x, y = (west + east) / 2, (south + north) / 2
        width = (east - west) * self.METERS_PER_DEGREE * math.cos(math.radians(y))
        height = (north - south) * self.METERS_PER_DEGREE
        return ["GEOSEARCH", "rows", "FROMLONLAT", x, y, "BYBOX", width, height, "m"]

    def rows(self, box: Box) -> list[str]:
        return self.cli(*self.search(box))

    def load(self, boxes: Sequence[Box]) -> Load:
        return Load("redis", self.port, [self.encoded(*self.search(box)) for box in boxes])


class Table:
    """PostgreSQL at its best: neighbours on one page, an SP-GiST index, a prepared statement."""

    def __init__(self, rows: Sequence[str], postgres: Postgres) -> None:
        self.postgres = postgres
        postgres.sql("create table rows (spot point, row text)")
        lines = "".join(f"({x},{y})\t{row}\n" for x, y, row in points(rows))
        copy = [postgres_program("psql"), "-Xqc", "copy rows from stdin", postgres.url()]
        subprocess.run(copy, input=lines, text=True, check=True)
        postgres.sql("create index on rows using spgist (spot)")
        postgres.sql("vacuum freeze analyze rows")

    @staticmethod
    def message(kind: bytes, body: bytes) -> bytes:
        return kind + struct.pack("!i", 4 + len(body)) + body

    def rows(self, box: Box) -> list[str]:
        found: str = self.postgres.sql(f"select row from rows where spot <@ box '{box}'")
        return found.splitlines()

    def load(self, boxes: Sequence[Box]) -> Load:
        sync = self.message(b"S", b"")
        start = self.message(b"", struct.pack("!hh", 3, 0) + b"user\0postgres\0\0")
        prepare = self.message(b"P", b"q\0select row from rows where spot <@ $1::box\0\0\0") + sync
        # One binary parameter of four doubles, then every row of the unnamed portal.
        binds = (b"\0q\0" + struct.pack("!hhhi4dh", 1, 1, 1, 32, *box, 0) for box in boxes)
        queries = [self.message(b"B", b) + self.message(b"E", bytes(5)) + sync for b in binds]
        return Load("postgres", self.postgres.port, [start, prepare, *queries], greetings=2)
