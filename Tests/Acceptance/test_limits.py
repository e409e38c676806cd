"""Each limit: met exactly, passed by one, and passed by far, under a cap on memory and time."""

import gzip

import pytest
from servers import Beacond
from usage import MIB, Cap
from workload import HEARD, POINTS, sighting

GZIP = {"Content-Encoding": "gzip"}
BEACON = f"/v1/beacons/{HEARD}:65535:65535"


@pytest.fixture(scope="module")
def server(postgres):
    with Beacond(database=postgres.new_database()) as running:
        yield running


def assert_refused(reply, status, naming):
    assert reply.status == status, reply.body[:200]
    assert naming in reply.json["reason"]


def empty_batch(size):
    return b'{"sightings":[]}'.ljust(size)


def test_body(server):
    with Cap(server, mebibytes=200, seconds=10):
        assert server.call("POST", "/v1/sightings", empty_batch(32 * MIB)).status == 200
    with Cap(server, mebibytes=10, seconds=2):
        for size in [32 * MIB + 1, 300 * MIB]:
            assert_refused(server.call("POST", "/v1/sightings", empty_batch(size)), 413, "32 MiB")


def test_body_in_chunks(server):
    chunk = b"%x\r\n%s\r\n" % (MIB, b" " * MIB)
    with Cap(server, mebibytes=120, seconds=5):
        body, headers = chunk * 300 + b"0\r\n\r\n", {"Transfer-Encoding": "chunked"}
        assert_refused(server.call("POST", "/v1/sightings", body, headers=headers), 413, "32 MiB")


def test_body_after_gunzip(server):
    def send(body):
        return server.call("POST", "/v1/sightings", body, headers=GZIP)

    with Cap(server, mebibytes=200, seconds=10):
        assert send(gzip.compress(empty_batch(32 * MIB), 1)).status == 200
        assert_refused(send(gzip.compress(empty_batch(32 * MIB + 1), 1)), 413, "32 MiB")
    twenty_gibibytes = gzip.compress(bytes(16 * MIB)) * 1280
    with Cap(server, mebibytes=200, seconds=3):
        assert_refused(send(twenty_gibibytes), 413, "32 MiB")


def test_batch_at_the_limit(server):
    batch = [sighting(number % 50, 1_700_000_000 + number) for number in range(50_000)]
    with Cap(server, mebibytes=300, seconds=30):
        assert server.json("POST", "/v1/sightings", {"sightings": batch})["accepted"] == 50_000


@pytest.mark.parametrize(
    ("target", "field"),
    [
        ("/v1/sightings", "sightings"),
        ("/v1/beacons", "beacons"),
        ("/v1/lookup", "ids"),
        ("/places/_bulk_docs", "docs"),
        ("/places/_all_docs", "keys"),
        ("/v2/geosubmit", "items"),
        ("/v1/geolocate", "bluetoothBeacons"),
    ],
)
def test_batch_past_the_limit(server, target, field):
    for count in [50_001, 2_000_000]:
        body = b'{"%s":[%s{}]}' % (field.encode(), b"{}," * (count - 1))
        with Cap(server, mebibytes=100, seconds=5):
            reply = server.call("POST", target, body)
        assert reply.status in (400, 413)
        assert b"50000" in reply.body.replace(b",", b"")


def test_nesting(server):
    def nested(levels):
        return b'{"a":' + b"[" * (levels - 1) + b"]" * (levels - 1) + b"}"

    assert server.call("PUT", "/places/deep", nested(64)).status == 201
    assert_refused(server.call("PUT", "/places/deeper", nested(65)), 400, "64")
    with Cap(server, mebibytes=200, seconds=3):
        assert_refused(server.call("POST", "/v1/sightings", nested(15_000_000)), 400, "64")


def test_document(server):
    def document(size):
        return b'{"a":"%s"}' % (b"x" * (size - 8))

    with Cap(server, mebibytes=200, seconds=10):
        assert server.call("PUT", "/places/large", document(MIB)).status == 201
        for size in [MIB + 1, 30 * MIB]:
            assert_refused(server.call("PUT", "/places/larger", document(size)), 413, "1 MiB")


@pytest.mark.parametrize(
    ("method", "target", "form"),
    [
        ("PUT", "/places/crowded", b'{"a":%s}'),
        ("POST", "/places/_bulk_docs", b'{"docs":[{"a":%s}]}'),
        ("PUT", BEACON, b'{"properties":{"a":%s}}'),
        (
            "POST",
            "/v1/beacons",
            b'{"beacons":[{"uuid":"%s","major":1,"minor":1,"properties":{"a":%%s}}]}'
            % HEARD.encode(),
        ),
    ],
    ids=["document", "documents", "beacon", "beacons"],
)
def test_document_of_millions_of_values(server, method, target, form):
    """It is refused for its size before any of them is looked at."""
    with Cap(server, mebibytes=150, seconds=5):
        reply = server.call(method, target, form % (b"[" + b"0," * 4_000_000 + b"0]"))
    assert b"1 MiB" in reply.body


def test_rewrites_of_one_document_in_a_batch(server):
    def register(*edits):
        identity = {"uuid": HEARD, "major": 2, "minor": 2}
        return server.json("POST", "/v1/beacons", {"beacons": [identity | edit for edit in edits]})

    register({"properties": {"notes": "x" * 1_000_000}})
    for count in [40, 5_000]:
        with Cap(server, mebibytes=400, seconds=30):
            receipt = register(*({"name": f"{number} of {count}"} for number in range(count)))
        assert receipt["accepted"] == 34
        assert "32 MiB" in receipt["rejected"][0]["reason"]
    server.json("DELETE", f"/v1/beacons/{HEARD}:2:2")


def test_photo(server):
    def send(size):
        head = b'--edge\r\nContent-Disposition: form-data; name="photo"\r\n\r\n'
        body = head + b"\xff\xd8\xff\xe0".ljust(size, b"\0") + b"\r\n--edge--\r\n"
        headers = {"Content-Type": "multipart/form-data; boundary=edge"}
        return server.call("POST", f"{BEACON}/photo", body, headers=headers)

    server.json("PUT", BEACON, {"name": "the last of its UUID"})
    with Cap(server, mebibytes=200, seconds=15):
        assert send(10 * MIB).status == 201
        assert len(server.call("GET", f"{BEACON}/photo").body) == 10 * MIB
        for size in [10 * MIB + 1, 100 * MIB]:
            assert_refused(send(size), 413, "10 MiB")


def test_page(server):
    assert server.call("GET", "/v1/beacons?limit=10000").status == 200
    for limit in [10_001, 10**30]:
        assert_refused(server.call("GET", f"/v1/beacons?limit={limit}"), 400, "10000")


def test_request_line_and_headers(server):
    with Cap(server, mebibytes=10, seconds=2):
        assert server.call("GET", f"{POINTS}?x={'a' * 15_000}").status == 200
        assert server.call("GET", POINTS, headers={"X": "a" * 15_000}).status == 200
        assert server.call("GET", f"{POINTS}?x={'a' * MIB}").status == 414
        assert server.call("GET", POINTS, headers={"X": "a" * MIB}).status == 431


def test_ids_are_in_byte_order_whatever_the_database_collates(postgres):
    postgres.sql("create database english template template0 locale_provider icu icu_locale 'en'")
    ids = ["B", "Z", "a", "é"]
    with Beacond(database=postgres.url("english")) as server:
        body = {"docs": [{"_id": name} for name in reversed(ids)]}
        server.json("POST", "/places/_bulk_docs", body)
        assert [row["id"] for row in server.json("GET", "/places/_all_docs")["rows"]] == ids
