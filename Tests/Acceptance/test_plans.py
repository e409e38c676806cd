"""Plans as real image libraries write them, and venues in backups."""

import io
import struct
import zlib

import pytest
from operations import beacond
from PIL import Image
from servers import Beacond

VENUE = "/v1/venues/hall"
PLAN = f"{VENUE}/floors/1/plan"
SVG = b'<svg xmlns="http://www.w3.org/2000/svg" width="2in" viewBox="0 0 4 1">%s</svg>'


def picture(kind, mode="RGB", **options):
    file = io.BytesIO()
    Image.effect_noise((320, 200), 60).convert(mode).save(file, kind, **options)
    return file.getvalue()


def png_that_claims(width, height):
    header = b"IHDR" + struct.pack(">II", width, height) + picture("PNG")[24:29]
    return (
        picture("PNG")[:12] + header + struct.pack(">I", zlib.crc32(header)) + picture("PNG")[33:]
    )


def flipped(content):
    return content[:5000] + bytes([content[5000] ^ 1]) + content[5001:]


@pytest.fixture
def hall(server):
    server.json("PUT", VENUE, {"origin": {"latitude": 47, "longitude": 8}})
    server.json("PUT", f"{VENUE}/floors/1", {})
    return server


def upload(server, content, kind="application/octet-stream"):
    return server.call("PUT", PLAN, content, headers={"Content-Type": kind})


def test_every_usual_picture_comes_back_with_its_size(hall):
    pictures = [("image/png", picture("PNG", mode)) for mode in ("1", "P", "RGBA", "I;16")]
    pictures += [("image/jpeg", picture("JPEG", mode)) for mode in ("L", "RGB", "CMYK")]
    pictures.append(("image/jpeg", picture("JPEG", progressive=True)))
    for kind, content in pictures:
        plan = upload(hall, content, kind).json["plan"]
        assert (plan["type"], plan["width"], plan["height"]) == (kind, 320, 200)
        assert hall.call("GET", PLAN).body == content


def test_an_svg_is_served_so_that_its_scripts_cannot_run(hall):
    plan = upload(hall, SVG % b"<script>alert(1)</script>").json["plan"]
    assert (plan["width"], plan["height"]) == (192, 48)
    reply = hall.call("GET", PLAN)
    assert reply.headers["Content-Type"] == "image/svg+xml"
    assert reply.headers["Content-Security-Policy"].startswith("sandbox; default-src 'none'")


def test_a_damaged_huge_or_disguised_picture_changes_nothing(hall):
    good = picture("PNG")
    upload(hall, good)
    for content, kind, status, cause in [
        (good[:-900], "image/png", 400, "damaged"),
        (flipped(good), "image/png", 400, "damaged"),
        (picture("JPEG")[:-900], "image/jpeg", 400, "damaged"),
        (SVG % b"<g>", "image/svg+xml", 400, "mismatched tag"),
        (b'<svg xmlns="http://www.w3.org/2000/svg"/>', "image/svg+xml", 400, "viewBox"),
        (SVG.replace(b"2in", b"1e300") % b"", "image/svg+xml", 400, "a million"),
        (png_that_claims(60_000, 60_000), "image/png", 413, "60000 by 60000"),
        (good + bytes(21 << 20), "image/png", 413, "20 MiB"),
        (b"<html><script>alert(1)</script></html>", "image/png", 415, "not a PNG"),
        (picture("GIF"), "image/png", 415, "not a PNG"),
        (b"", "image/png", 415, "not a PNG"),
        (SVG % b"", "image/png", 415, "but is image/svg+xml"),
    ]:
        reply = upload(hall, content, kind)
        assert (reply.status, cause in reply.json["reason"]) == (status, True), reply.json
    assert hall.call("GET", PLAN).body == good


def test_a_venue_is_backed_up_and_restored_over_another(hall, postgres, tmp_path):
    content = picture("PNG")
    upload(hall, content)
    hall.json("PUT", f"{VENUE}/floors/1", {"meters_per_pixel": 0.1})
    beacond(hall, "backup", tmp_path / "hall.dump")
    with Beacond(database=postgres.new_database()) as other:
        other.json("PUT", "/v1/venues/old", {})
        other.json("PUT", "/v1/venues/old/floors/0", {})
        refused = beacond(other, "restore", tmp_path / "hall.dump", check=False)
        assert "--replace" in refused.stderr
        beacond(other, "restore", "--replace", tmp_path / "hall.dump")
        assert other.json("GET", "/v1/venues") == hall.json("GET", "/v1/venues")
        assert other.call("GET", PLAN).body == content
