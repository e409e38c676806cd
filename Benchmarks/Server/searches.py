"""What searches cost as a registry grows, and what they cost everyone else."""

import contextlib
import itertools
import json
import multiprocessing
import os
import random
import statistics
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from functools import partial
from http.client import HTTPConnection

from servers import ADMIN_KEY, Beacond, Postgres
from timing import judge

TOWNS = 200
FLEETS = [uuid.UUID(int=random.Random(n).getrandbits(128)) for n in range(3 + TOWNS)]
NEAREST = "/v1/beacons?lat=45&lon=21&limit=20"
SILENT = "2025-05-01T00:00:00Z"
# These must cost little more than NEAREST.
NEARBY = {
    "regions": "/v1/regions?lat=45&lon=21",
    "nearest, in an empty box": f"{NEAREST}&bbox=1,1,2,2",
    "nearest, of an unknown UUID": f"{NEAREST}&uuid={uuid.UUID(int=1)}",
}
# The answers to these are as long at any size.
OTHERS = {
    "nearest, of a far UUID": f"{NEAREST}&uuid={FLEETS[-1]}",
    "nearest, of an unknown name": f"{NEAREST}&name=zzz",
    "a page": "/v1/beacons?limit=100",
    "by name": "/v1/beacons?name=lobby",
    "by major:minor": "/v1/beacons?q=0:77",
    "by venue and floor": "/v1/beacons?venue=annex&floor=B1",
    "by an unknown zone": "/v1/beacons?zone=nowhere",
    "by a property": "/v1/beacons?property.room=ICU",
    "what needs a visit": f"/v1/beacons?needs_visit_since={SILENT}",
    "a count of those": f"/v1/count?needs_visit_since={SILENT}&registered=true",
    "clusters, with those": f"/v1/clusters?zoom=2&silent_since={SILENT}",
    "facets": "/v1/facets",
    "the OGC schema": "/ogc/collections/beacons/schema",
    "by two letters": "/v1/beacons?name=zz",
    "a count of a floor": "/v1/count?floor=3",
}
# Two letters are too few for the index, so that search reads every beacon.
CROWDS = {
    "eight searches": ("/v1/beacons?lat=1&lon=1&name=zzz", 8),
    "eight searches of every beacon": ("/v1/beacons?lat=1&lon=1&q=zz", 8),
    "two downloads": ("/map/download", 2),
}
RARE = 100


def record(number: int) -> dict[str, object]:
    """A third are at one site, under three UUIDs. A hundred strewn about are unlike the rest."""
    draw = random.Random(number)
    town = 0 if number % 3 == 0 else 1 + number // 3 % TOWNS
    fleet = FLEETS[2 + town] if town else draw.choice(FLEETS[:3])
    x, y = draw.gauss(21 + town * 0.7, 0.003), draw.gauss(45 - town % 40, 0.003)
    is_rare = number < RARE * 97 and number % 97 == 0
    heard = "2025-01-01T00:00:00Z" if is_rare else "2025-06-01T00:00:00Z"
    return {
        "id": f"{fleet}:{number >> 16}:{number & 0xFFFF}",
        "name": f"{'lobby' if is_rare else 'beacon'} {number}",
        "venue": "annex" if is_rare else None,
        "floor": "B1" if is_rare else str(draw.randrange(10)),
        "properties": {"room": "ICU" if is_rare else f"R{draw.randrange(500)}"},
        "observed": {"estimate": [round(x, 6), round(y, 6)], "sightings": 1, "last_seen": heard},
    }


def fill(server: Beacond, numbers: range) -> None:
    for start in numbers[::10_000]:
        batch = list(map(record, range(start, min(start + 10_000, numbers.stop))))
        assert not server.json("POST", "/v1/beacons", {"beacons": batch})["rejected"]
    for name in "by name", "by venue and floor", "by a property", "what needs a visit":
        assert len(server.json("GET", OTHERS[name], timeout=600)["rows"]) == RARE, name


def ask(connection: HTTPConnection, target: str, body: object = None) -> None:
    if body is None:
        connection.request("GET", target)
    else:
        connection.request(
            "POST", target, json.dumps(body).encode(), {"Authorization": f"Bearer {ADMIN_KEY}"}
        )
    reply = connection.getresponse()
    assert reply.status == 200, reply.read()
    while reply.read(1 << 20):
        pass


