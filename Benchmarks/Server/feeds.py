"""A gateway's batch beside 200 feeds, against the idle server. See docs/performance.md."""

import contextlib
import itertools
import json
import multiprocessing
import re
import selectors
import socket
import statistics
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from multiprocessing.connection import Connection

from registry import Registry
from servers import Beacond, eventually
from timing import judge

FEEDS, BATCH = 200, 300
FLEET = "feed0000-0000-4000-8000-000000000000"
# No town of the data lies this far north.
EAST, NORTH = 10, 75
SECONDS = itertools.count(1_600_000_000)


def box(number: int, north: float) -> str:
    """No two feeds have the same one."""
    half = 0.01 + number / 100_000
    return f"bbox={EAST - half},{north - half},{EAST + half},{north + half}"


COUCHDB = ["longpoll", "continuous", "eventsource"]
CROWDS = {
    "far": [f"/v1/changes?wait=60&{box(n, NORTH + 5)}" for n in range(FEEDS)],
    "near": [f"/v1/changes?wait=60&{box(n, NORTH)}" for n in range(FEEDS)],
    "CouchDB": [f"/places/_changes?feed={COUCHDB[n % 3]}" for n in range(FEEDS)],
}


@dataclass
class Feed:
    """Reads every byte but parses few, since it shares the server's cores."""

    target: str
    link: socket.socket
    seq: int
    # Of the reply that is arriving.
    left: int | None = None
    tail: bytes = field(default=b"", repr=False)

    def ask(self) -> None:
        self.left, self.tail = None, b""
        self.link.sendall(
            f"GET {self.target}&since={self.seq} HTTP/1.1\r\nHost: b\r\n\r\n".encode()
        )

    def read(self, buffer: memoryview) -> None:
        count = self.link.recv_into(buffer)
        assert count, "a feed was closed"
        data = buffer[:count]
        if self.left is None:
            head = bytes(data[:1000])
            assert head.startswith(b"HTTP/1.1 200"), head
            length = re.search(rb"Content-Length: (\d+)", head)
            self.left = head.index(b"\r\n\r\n") + 4 + int(length[1]) if length else 1 << 62
        self.left -= count
        self.tail = (self.tail + bytes(data[-400:]))[-400:]
        pattern = rb'"(?:update_)?seq":(\d+),'
        numbers = re.findall(pattern, bytes(data[:1000]) + self.tail)
        self.seq = max([self.seq, *map(int, numbers)])
        if self.left == 0 or self.tail.endswith(b"\r\n0\r\n\r\n"):
            self.ask()


def follow(port: int, targets: list[str], seq: int, parent: Connection) -> None:
    """Tells the parent, whenever it asks, how far the slowest feed has come."""
    buffer = memoryview(bytearray(1 << 20))
    feeds = [Feed(each, socket.create_connection(("127.0.0.1", port)), seq) for each in targets]
    with selectors.DefaultSelector() as selector:
        selector.register(parent, selectors.EVENT_READ)
        for feed in feeds:
            feed.ask()
            selector.register(feed.link, selectors.EVENT_READ, feed)
        while True:
            for key, _ in selector.select():
                if key.data:
                    key.data.read(buffer)
                else:
                    parent.recv()
                    parent.send(min(feed.seq for feed in feeds))


def wait_for_feeds(server: Beacond, count: int) -> None:
    line = f"\nbeacond_waiting_feeds {count}\n".encode()
    eventually(lambda: line in server.call("GET", "/metrics").body)


@contextlib.contextmanager
def crowd(server: Beacond, targets: list[str]) -> Iterator[Connection]:
    # A forked child would copy the data set's pages as it runs.
    processes = multiprocessing.get_context("spawn")
    here, there = processes.Pipe()
    seq = server.json("GET", "/places")["update_seq"]
    child = processes.Process(target=follow, args=(server.port, targets, seq, there))
    child.start()
    there.close()
    try:
        wait_for_feeds(server, len(targets))
        yield here
    finally:
        child.kill()
        child.join()
    wait_for_feeds(server, 0)


def send_batches(server: Beacond, key: str, count: int) -> tuple[list[float], int]:
    """One straight after another. Returns the seconds that each took, and the last `update_seq`."""
    times, seq = [], 0
    for _ in range(count):
        when = time.strftime("%FT%TZ", time.gmtime(next(SECONDS)))
        heard = {"uuid": FLEET, "major": 1, "gateway": "hall", "rssi": -70, "observed_at": when}
        body = json.dumps({"sightings": [heard | {"minor": n} for n in range(BATCH)]}).encode()
        start = time.monotonic()
        receipt = server.json("POST", "/v1/sightings", body, key=key)
        times.append(time.monotonic() - start)
        assert receipt["accepted"] == BATCH, receipt
        seq = receipt["update_seq"]
    return times, seq


def catch_up(feeds: Connection, seq: int) -> float:
    """The seconds until every feed has the change."""

    def slowest() -> int:
        feeds.send(None)
        return int(feeds.recv())

    start = time.monotonic()
    eventually(lambda: slowest() >= seq)
    return time.monotonic() - start


def run(registry: Registry, rounds: int = 3, batches: int = 15) -> None:
    server = registry.server
    print(f"\nA gateway's batch of {BATCH} beside {FEEDS} feeds", flush=True)
    server.json("PUT", "/v1/gateways/hall", {"longitude": EAST, "latitude": NORTH})
    key = server.json("POST", "/v1/keys", {"name": "gateway", "role": "submit"})["key"]
    send_batches(server, key, batches)
    times: dict[str, list[float]] = {name: [] for name in ["idle", *CROWDS]}
    delays: dict[str, list[float]] = {name: [] for name in CROWDS}
    for _ in range(rounds):
        # The server goes on reading changes for five seconds after its last feed has left.
        time.sleep(6 if times["idle"] else 0)
        times["idle"] += send_batches(server, key, batches)[0]
        for name, targets in CROWDS.items():
            with crowd(server, targets) as feeds:
                taken, seq = send_batches(server, key, batches)
                times[name] += taken
                if name != "far":
                    delays[name].append(catch_up(feeds, seq))
    idle = statistics.mean(times["idle"])
    print(f"  idle: {idle * 1000:.0f} ms")
    for name in CROWDS:
        mean = statistics.mean(times[name])
        heard = f"; all had the last within {max(delays[name]):.2f} s" if delays[name] else ""
        print(f"  {name}: {mean * 1000:.0f} ms{heard}")
        judge(f"beside {name} feeds, to idle", mean / idle, most=3)
