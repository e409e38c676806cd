"""Seeded beacons, and boxes that hold about 10, 100 and 1,000 of them."""

import math
import random
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

SIZES = (10, 100, 1000)
BOXES = 2000
Box = tuple[float, ...]


class Beacon(NamedTuple):
    id: str
    name: str
    longitude: float
    latitude: float

    def lies_in(self, box: Box) -> bool:
        return box[0] <= self.longitude <= box[2] and box[1] <= self.latitude <= box[3]


@dataclass
class Dataset:
    beacons: list[Beacon]
    boxes: dict[int, list[Box]]


def made_by(generator: Path, count: int, sizes: Sequence[int]) -> Dataset:
    """Runs a script that writes beacons.tsv and boxes_N.txt into `--out`."""
    with tempfile.TemporaryDirectory() as folder:
        flags = ["--out", folder, "--beacons", str(count), "--boxes", str(BOXES)]
        flags += ["--sizes", *map(str, sizes)]
        subprocess.run([sys.executable, generator, *flags], check=True)
        with Path(folder, "beacons.tsv").open() as lines:
            cells = (line.split("\t") for line in lines)
            beacons = [Beacon(":".join(c[4:7]), c[3], float(c[1]), float(c[2])) for c in cells]
        texts = {size: Path(folder, f"boxes_{size}.txt").read_text().split() for size in sizes}
    boxes = {size: [tuple(map(float, b.split(","))) for b in texts[size]] for size in sizes}
    return Dataset(beacons, boxes)


def towns(count: int, sizes: Sequence[int], boxes: int = BOXES) -> Dataset:
    """Up to 400 towns, each a few kilometres across, and large enough for every box."""
    draw = random.Random(1)
    town_count = min(400, count // (2 * max(sizes)))
    groups = []
    for _ in range(town_count):
        x, y = draw.uniform(-170, 170), draw.uniform(-50, 65)
        fleet = uuid.UUID(int=draw.getrandbits(128))
        spots = ((draw.gauss(x, 0.03), draw.gauss(y, 0.03)) for _ in range(count // town_count))
        groups.append(
            [
                Beacon(f"{fleet}:1:{n}", f"beacon {n}", round(east, 6), round(north, 6))
                for n, (east, north) in enumerate(spots)
            ]
        )

    def box(size: int) -> Box:
        town = draw.choice(groups)
        _, _, x, y = draw.choice(town)
        stretch = 1 / math.cos(math.radians(y))
        ranks = sorted(max(abs(b.longitude - x) / stretch, abs(b.latitude - y)) for b in town)
        half = sum(ranks[:size][-2:]) / 2
        edges = (x - half * stretch, y - half, x + half * stretch, y + half)
        return tuple(round(edge, 6) for edge in edges)

    drawn = {size: [box(size) for _ in range(boxes)] for size in sizes}
    return Dataset([beacon for town in groups for beacon in town], drawn)
