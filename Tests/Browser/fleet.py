"""Made-up beacons, placed in metres from one origin."""

import math
import struct
import zlib
from datetime import UTC, datetime, timedelta

UUID = "11111111-2222-4333-8444-555555555555"
LATITUDE, LONGITUDE = 45.25, 21.01
METERS_PER_DEGREE = 111_195
MARKUP = "<img src=x onerror=alert(1)>"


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


def value(server, minor):
    return server.json("GET", path(minor))["value"]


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


def position(east=0, north=0):
    spot = at(east, north)
    return [spot["longitude"], spot["latitude"]]


def rectangle(west, south, east, north):
    """Clockwise from its top left."""
    return [
        position(*corner) for corner in [(west, north), (east, north), (east, south), (west, south)]
    ]


def zone(name, *edges, **properties):
    ring = rectangle(*edges)
    geometry = {"type": "Polygon", "coordinates": [[*ring, ring[0]]]}
    return {"type": "Feature", "geometry": geometry, "properties": {"name": name} | properties}


def floor_path(floor):
    return f"/v1/venues/hall/floors/{floor}"


def put_plan(server, floor, picture, kind="image/png"):
    server.json("PUT", floor_path(floor) + "/plan", picture, headers={"Content-Type": kind})


def put_zones(server, floor, *zones):
    server.json(
        "PUT", floor_path(floor) + "/zones", {"type": "FeatureCollection", "features": zones}
    )


def build_hall(server):
    """Three floors of 60 by 40 metres, whose names sort otherwise than they lie."""
    server.json("PUT", "/v1/venues/hall", {"name": "Town Hall"})
    for floor, ordinal, width in ("G", 0, 600), ("Attic", 1, 300), ("Vault", -1, 150):
        server.json(
            "PUT", floor_path(floor), {"ordinal": ordinal, "corners": rectangle(0, 0, 60, 40)}
        )
        put_plan(server, floor, png(width, width * 2 // 3))
    put_zones(server, "G", zone("Foyer", 0, 0, 30, 40, use="public"), zone("Office", 30, 0, 60, 40))
    register(
        server,
        record(1, name="Door", venue="hall", floor="G", **at(10, 10)),
        record(2, name="Desk", venue="hall", floor="G", **at(50, 30)),
        record(3, name="Loft", venue="hall", floor="Attic", **at(30, 20)),
    )


def put_photo(server, minor, picture):
    form = b'--b\r\nContent-Disposition: form-data; name="photo"\r\n\r\n%s\r\n--b--\r\n'
    multipart = {"Content-Type": "multipart/form-data; boundary=b"}
    server.json("POST", path(minor) + "/photo", form % picture, headers=multipart)


def png(width, height):
    def chunk(kind, data):
        return struct.pack(f">I4s{len(data)}sI", len(data), kind, data, zlib.crc32(kind + data))

    header = struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    pixels = zlib.compress((b"\0" + b"\xc8" * width) * height)
    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", pixels) + chunk(b"IEND", b"")
    )