def timed(calls: dict[str, Callable[[], None]], seconds: float) -> dict[str, list[float]]:
    """The milliseconds of each call, made by turns."""
    times: dict[str, list[float]] = {name: [] for name in calls}
    end = time.monotonic() + seconds
    while time.monotonic() < end or min(map(len, times.values())) < 5:
        for name, call in calls.items():
            start = time.perf_counter()
            call()
            times[name].append((time.perf_counter() - start) * 1000)
    return times


def route_costs(server: Beacond) -> dict[str, float]:
    with contextlib.closing(HTTPConnection("127.0.0.1", server.port)) as connection:

        def calls(targets: dict[str, str]) -> dict[str, Callable[[], None]]:
            return {name: partial(ask, connection, target) for name, target in targets.items()}

        costs = timed(calls({"the nearest 20": NEAREST} | NEARBY), 1)
        for name, target in OTHERS.items():
            costs |= timed(calls({name: target}), 0.2)
    return {name: statistics.median(times) for name, times in costs.items()}


def keep_asking(port: int, target: str, clients: int) -> None:
    """Ends only if a request fails."""

    def client() -> None:
        connection = HTTPConnection("127.0.0.1", port)
        try:
            while True:
                ask(connection, target)
        finally:
            os._exit(1)

    for _ in range(clients):
        threading.Thread(target=client).start()
    threading.Event().wait()


@contextlib.contextmanager
def crowd(server: Beacond, target: str, clients: int) -> Iterator[None]:
    """In a process of its own, which is killed in the middle of its requests."""
    process = multiprocessing.Process(target=keep_asking, args=(server.port, target, clients))
    process.start()
    try:
        time.sleep(0.3)
        yield
        assert process.is_alive(), f"{target} failed"
    finally:
        process.kill()
        process.join()


def fairness(server: Beacond) -> None:
    connection = HTTPConnection("127.0.0.1", server.port)
    seconds = itertools.count(1_750_000_000)

    def report() -> None:
        heard = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(next(seconds)))
        sighting: dict[str, object] = {
            "uuid": str(FLEETS[0]),
            "major": 999,
            "minor": 1,
            "observed_at": heard,
        }
        sighting |= {"latitude": 45, "longitude": 21}
        ask(connection, "/v1/sightings", {"sightings": [sighting]})

    calls: dict[str, Callable[[], None]] = {
        "a sighting": report,
        "a lookup": partial(ask, connection, "/v1/lookup", {"ids": [record(0)["id"]]}),
        "/ready": partial(ask, connection, "/ready"),
    }
    timed(calls, 0.5)
    for title, (target, clients) in CROWDS.items():
        idle = timed(calls, 1.5)
        with crowd(server, target, clients):
            busy = timed(calls, 3)
        # The server takes a while to be sure that a client has left.
        time.sleep(1.5)
        print(f"\nBeside {title}")
        for name in calls:
            before, after = statistics.mean(idle[name]), statistics.mean(busy[name])
            print(
                f"  {name}: {before:.2f} ms, then {after:.2f} ms and {max(busy[name]):.0f} at most"
            )
            judge(f"ratio of {name} to idle", after / before, most=10)


def run(postgres: Postgres, beacons: int) -> None:
    print(f"\nSearching {beacons // 10:,} beacons, and then {beacons:,}", flush=True)
    with Beacond(database=postgres.new_database()) as server:
        server.json("PUT", "/v1/venues/annex", {"name": "Annex"})
        fill(server, range(beacons // 10))
        small = route_costs(server)
        fill(server, range(beacons // 10, beacons))
        postgres.sql("vacuum analyze", server.environment["DATABASE_URL"])
        postgres.sql("checkpoint")
        large = route_costs(server)
        for name, cost in large.items():
            print(
                f"  {name:<30}{small[name]:>8.2f} ms{cost:>8.2f} ms{cost / small[name]:>6.1f} times"
            )
        for name in NEARBY:
            judge(f"{name}, to the nearest 20", large[name] / large["the nearest 20"], most=5)
        fairness(server)
