"""A `beacond` filled with a data set through its own API."""

import json
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from dataset import Beacon, Box, Dataset
from servers import Beacond
from timing import Load, http


def query(box: Box) -> str:
    return "/places/_design/main/_spatial/points?bbox=" + ",".join(map(str, box))


def v1_query(box: Box) -> str:
    return "/v1/beacons?limit=2000&bbox=" + ",".join(map(str, box))


def registration(beacon: Beacon) -> dict[str, object]:
    times = {"first_seen": "2025-01-01T08:00:00Z", "last_seen": "2025-06-01T17:30:00Z"}
    heard = {"estimate": [beacon.longitude, beacon.latitude], "accuracy": 4.2, "sightings": 30}
    return {"id": beacon.id, "name": beacon.name, "observed": heard | times}


@dataclass
class Registry:
    server: Beacond
    data: Dataset

    def fill(self) -> None:
        for start in range(0, len(self.data.beacons), 10_000):
            batch = list(map(registration, self.data.beacons[start : start + 10_000]))
            assert not self.server.json("POST", "/v1/beacons", {"beacons": batch})["rejected"]

    def restart(self) -> float:
        """The seconds from starting the program to its first answer."""
        self.server.stop()
        start = time.monotonic()
        self.server.start()
        count = self.server.json("GET", "/v1/count", timeout=600)["count"]
        assert count == len(self.data.beacons), count
        return time.monotonic() - start

    def resident_bytes(self, field: str = "VmRSS") -> int:
        status = Path(f"/proc/{self.server.process.pid}/status").read_text()
        return int(re.findall(rf"{field}:\s*(\d+)", status)[0]) * 1024

    def rows(self, box: Box) -> list[str]:
        lines: list[str] = self.server.call("GET", query(box), key=None).body.decode().splitlines()
        return [line.rstrip(",") for line in lines[1:-1]]

    def reads(self, size: int, target: Callable[[Box], str] = query) -> Load:
        return http(self.server.port, map(target, self.data.boxes[size]))


def ids(rows: list[str]) -> set[str]:
    return {json.loads(row)["id"] for row in rows}
