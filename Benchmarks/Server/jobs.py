"""The slowest sighting beside a long job, against an idle one. See docs/performance.md."""

import http.client
import itertools
import json
import statistics
import time
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from registry import Registry
from servers import ADMIN_KEY, Postgres
from timing import judge

FLEET = uuid.UUID(int=1)
# The loaded sightings are a second apart from here on, which is long enough ago to prune.
START = 1_600_000_000


def sighting(beacon: str, second: float, rssi: int = -70) -> dict[str, object]:
    fleet, major, minor = beacon.split(":")
    identity = {"uuid": fleet, "major": int(major), "minor": int(minor)}
    stamp = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(second))
    stamp += f".{int(second % 1 * 1000):03}Z"
    return identity | {"latitude": 47, "longitude": 8, "rssi": rssi, "observed_at": stamp}


class Site:
    def __init__(self, registry: Registry, postgres: Postgres, sightings: int) -> None:
        self.server, self.postgres, self.sightings = registry.server, postgres, sightings
        self.database = self.server.environment["DATABASE_URL"]
        self.others = [beacon.id for beacon in registry.data.beacons[::97]]
        self.secret = self.key()[1]
        self.minors = itertools.count(1)

    def key(self) -> tuple[int, str]:
        made = self.server.json("POST", "/v1/keys", {"name": "app", "role": "submit"})
        return made["id"], made["key"]

    def report(self, sightings: list[dict[str, object]], key: str = ADMIN_KEY) -> None:
        receipt = self.server.json("POST", "/v1/sightings", {"sightings": sightings}, key=key)
        assert receipt["accepted"] == len(sightings), receipt

    def crowded_beacon(self) -> tuple[str, int]:
        """A beacon with all those sightings, and their key. The first and last come by the API."""
        minor, (key, secret) = next(self.minors), self.key()
        beacon, more = f"{FLEET}:1:{minor}", self.sightings - 2
        self.report([sighting(beacon, START), sighting(beacon, START + more + 1)], secret)
        column = f"'\\x{FLEET.hex}0001{minor:04x}'"
        self.postgres.sql(
            f"""insert into sightings
              (beacon, observed_at, digest, key_id, longitude, latitude, rssi)
            select {column}, to_timestamp({START} + n), n, {key}, 8 + n % 89 / 1e6,
              47 + n % 97 / 1e6, -60 - n % 31 from generate_series(1, {more}) n;
            update contributions set sightings = sightings + {more} where beacon = {column};
            update documents set sightings = sightings + {more} where id = '{beacon}'""",
            self.database,
        )
        self.postgres.sql("checkpoint")
        return beacon, key

    def send(self, beacons: Sequence[str], until: Callable[[], bool]) -> list[float]:
        """The seconds that each single sighting took. One that is refused ends the run."""
        connection = http.client.HTTPConnection("127.0.0.1", self.server.port)
        headers = {"Authorization": f"Bearer {self.secret}", "Content-Type": "application/json"}
        times: list[float] = []
        for beacon in itertools.cycle(beacons):
            body = json.dumps({"sightings": [sighting(beacon, time.time())]}).encode()
            start = time.perf_counter()
            connection.request("POST", "/v1/sightings", body, headers)
            reply = connection.getresponse()
            receipt = reply.read()
            times.append(time.perf_counter() - start)
            assert reply.status == 200 and json.loads(receipt)["accepted"] == 1, receipt
            if until():
                break
            time.sleep(0.005)
        connection.close()
        return times

    def idle(self) -> float:
        end = time.monotonic() + 3
        return statistics.median(self.send(self.others, lambda: time.monotonic() > end))

    def beside(self, title: str, beacon: str, idle: float, job: Callable[[], object]) -> None:
        with ThreadPoolExecutor(3) as threads:
            start = time.monotonic()
            running = threads.submit(job)
            others = threads.submit(self.send, self.others, running.done)
            own = threads.submit(self.send, [beacon], running.done)
            running.result()
            print(f"\n{title}: {time.monotonic() - start:.1f} s")
            for whose, times in ("other beacons", others.result()), ("that beacon", own.result()):
                median, slowest = statistics.median(times) * 1000, max(times) * 1000
                print(f"  {len(times):,} of {whose}: median {median:.1f} ms, most {slowest:.1f} ms")
                judge(f"slowest of {whose} to an idle one", max(times) / idle, most=50)

    def await_job(self, kind: str, removed: int) -> None:
        def newest() -> dict[str, object]:
            jobs = [
                job for job in self.server.json("GET", "/v1/jobs")["jobs"] if job["kind"] == kind
            ]
            return jobs[0] if jobs else {}

        while "finished_at" not in (job := newest()):
            assert "error" not in job, job
            time.sleep(0.2)
        assert int(str(job["removed"])) >= removed, job

    def erase(self, key: int, expected: int) -> None:
        reply = self.server.json("DELETE", f"/v1/keys/{key}?erase=true", timeout=600)
        assert reply["erased"] == expected, reply

    def delete(self, beacon: str) -> None:
        self.server.json("DELETE", f"/v1/beacons/{beacon}")
        self.await_job("clean_up", self.sightings)


def run(registry: Registry, postgres: Postgres, sightings: int) -> None:
    site = Site(registry, postgres, sightings)
    beacon, key = site.crowded_beacon()
    idle = site.idle()
    print(f"\nAn idle sighting takes {idle * 1000:.2f} ms")

    # They are the loudest, so what they displaced must be found among all the rest.
    stray, secret = site.key()
    site.report([sighting(beacon, START + 60 * n, rssi=-40) for n in range(12)], secret)
    site.beside(f"Erasing 12 among {sightings:,}", beacon, idle, lambda: site.erase(stray, 12))
    site.beside(f"Erasing {sightings:,}", beacon, idle, lambda: site.erase(key, sightings))

    beacon, _ = site.crowded_beacon()
    site.beside(f"Deleting a beacon with {sightings:,}", beacon, idle, lambda: site.delete(beacon))

    beacon, _ = site.crowded_beacon()
    # A server prunes as it starts. The timing begins once it has read its index.
    flags = site.server.flags
    site.server.flags = (*flags, "--keep-sightings", 30)
    site.server.stop()
    site.server.start()
    site.server.json("GET", "/v1/count", timeout=600)
    site.beside(f"Pruning {sightings:,}", beacon, idle, lambda: site.await_job("prune", sightings))
    site.server.flags = flags
