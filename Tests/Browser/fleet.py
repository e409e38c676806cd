"""Made-up beacons, placed in metres from one origin."""

import math
import struct
import zlib
from datetime import UTC, datetime, timedelta

UUID = "11111111-2222-4333-8444-555555555555"
LATITUDE, LONGITUDE = 45.25, 21.01
METERS_PER_DEGREE = 111_195


def identity(minor):
    return f"{UUID}:1:{minor}"


def path(minor):
    return f"/v1/beacons/{identity(minor)}"


def at(east=0, north=0):
    return {
        "latitude": LATITUDE + north / METERS_PER_DEGREE,
        "longitude": LONGITUDE + east / METERS_PER_DEGREE / math.cos(math.radians(LATITUDE)),
    }


def record(minor, **fields):
    return {"uuid": UUID, "major": 1, "minor": minor} | fields


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).isoformat()


def register(server, *beacons):
    assert not server.json("POST", "/v1/beacons", {"beacons": beacons})["rejected"]


def report(server, *sightings):
    assert not server.json("POST", "/v1/sightings", {"sightings": sightings})["rejected"]


def install_shop(server):
    """Door is sound, Till's battery is low, Store is silent and Lift is planned."""
    register(
        server,
        record(1, name="Door", floor="0", properties={"asset": "A-17"}, **at()),
        record(3, name="Store", floor="1", **at(0, 30)),
        record(4, name="Lift", floor="1", status="planned", **at(40, 30)),
    )
    report(
        server,
        record(1, **at()),
        record(2, name="Till", battery=12, accuracy=5, rssi=-60, **at(40, 0)),
        record(3, observed_at=days_ago(10), **at(0, 30)),
    )


def png(width, height):
    def chunk(kind, data):
        return struct.pack(f">I4s{len(data)}sI", len(data), kind, data, zlib.crc32(kind + data))

    header = struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    pixels = zlib.compress((b"\0" + b"\xc8" * width) * height)
    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", pixels) + chunk(b"IEND", b"")
    )
