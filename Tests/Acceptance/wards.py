"""The workload's venue, in which every step causes known events, and the hook that gets them."""

import itertools
from collections import defaultdict
from datetime import UTC, datetime

from receiver import Receiver, all_events
from servers import eventually

FLEET = "cccccccc-0000-4000-8000-000000000000"
DOOR, TAGS = f"{FLEET}:1:0", [f"{FLEET}:1:1", f"{FLEET}:1:2"]
ZONES = ["West", "East"]
READINGS = 10


def iso(moment):
    return datetime.fromtimestamp(moment, UTC).isoformat()


def seconds(text):
    return datetime.fromisoformat(text).timestamp()


class Wards:
    """In each step both tags change wards, and a door's battery runs down or is replaced."""

    def __init__(self, server):
        self.moments = itertools.count(1_600_000_000, 600)
        # The ends of stays that were current in a backup. After its restore, tags leave them anew.
        self.left_twice = set()
        floor, features = "/v1/venues/wards/floors/1", []
        server.json("PUT", "/v1/venues/wards", {"origin": {"latitude": 47, "longitude": 8}})
        server.json("PUT", floor, {})
        for number, name in enumerate(ZONES):
            west, east = 8 + number / 1000, 8.001 + number / 1000
            ring = [[west, 47], [east, 47], [east, 47.001], [west, 47.001], [west, 47]]
            outline = {"type": "Polygon", "coordinates": [ring]}
            features.append({"properties": {"name": name}, "geometry": outline})
            place = {"venue": "wards", "floor": "1", "latitude": 47.0005, "longitude": west + 5e-4}
            server.json("PUT", f"/v1/gateways/{name}", place)
        server.json("PUT", f"{floor}/zones", {"features": features})
        for name in DOOR, *TAGS:
            server.json("PUT", f"/v1/beacons/{name}", place | {"mobile": name != DOOR})
        self.receiver = Receiver().subscribe(server, events=["beacon.*", "zone.*"])

    def step(self, number, moment):
        heard = {"uuid": FLEET, "major": 1, "rssi": -55}
        battery = {"minor": 0, "gateway": "East", "battery": 90 if number % 2 else 5}
        tags = [
            heard | {"minor": minor, "gateway": ZONES[number % 2], "observed_at": iso(moment + n)}
            for minor in (1, 2)
            for n in range(READINGS)
        ]
        return {"sightings": [heard | battery | {"observed_at": iso(moment)}, *tags]}

    def rewind(self, steps):
        self.left_twice.add(steps[-1] + READINGS - 1)

    def audit(self, server, steps):
        """Each change of state is one event, which has arrived, and never under another id."""
        events = all_events(server)

        def of(name, *types):
            return [e for e in events if e["type"] in types and e["data"].get("beacon") == name]

        for tag in TAGS:
            entered = [event["data"]["zone"] for event in of(tag, "zone.entered")]
            assert entered == [ZONES[n % 2] for n in range(len(steps))], "missing or repeated"
        changes = of(DOOR, "beacon.low_battery", "beacon.recovered")
        assert [seconds(e["data"]["last_seen"]) for e in changes] == steps, "missing or repeated"
        assert all(len(of(name, "beacon.silent")) <= 1 for name in (DOOR, *TAGS)), "repeated"

        eventually(lambda: self.receiver.state(server)["waiting"] == 0, 120)
        arrived = {event["id"]: event for event in self.receiver.accepted()}
        assert all(arrived.get(event["id"]) == event for event in events), "one did not arrive"
        ids = defaultdict(set)
        for attempt in self.receiver.attempts:
            event = attempt.verified
            assert attempt.headers["webhook-id"] == event["id"]
            if event["type"] == "zone.left" and seconds(event["timestamp"]) in self.left_twice:
                continue
            is_battery = event["data"].get("problem") == "low_battery"
            time = event["data"]["last_seen"] if is_battery else event["timestamp"]
            ids[event["type"], event["data"]["beacon"], time].add(event["id"])
        assert {len(each) for each in ids.values()} == {1}, "an event has two ids"
