"""What an operator sees: metrics, rate limits and the log."""

import json
import subprocess
import time

from servers import ADMIN_KEY, Beacond, Postgres, eventually
from usage import Usage, metrics
from workload import POINTS, sighting


def new_key(server, role):
    return server.json("POST", "/v1/keys", {"name": role, "role": role})["key"]


def test_metrics_count_what_happened(server):
    batch = [sighting(1, 1_700_000_000), sighting(2, 1_700_000_000)]
    server.json("POST", "/v1/sightings", {"sightings": [*batch, batch[0], {}]})
    server.json("PUT", "/places/cafe", {"loc": [1, 2]})
    server.call("POST", "/v1/sightings", {}, key=None)
    server.call("GET", '/no/such"route')
    for _ in range(3):
        server.json("GET", POINTS)

    seen = metrics(server)
    expected = {
        f'requests_total{{route="GET {POINTS}",status="200"}}': 3,
        'requests_total{route="POST /v1/sightings",status="401"}': 1,
        'requests_total{route="unmatched",status="404"}': 1,
        f'request_duration_seconds_bucket{{route="GET {POINTS}",le="+Inf"}}': 3,
        'request_duration_seconds_count{route="POST /v1/sightings"}': 2,
        'sightings_total{outcome="accepted"}': 2,
        'sightings_total{outcome="duplicate"}': 1,
        'sightings_total{outcome="rejected"}': 1,
        "index_beacons": 2,
        "index_places": 1,
        "index_update_seq": server.json("GET", "/places")["update_seq"],
        "pool_waiting_calls": 0,
        'shed_clients_total{reason="slow_reader"}': 0,
    }
    assert {name: seen[f"beacond_{name}"] for name in expected} == expected
    assert seen["beacond_pool_open_connections"] >= 1
    assert 0.5 < seen["process_resident_memory_bytes"] / 2**20 / Usage(server).memory < 2

    page = server.call("GET", "/metrics").body
    check = subprocess.run(["promtool", "check", "metrics"], input=page, capture_output=True)
    assert (check.returncode, check.stderr) == (0, b"")


def test_a_private_server_shows_its_lag_while_the_database_is_down():
    with Postgres(fsync="off") as cluster, Beacond("--private", database=cluster.url()) as server:
        key = new_key(server, "read")
        assert metrics(server, key)
        cluster.stop()
        eventually(lambda: metrics(server, key)["beacond_index_lag_seconds"] > 1)
        assert server.call("GET", f"{POINTS}?stale=ok", key=key).status == 200
        assert server.call("GET", "/metrics", key=None).status == 401
        assert server.call("GET", "/metrics", key="wrong" * 5).status == 401
        assert [server.call("GET", path).status for path in ("/health", "/ready")] == [200, 503]
        cluster.start()
        eventually(lambda: metrics(server, key)["beacond_index_lag_seconds"] < 1)


def test_each_key_has_its_own_rate_limit(postgres):
    with Beacond("--rate-limit", 5, database=postgres.new_database()) as server:
        hasty, calm = new_key(server, "submit"), new_key(server, "read")
        began, served = time.monotonic(), 0
        while (reply := server.call("GET", POINTS, key=hasty)).status == 200:
            served += 1
            assert served <= 5 + 5 * (time.monotonic() - began)
        assert served >= 5
        assert (reply.status, reply.headers["Retry-After"]) == (429, "1")
        assert "5" in reply.json["reason"]
        assert server.call("GET", POINTS, key=calm).status == 200
        time.sleep(int(reply.headers["Retry-After"]))
        assert server.call("GET", POINTS, key=hasty).status == 200
        assert metrics(server)[f'beacond_requests_total{{route="GET {POINTS}",status="429"}}'] == 1


def test_json_logs_hold_neither_keys_nor_places(postgres):
    with Beacond("--log-format", "json", database=postgres.new_database()) as server:
        key = new_key(server, "submit")
        server.call("POST", f"/v2/geosubmit?key={key}", {"items": []}, key=None)
        server.call("GET", f"{POINTS}?bbox=12.345,0,13,1")
        server.call("GET", '/places/"\\%0A', key=None)
        server.stop()
        lines = [json.loads(line) for line in server.log.splitlines()]
        assert not [secret for secret in (key, ADMIN_KEY, "12.345,") if secret in server.log]

    assert all({"time", "level"} <= line.keys() for line in lines)
    assert lines[-1]["message"] == "stopping"
    requests = [line for line in lines if "path" in line]
    assert [
        (line["method"], line["path"], line["status"], line.get("key_id")) for line in requests
    ] == [
        ("POST", "/v1/keys", 201, 0),
        ("POST", "/v2/geosubmit", 200, 1),
        ("GET", POINTS, 200, 0),
        ("GET", "/places/%22%5C%0A", 404, None),
    ]
    assert all(line["client"] == "127.0.0.1" and line["microseconds"] > 0 for line in requests)
