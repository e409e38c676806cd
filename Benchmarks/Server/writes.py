"""Sightings over HTTP against COPY and pgbench, alone and beside readers."""

import json
import random
import re
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from dataset import Beacon
from registry import Registry
from servers import Postgres
from timing import FIRST_SECONDS, STAMP, Load, Run, Timer, judge, show

draw = random.Random(1)
INSERT = """\\set n random(1, 9000000000000000000)
insert into copied (beacon, observed_at, digest, key_id, longitude, latitude, accuracy, rssi)
values (sha224(int8send(:n::bigint % 50)), now(), :n, 1, 10.5, 50.5, 5.5, -70);
"""


def sighting(beacon: Beacon) -> dict[str, object]:
    uuid, major, minor = beacon.id.split(":")
    return {
        "uuid": uuid,
        "major": int(major),
        "minor": int(minor),
        "latitude": round(draw.gauss(beacon.latitude, 1e-4), 7),
        "longitude": round(draw.gauss(beacon.longitude, 1e-4), 7),
        "accuracy": draw.randrange(30, 200) / 10,
        "rssi": draw.randrange(-95, -50),
        "observed_at": STAMP,
    }


def sightings(registry: Registry, beacons: Sequence[Beacon], size: int, connections: int) -> Load:
    """Batches of `size` that go round the beacons."""
    key = registry.server.json("POST", "/v1/keys", {"name": "bench", "role": "submit"})["key"]
    requests = []
    for start in range(0, max(20_000, size), size):
        batch = [sighting(beacons[(start + n) % len(beacons)]) for n in range(size)]
        body = json.dumps({"sightings": batch}, separators=(",", ":"))
        head = f"Host: bench\r\nAuthorization: Bearer {key}\r\nContent-Length: {len(body)}"
        requests.append(f"POST /v1/sightings HTTP/1.1\r\n{head}\r\n\r\n{body}".encode())
    return Load("http", registry.server.port, requests, connections, items=size)


class Writer:
    def __init__(self, timer: Timer, registry: Registry, postgres: Postgres) -> None:
        self.timer, self.registry, self.postgres = timer, registry, postgres
        self.fifty = registry.data.beacons[:50]
        self.database = registry.server.environment["DATABASE_URL"]
        self.acknowledged = 0
        self.sql("create table copied (like sightings including all)")

    def sql(self, statement: str) -> str:
        return str(self.postgres.sql(statement, self.database))

    def send(self, load: Load, seconds: float) -> Run:
        run = load.run(seconds)
        self.acknowledged += run.count
        return run

    def rates(self, title: str, loads: dict[str, Load]) -> list[float]:
        return self.timer.compare(title, {n: partial(self.send, each) for n, each in loads.items()})

    def copy(self, _: float) -> Run:
        """The same columns and primary key, from a file that is already on the server."""
        count, first = 300_000, next(FIRST_SECONDS)
        keys = ["\\\\x" + beacon.id.encode()[-20:].hex() for beacon in self.fifty]
        with tempfile.NamedTemporaryFile("w") as file:
            for n in range(count):
                moment = datetime.fromtimestamp(first + n // 1000, UTC)
                fix = f"{draw.uniform(10, 11):.7f}\t{draw.uniform(50, 51):.7f}\t5.5\t-70"
                file.write(f"{keys[n % 50]}\t{moment}\t{draw.getrandbits(63)}\t1\t{fix}\n")
            file.flush()
            Path(file.name).chmod(0o644)
            columns = "beacon, observed_at, digest, key_id, longitude, latitude, accuracy, rssi"
            start = time.monotonic()
            self.sql(f"copy copied ({columns}) from '{file.name}'")
            return Run(count, time.monotonic() - start)

    def pgbench(self, connections: int, seconds: float) -> Run:
        """A transaction that only inserts one such row."""
        script = self.postgres.directory / "insert.sql"
        script.write_text(INSERT)
        flags = ["-n", "-M", "prepared", "-c", connections, "-T", max(1, round(seconds))]
        report = self.postgres.run("pgbench", *flags, "-f", script, self.database)
        count, rate = (re.findall(rf"{n} ([\d.]+)", report)[0] for n in ("processed:", "tps ="))
        return Run(int(count), int(count) / float(rate))

    def against_copy(self) -> None:
        few = sightings(self.registry, self.fifty, 1000, 4)
        many = sightings(self.registry, self.registry.data.beacons[:20_000], 1000, 4)
        rivals: dict[str, Callable[[float], Run]] = {
            "over 50 beacons": partial(self.send, few),
            "COPY": self.copy,
            "over 20,000 beacons": partial(self.send, many),
        }
        ours, copy, spread = self.timer.compare("Sightings in batches of 1,000", rivals)
        judge("50 beacons, ratio to COPY", ours / copy, least=0.15)
        judge("each of another beacon, ratio to COPY", spread / copy, least=0.13)

    def singles(self) -> None:
        for connections, target in (1, 0.15), (64, 0.35):
            load = sightings(self.registry, self.fifty, 1, connections)
            rivals: dict[str, Callable[[float], Run]] = {
                "beacond": partial(self.send, load),
                "pgbench": partial(self.pgbench, connections),
            }
            ours, theirs = self.timer.compare(f"Single sightings, {connections} at once", rivals)
            judge("ratio", ours / theirs, least=target)

    def beside_readers(self) -> None:
        reads, load = self.registry.reads(100), sightings(self.registry, self.fifty, 1000, 4)
        writes: list[Run] = []

        def both(seconds: float) -> Run:
            with ThreadPoolExecutor() as pool:
                # The writer starts first and ends last.
                writing = pool.submit(self.send, load, seconds + 1.5)
                time.sleep(1)
                run = reads.run(seconds)
            writes.append(writing.result())
            return run

        rivals = {"idle": reads.run, "beside sightings": both}
        idle, busy = self.timer.compare("Box queries of 100 rows", rivals)
        show("sightings meanwhile", writes[1:])
        judge("ratio", busy / idle, least=0.25)

    def busy_beacon(self) -> None:
        busy, new = self.registry.data.beacons[-2:]
        load, before = sightings(self.registry, [busy], 1000, 4), self.acknowledged
        while self.acknowledged - before < 1_000_000:
            self.send(load, 2)
        names = {"a new beacon": new, f"one with {self.acknowledged - before:,}": busy}
        loads = {name: sightings(self.registry, [each], 1, 1) for name, each in names.items()}
        light, heavy = self.rates("Single sightings of one beacon", loads)
        judge("ratio", heavy / light, least=0.8)

    def against_database(self) -> None:
        self.against_copy()
        self.singles()

    def run(self) -> None:
        self.against_database()
        self.beside_readers()
        self.busy_beacon()
        stored = int(self.sql("select count(*) from sightings"))
        assert stored == self.acknowledged, (stored, self.acknowledged)
        print(f"\nAll {stored:,} acknowledged sightings are stored. Bytes a row, with indexes:")
        for table in ("documents", "sightings", "evidence", "contributions"):
            size = self.sql(f"select pg_total_relation_size('{table}') / count(*) from {table}")
            print(f"  {table:<28}{size:>10}")
