"""Many clients, and clients that behave badly, while a workload shows that others are served."""

import resource

import pytest
from breakage import stopped
from crowd import MOMENTS, SMALL_QUERY, Crowd, read_reply, upload
from servers import Beacond, eventually
from usage import MIB, Cap, Usage, metrics
from workload import POINTS, ROUNDS, SURVEYED, Workload


@pytest.fixture
def database(postgres):
    return postgres.new_database()


@pytest.fixture
def server(database, request):
    """Started with the usual limit of 1,024 open files, which it must raise by itself."""
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, most))
    with Beacond(*getattr(request, "param", []), database=database) as running:
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        yield running


@pytest.fixture
def crowd(server):
    members = Crowd(server)
    yield members
    members.vanish()


@pytest.fixture
def others(server, database):
    """A workload that must never be refused, nor lose anything."""
    with Workload(server) as load:
        load.wait_until_served()
        yield load
        load.wait_until_served()
    assert {status for _, status in load.outcomes} <= {200, 201, 404}
    load.audit(database)


def test_five_thousand_connections(server, crowd, others):
    with Cap(server, mebibytes=400, seconds=30):
        crowd.join(5000, sending=SMALL_QUERY)
        assert {read_reply(connection).status for connection in crowd} == {200}
        others.wait_until_served()
        for connection in crowd:
            connection.sendall(SMALL_QUERY)
        assert {read_reply(connection).status for connection in crowd} == {200}


@pytest.mark.parametrize("count", [128, 256])
@pytest.mark.parametrize("server", [["--threads", 1], []], ids=["one", "default"], indirect=True)
def test_connections_ready_at_once(server, crowd, count):
    """There is no workload here, since any other request would wake a server that had hung."""
    for connection in crowd.join(count, sending=SMALL_QUERY):
        read_reply(connection)
    for _ in range(ROUNDS):
        with stopped(server.process.pid):
            for connection in crowd:
                connection.sendall(SMALL_QUERY)
        for connection in crowd:
            connection.settimeout(20)
            assert read_reply(connection).status == 200


def test_slow_senders(server, crowd, others):
    openings = [b"GET /", b"GET / HTTP/1.1\r\nX: ", upload(1000), upload(30 * MIB)]
    openings.append(upload("chunked", "Transfer-Encoding") + b"fffff\r\n")
    with Cap(server, mebibytes=150, seconds=20):
        for opening in openings:
            crowd.join(300, sending=opening)
        for _ in range(5):
            for connection in crowd:
                connection.sendall(b"1")
            others.wait_until_served()


@pytest.mark.parametrize("rows", [4, 100], ids=["whole", "streamed"])
def test_readers_that_never_read(server, crowd, others, rows):
    """Together they ask for 1 GB of whole replies, or 30 GB of streams."""
    notes = {"text": "x" * 120_000}
    beacons = [
        {"uuid": "c" * 32, "major": 1, "minor": minor, "latitude": -40, "longitude": 100}
        | {"properties": notes}
        for minor in range(rows)
    ]
    assert server.json("POST", "/v1/beacons", {"beacons": beacons})["accepted"] == rows
    large = f"{POINTS}?bbox=99,-41,101,-39"
    with Cap(server, mebibytes=600, seconds=30):
        crowd.join(2500, sending=f"GET {large} HTTP/1.1\r\nHost: a\r\n\r\n".encode() * 2)
        eventually(lambda: len(crowd.answered()) == len(crowd))
        others.wait_until_served()
        eventually(lambda: server.call("GET", large).status == 200)


def test_clients_that_vanish(server, crowd, others):
    usage = Usage(server)
    before = usage.descriptors
    with Cap(server, mebibytes=150, seconds=20 * ROUNDS):
        for _ in range(ROUNDS):
            for sent in MOMENTS:
                crowd.join(50, sending=sent)
            others.wait_until_served()
            crowd.vanish()
    # The workload's own connections, to the server and from there to the database, come and go.
    eventually(lambda: usage.descriptors <= before + 15)
    eventually(lambda: metrics(server)["beacond_waiting_feeds"] == 0)


def test_feeds_keep_nothing_of_the_changes_that_woke_them(server, crowd):
    follow = b"GET /places/_changes?feed=continuous&since=now HTTP/1.1\r\nHost: a\r\n\r\n"
    crowd.join(200, sending=follow)
    eventually(lambda: metrics(server)["beacond_waiting_feeds"] == 200)
    feeds = [connection.makefile("rb") for connection in crowd]
    with Cap(server, mebibytes=40, seconds=30):
        for minor in range(600):
            name = f"{SURVEYED}:1:{minor}"
            server.json("PUT", f"/v1/beacons/{name}", {"latitude": 1, "longitude": 2})
            assert all(any(name.encode() in line for line in feed) for feed in feeds)


def test_overload_is_503_with_retry_after(server, crowd, others):
    """Twenty uploads of 30 MiB stop one byte short, so the server cannot be rid of any."""
    body = b'{"sightings":[],"note":"'.ljust(30 * MIB - 2, b"x") + b'"'
    with Cap(server, mebibytes=500, seconds=30):
        crowd.join(20, sending=upload(30 * MIB) + body)
        others.wait_until_served()
        replies = []
        for connection in crowd:
            connection.sendall(b"}")
            replies.append(read_reply(connection))
    outcomes = {(reply.status, reply.headers["Retry-After"]) for reply in replies}
    assert outcomes == {(200, None), (503, "1")}
    assert server.call("POST", "/v1/sightings", body + b"}").status == 200
