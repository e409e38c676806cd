"""Ingest with one hook on, against ingest with none. See docs/performance.md."""

import json
import random

from receiver import Receiver
from servers import ADMIN_KEY, Beacond, Postgres, eventually
from timing import STAMP, Load, Run, Timer, judge

FLEET = "f7826da6-4fa2-4e98-8024-bc5b71e0893e"
BEACONS, BATCHES = 1_000, 20


def batch(number: int, draw: random.Random) -> bytes:
    """It hears every beacon. One in 500 reports a battery that is low and sound by turns."""
    sightings = []
    for minor in range(BEACONS):
        place = {"latitude": draw.gauss(50, 1e-4), "longitude": draw.gauss(10, 1e-4)}
        is_low = minor % 500 == 0 and number % 2 == 0
        reading = {"rssi": draw.randrange(-95, -50), "battery": 5 if is_low else 90}
        identity = {"uuid": FLEET, "major": 1, "minor": minor, "observed_at": STAMP}
        sightings.append(identity | place | reading)
    body = json.dumps({"sightings": sightings}, separators=(",", ":"))
    head = f"Host: bench\r\nAuthorization: Bearer {ADMIN_KEY}\r\nContent-Length: {len(body)}"
    return f"POST /v1/sightings HTTP/1.1\r\n{head}\r\n\r\n{body}".encode()


def run(timer: Timer, postgres: Postgres) -> None:
    draw = random.Random(1)
    # The load's times are years ago, which would make every beacon silent.
    patient = Beacond("--beacon-silence", 10**9, database=postgres.new_database())
    with patient as server, Receiver() as receiver:
        fleet = [{"id": f"{FLEET}:1:{minor}", "name": f"B{minor}"} for minor in range(BEACONS)]
        assert not server.json("POST", "/v1/beacons", {"beacons": fleet})["rejected"]
        # On one connection each batch is a commit of its own, and so changes some batteries.
        requests = [batch(number, draw) for number in range(BATCHES)]
        load = Load("http", server.port, requests, connections=1, items=BEACONS)
        backlogs = []

        def with_hook(seconds: float) -> Run:
            receiver.subscribe(server)
            done = load.run(seconds)
            backlogs.append(receiver.state(server)["waiting"])
            eventually(lambda: receiver.state(server)["waiting"] == 0)
            server.json("DELETE", f"/v1/hooks/{receiver.hook['id']}")
            return done

        title = f"Sightings of {BEACONS:,} registered beacons, with two events in each batch"
        without, hooked = timer.compare(title, {"no hook": load.run, "one hook": with_hook})
        delivered = len(receiver.accepted(1))
        print(f"  {delivered:,} events were delivered, {sum(backlogs):,} after their run's end")
        judge("ratio", hooked / without, least=0.9)
