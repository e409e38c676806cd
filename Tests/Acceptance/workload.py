"""Writers and readers that remember what they were told, and the audit that holds a server to it.

BEACON_SEED chooses what they send, and BEACON_ROUNDS how often each fault is repeated.
"""

import http.client
import itertools
import os
import random
import subprocess
import threading
import time
from collections import Counter
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import UTC, datetime

from servers import Beacond, eventually, postgres_program
from wards import Wards

SEED = int(os.environ.get("BEACON_SEED", "1"))
ROUNDS = int(os.environ.get("BEACON_ROUNDS", "1"))

POINTS = "/places/_design/main/_spatial/points"
HEARD = "aaaaaaaa-0000-4000-8000-000000000000"
SURVEYED = "bbbbbbbb-0000-4000-8000-000000000000"
WRITERS = 3
BEACONS = 12
# The seconds within which every request is answered, if only with a 503.
DEADLINE = 30


def sighting(minor, moment, chance=random):
    """A sighting that `moment`, in seconds since 1970, tells from every other."""
    return {
        "uuid": HEARD,
        "major": 1,
        "minor": minor,
        "latitude": 52 + minor % 1000 / 1000 + chance.uniform(0, 1e-4),
        "longitude": 21 + chance.uniform(0, 1e-4),
        "accuracy": chance.randint(3, 20),
        "rssi": chance.randint(-95, -50),
        "observed_at": datetime.fromtimestamp(moment, UTC).isoformat(),
    }


@dataclass
class Ledger:
    """What the clients know of the database."""

    # Sets of (minor, moment): those that were acknowledged, and those that had no clear answer.
    stored: list = field(default_factory=list)
    in_doubt: list = field(default_factory=list)
    # Sightings that replies called new.
    accepted: int = 0
    # For each surveyed beacon, the longitudes that it may have; None is deleted.
    longitudes: dict = field(default_factory=dict)
    # The times of the steps in the wards that were acknowledged, and of one that may not have been.
    steps: list = field(default_factory=list)
    next_step: int | None = None


