"""A site's gateways, through Mosquitto and `beacon listen`. See docs/performance.md."""

import math
import os
import random
import re
import time
from pathlib import Path

from brokers import FLEET, Listener, Mosquitto, Publisher, theengs
from servers import Beacond, Postgres, eventually

STILL, TAG, PROBE = 1, 2, 3
SPACING = 10
MONTH = 30 * 86_400
# The site's first minutes, in which every tag is new, are replayed as a backlog and not measured.
SETTLING_SECONDS = 180


class Site:
    """A corridor with a gateway every 10 m. One tag in twenty is walking, at 1 m/s."""

    def __init__(self, scale: float) -> None:
        self.gateways, self.still, self.tags = (max(3, round(n * scale)) for n in (50, 1000, 500))
        self.random = random.Random(1)
        self.length = SPACING * (self.gateways - 1)

    def register(self, server: Beacond) -> None:
        for index in range(self.gateways):
            place = {"latitude": 1, "longitude": 1 + index * SPACING / 111_300}
            server.json("PUT", f"/v1/gateways/g{index}", place)
        tags = [{"id": f"{FLEET}:{TAG}:{minor}", "mobile": True} for minor in range(self.tags)]
        assert not server.json("POST", "/v1/beacons", {"beacons": tags})["rejected"]

    def messages(self, second: int) -> list[tuple[str, str]]:
        """The three nearest gateways hear each beacon, with 6 dB of noise."""
        messages = []
        # Only tags need a past.
        still = self.still if second > time.time() - 15 else 0
        for major, count in (STILL, still), (TAG, self.tags):
            for minor in range(count):
                walked = second if major == TAG and minor % 20 == 0 else 0
                way = self.length * minor / count + walked
                place = abs(way % (2 * self.length) - self.length)
                middle = min(max(round(place / SPACING), 1), self.gateways - 2)
                for index in middle - 1, middle, middle + 1:
                    loss = 12 * math.log10((index * SPACING - place) ** 2 + 4)
                    rssi = round(self.random.gauss(-55 - loss, 6))
                    messages.append(theengs(f"g{index}", major, minor, rssi, unixtime=second))
        return messages


def resident_megabytes(pid: int) -> float:
    return int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1000


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def run(postgres: Postgres, scale: float, seconds: int) -> None:
    site = Site(scale)
    print(f"\n{site.gateways} gateways, {site.still} still beacons, {site.tags} tags", flush=True)
    database = postgres.new_database()
    with Beacond(database=database) as server, Mosquitto() as broker:
        site.register(server)
        with Listener(server, broker.url) as listener, Publisher(broker.port) as publisher:
            listener.says()
            pid = listener.process.pid

            def delay(number: int) -> float:
                """How long a message that is published now takes to be stored."""
                start = time.monotonic()
                publisher.send([theengs("g0", PROBE, number)])
                target = f"/v1/beacons/{FLEET}:{PROBE}:{number}"
                eventually(lambda: server.call("GET", target).status == 200)
                return time.monotonic() - start

            second = int(time.time()) - SETTLING_SECONDS
            while second < time.time() - 2:
                for _ in range(min(10, int(time.time()) - second)):
                    publisher.send(site.messages(second))
                    second += 1
                delay(second % 30_000 + 1)

            first, memory = second, []
            cpu = cpu_seconds(pid), cpu_seconds(server.process.pid)
            for second in range(first, first + seconds + 10):
                time.sleep(max(0, second - time.time()))
                publisher.send(site.messages(second))
                memory.append(resident_megabytes(pid))
                assert time.time() < second + 5, "the gateways do not keep up"
            behind = time.time() - second + delay(0)
            cpu = cpu_seconds(pid) - cpu[0], cpu_seconds(server.process.pid) - cpu[1]
            problems = re.findall(r"^(?:Cannot|Refused|Lost).*", listener.log, re.M)
            assert not problems, problems
            assert "being dropped" not in (broker.folder / "log").read_text()

        # The last ten seconds are left out, since a resting tag's were still held back.
        stored = 0
        for major, count in (STILL, site.still), (TAG, site.tags):
            period = [time.strftime("%FT%T", time.gmtime(t)) for t in (first, first + seconds)]
            kept = 0
            for minor in range(count):
                target = f"/v1/beacons/{FLEET}:{major}:{minor}/sightings?limit=10000"
                times = [each["observed_at"] for each in server.json("GET", target)["sightings"]]
                kept += sum(period[0] <= each < period[1] for each in times)
            name = "Tags" if major == TAG else "Still beacons"
            print(f"{name}: {kept / seconds:,.1f} stored of {3 * count:,} heard a second")
            stored += kept

    size = float(postgres.sql("select pg_total_relation_size('sightings')", database))
    size /= float(postgres.sql("select count(*) from sightings", database))
    print(
        f"A month: {stored / seconds * MONTH * size / 1e9:.1f} GB, at {size:.0f} bytes a sighting"
    )
    print(f"The last message was stored {behind:.1f} s after it was due")
    shares = [f"{each / len(memory):.0%}" for each in cpu]
    print(f"Of one core: the listener {shares[0]}, beacond {shares[1]}")
    print("The listener's MB, each 10 s:", *(f"{each:.1f}" for each in memory[::10]))
    assert behind < 5, "it does not keep up"
    assert memory[-1] < 1.1 * memory[0], "its memory grows"
