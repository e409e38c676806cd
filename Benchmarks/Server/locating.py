"""What locating a phone costs, against a box query, and in a venue ten times as large."""

import json
import math
import random
import time
from collections.abc import Iterator
from typing import Any

from registry import Registry
from timing import Load, Timer, judge

UUID = "5a1e0c3e-7b2d-4f60-9c11-d0e2f3a4b5c6"
# Each floor is a hall of 500 cells with a beacon every 10 m.
WIDE, DEEP = 100, 20
SPOTS = [(x, y) for x in range(5, WIDE, 10) for y in range(5, DEEP, 10)]


def scan(rng: random.Random, floor: int, x: float, y: float) -> Iterator[tuple[int, int, int]]:
    """The major, minor and signal of what is heard in a second, also through the ceilings."""
    for major in range(max(floor - 1, 0), floor + 2):
        for minor, spot in enumerate(SPOTS):
            loss = 25 * math.log10(math.dist(spot, (x, y)) + 1) + 18 * abs(major - floor)
            if (rssi := round(rng.gauss(-60 - loss, 5))) > -92:
                yield major, minor, rssi


def survey(registry: Registry, venue: str, floors: range) -> None:
    rng = random.Random(1)
    origin = {"latitude": 47, "longitude": 8}
    registry.server.json("PUT", f"/v1/venues/{venue}", {"origin": origin})
    for floor in floors:
        path = [(x + 0.5, y + 0.5) for y in range(0, DEEP, 2) for x in range(0, WIDE, 2)]
        path = [(WIDE - x if y // 2 % 2 else x, y) for x, y in path]
        sightings = [
            {"uuid": UUID, "major": major, "minor": minor, "rssi": rssi, "x": x, "y": y}
            | {"venue": venue, "floor": str(floor), "observed_at": moment(floor * 3600 + step)}
            for step, (x, y) in enumerate(path)
            for major, minor, rssi in scan(rng, floor, x, y)
        ]
        assert not registry.server.json("POST", "/v1/sightings", {"sightings": sightings})[
            "rejected"
        ]


def moment(seconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(1_700_000_000 + seconds))


def walk(rng: random.Random, floors: range) -> dict[str, Any]:
    floor, end, y = rng.choice(floors), rng.uniform(30, WIDE), rng.uniform(0, DEEP)
    heard = [
        {"id1": UUID, "id2": str(major), "id3": str(minor), "signalStrength": rssi}
        | {"age": age * 1000 + 500}
        for age in range(30)
        for major, minor, rssi in scan(rng, floor, end - age, y)
    ]
    return {"bluetoothBeacons": heard}


def run(timer: Timer, registry: Registry) -> None:
    server, rng = registry.server, random.Random(2)
    rivals, notes = {"a box of 100 rows": registry.reads(100).run}, []
    for venue, floors in ("small", range(10)), ("large", range(20, 120)):
        survey(registry, venue, floors)
        walks = [walk(rng, floors) for _ in range(100)]
        before, start = registry.resident_bytes(), time.monotonic()
        assert server.json("POST", "/v1/geolocate", walks[0], timeout=120)["venue"] == venue
        seconds, grown = time.monotonic() - start, registry.resident_bytes() - before
        report = server.json("GET", f"/v1/venues/{venue}/survey")
        cells = sum(floor["cells"] for floor in report["floors"])
        readings = sum(len(each["bluetoothBeacons"]) for each in walks) // len(walks)
        notes.append(
            f"  {cells:,} cells, {report['devices']:,} devices, {readings} readings a request: "
            f"the first answer took {seconds:.1f} s and {grown / 1e6:.0f} MB"
        )
        head = "POST /v1/geolocate HTTP/1.1\r\nHost: bench\r\nContent-Length: {}\r\n\r\n"
        requests = [(head.format(len(body)) + body).encode() for body in map(json.dumps, walks)]
        rivals[f"a venue of {cells:,} cells"] = Load("http", server.port, requests).run
    box, small, large = timer.compare("Locating a phone from 30 s of readings", rivals)
    print(*notes, sep="\n")
    judge("cost against the box", box / small, most=30)
    judge("growth of the cost", small / large, most=3)