class Workload:
    """Runs inside each `with`, and remembers from one to the next."""

    def __init__(self, server):
        self.server = server
        self.wards = Wards(server)
        self.ledger = Ledger()
        self.chance = random.Random(SEED)
        self.moments = itertools.count(1_700_000_000)
        # How often each client has had each status; None is a broken connection.
        self.outcomes = Counter()
        # The longest that each client has waited for a 503.
        self.longest_refusal = Counter()
        self.complaints = []
        self.lock = threading.Lock()

    def __enter__(self):
        self.stopping = threading.Event()
        clients = [self.report] * WRITERS + [self.edit, self.walk, self.read, self.read_stale]
        self.threads = [
            threading.Thread(target=self.repeat, args=(client, self.chance.random()))
            for client in clients
        ]
        for thread in self.threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self.stopping.set()
        for thread in self.threads:
            thread.join()

    def repeat(self, client, seed):
        chance = random.Random(seed)
        while not self.stopping.wait(chance.uniform(0, 0.02)):
            try:
                client(chance)
            except Exception as error:
                self.complaints.append(f"{client.__name__}: {error!r}")
                return

    def ask(self, client, method, target, body=None, allowing=()):
        """The reply, or None if the server is unavailable and says so properly, or is gone."""
        began = time.monotonic()
        try:
            reply = self.server.call(method, target, body, timeout=DEADLINE)
        except (ConnectionError, http.client.HTTPException):
            reply = None
        with self.lock:
            self.outcomes[client, reply and reply.status] += 1
        if reply and reply.status == 503:
            with self.lock:
                self.longest_refusal |= Counter({client: round(time.monotonic() - began, 1)})
            assert int(reply.headers["Retry-After"]) > 0
            assert reply.json["reason"]
            return None
        assert not reply or reply.status in (200, 201, *allowing), (reply.status, reply.body)
        return reply

    def report(self, chance):
        """Sends a batch. Without an answer it mostly sends it again, as a phone would."""
        with self.lock:
            size = chance.choice([1, 5, 40])
            keys = [(chance.randrange(BEACONS), next(self.moments)) for _ in range(size)]
        body = {"sightings": [sighting(*key, chance) for key in keys]}
        while not (reply := self.ask("write", "POST", "/v1/sightings", body)):
            if chance.random() < 0.05 or self.stopping.wait(0.05):
                self.ledger.in_doubt.append(set(keys))
                return
        receipt = reply.json
        assert {receipt["accepted"], receipt["duplicates"]} == {0, size}, receipt
        with self.lock:
            self.ledger.stored.append(set(keys))
            self.ledger.accepted += receipt["accepted"]

    def edit(self, chance):
        """Moves or deletes a beacon, and looks for the change in the very next query."""
        name = f"{SURVEYED}:1:{chance.randrange(BEACONS)}"
        longitude = None if chance.random() < 0.2 else round(chance.uniform(-10, 10), 5)
        possible = self.ledger.longitudes.setdefault(name, {None})
        was_settled, may_be_absent = len(possible) == 1, None in possible
        possible.add(longitude)
        if longitude is None:
            reply = self.ask("edit", "DELETE", f"/v1/beacons/{name}", allowing=[404])
        else:
            place = {"latitude": 1, "longitude": longitude}
            reply = self.ask("edit", "PUT", f"/v1/beacons/{name}", place)
        assert not reply or reply.status != 404 or may_be_absent, f"{name} is lost"
        # An edit that had no answer may yet overtake a deletion that found nothing to wait for.
        if not reply or reply.status == 404 and not was_settled:
            return
        possible.intersection_update({longitude})
        if reply := self.ask("read", "GET", f"{POINTS}?bbox=-10,0,10,2"):
            assert longitudes(reply.json["rows"]).get(name) == longitude

    def walk(self, _):
        """Takes a step in the wards, which it repeats until it is acknowledged."""
        ledger = self.ledger
        ledger.next_step = ledger.next_step or next(self.wards.moments)
        body = self.wards.step(len(ledger.steps), ledger.next_step)
        if reply := self.ask("walk", "POST", "/v1/sightings", body):
            assert not reply.json["rejected"], reply.body
            ledger.steps.append(ledger.next_step)
            ledger.next_step = None
        self.stopping.wait(0.1)

    def read(self, _):
        with self.lock:
            acknowledged = sum(map(len, self.ledger.stored))
        if reply := self.ask("read", "GET", f"{POINTS}?bbox=20,50,22,54"):
            assert sum(row["value"]["sightings"] for row in reply.json["rows"]) >= acknowledged

    def read_stale(self, _):
        self.ask("stale", "GET", f"{POINTS}?bbox=20,50,22,54&stale=ok")

    def wait_for(self, *outcomes, times=1):
        """Waits until each (client, status) has happened that many more times."""
        before = self.outcomes.copy()

        def happened():
            assert not self.complaints, self.complaints
            return all(self.outcomes[each] >= before[each] + times for each in outcomes)

        eventually(happened)

    def wait_until_served(self):
        self.wait_for(("write", 200), ("edit", 200), ("read", 200), ("stale", 200), times=3)
        self.wait_for(("walk", 200))

    def checkpoint(self):
        return deepcopy(self.ledger)

    def rewind(self, checkpoint):
        self.ledger = checkpoint
        self.wards.rewind(checkpoint.steps)

    def audit(self, database):
        """No acknowledged write is lost, none counts twice, and the index equals the database."""
        assert not self.complaints, self.complaints
        if self.ledger.next_step:
            self.walk(None)

        def select(statement):
            command = [postgres_program("psql"), "-XAt", "-c", statement, database]
            lines = subprocess.check_output(command, text=True).splitlines()
            return [line.split("|") for line in lines]

        minor = "get_byte(beacon, 19)"
        heard = f"where get_byte(beacon, 0) = {int(HEARD[:2], 16)}"
        raw = select(
            f"select {minor}, extract(epoch from observed_at)::bigint from sightings {heard}"
        )
        found = {(int(minor), int(moment)) for minor, moment in raw}
        assert len(found) == len(raw), "a sighting is stored twice"
        acknowledged = set().union(*self.ledger.stored)
        assert acknowledged, "nothing was written"
        assert not acknowledged - found, "acknowledged sightings are lost"
        whole = [batch for batch in self.ledger.in_doubt if batch <= found]
        assert found == acknowledged.union(*whole), "part of a batch is stored"
        assert self.ledger.accepted <= len(acknowledged), "a repeat was called new"

        counts = Counter(minor for minor, _ in found)
        sent = """(select beacon, sightings from contributions
            union all select beacon, sent from evidence where sender is not null) as sent"""
        shares = select(f"select {minor}, sum(sightings) from {sent} {heard} group by beacon")
        assert {int(minor): int(count) for minor, count in shares} == counts, "miscounted"

        rows = self.server.json("GET", POINTS)["rows"]
        values = [row["value"] for row in rows if row["id"].startswith(HEARD)]
        assert {value["minor"]: value["sightings"] for value in values} == counts, "miscounted"
        placed = longitudes(rows)
        for name, possible in self.ledger.longitudes.items():
            assert placed.get(name) in possible, f"an edit of {name} is lost"
        live = select("select id from documents where body is not null")
        assert sorted(row["id"] for row in rows) == sorted(name for (name,) in live)
        with Beacond(database=database) as newcomer:
            assert newcomer.json("GET", POINTS)["rows"] == rows, "the index differs"
        self.wards.audit(self.server, self.ledger.steps)


def longitudes(rows):
    return {row["id"]: row["geometry"]["coordinates"][0] for row in rows}
