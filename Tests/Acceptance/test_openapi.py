"""/openapi.json is valid, complete and true.

FUZZ_EXAMPLES and FUZZ_SEED lengthen and vary the Schemathesis run.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import openapi_spec_validator
import pytest
from openapi_schema_validator import OAS30Validator, oas30_format_checker
from receiver import Receiver
from servers import ADMIN_KEY, CHECKOUT, Beacond

UUID = "b9407f30-f5f8-466e-aff9-25556b57fe6d"
IDENTITY = {"uuid": UUID, "major": 41264, "minor": 258}
BEACON = f"{UUID}:41264:258"
HEARD = {"id1": UUID, "id2": "1", "id3": "1", "signalStrength": -60}
FORM = (
    b'--b\r\nContent-Disposition: form-data; name="photo"; filename="a.png"\r\n\r\n'
    b"\x89PNG\r\n\x1a\n\r\n--b--\r\n"
)
SIGHTING = IDENTITY | {"latitude": 45, "longitude": 21, "accuracy": 5, "rssi": -70, "tx_power": -59}
SIGHTING |= {"mac": "c2:00:00:00:00:01", "battery": 9, "name": "heard", "voltage": 2.1}
RECORD = {"name": "door", "latitude": 46, "longitude": 21, "floor": "1", "properties": {"a": [1]}}
REPORT = {"position": {"latitude": 45, "longitude": 21}, "bluetoothBeacons": [HEARD]}
RECEIVER = Receiver()
FLOOR = "/v1/venues/hall/floors/1"
PLAN = b'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 100"/>'
OUTLINE = {
    "type": "Polygon",
    "coordinates": [[[20.9, 45.9], [21.1, 45.9], [21, 46.1], [20.9, 45.9]]],
}

# These fill a registry with every optional field, and delete nothing that reads then need.
WRITES = [
    ("PUT", "/v1/venues/hall", {"name": "Hall", "origin": {"latitude": 45, "longitude": 21}}),
    ("PUT", FLOOR, {"ordinal": 1}),
    ("PUT", f"{FLOOR}/plan", PLAN),
    ("PUT", FLOOR, {"meters_per_pixel": 0.5}),
    ("PUT", f"{FLOOR}/zones", {"features": [{"properties": {"name": "A"}, "geometry": OUTLINE}]}),
    ("POST", "/v1/sightings", {"sightings": [SIGHTING, SIGHTING | {"rssi": -71}]}),
    ("POST", "/v1/sightings", {"sightings": [SIGHTING | {"venue": "hall", "floor": "1"}]}),
    ("PUT", "/v1/gateways/door", {"name": "Door", "venue": "hall", "floor": 1, "x": 1, "y": 2}),
    ("PATCH", "/v1/gateways/door", {"name": "Front door"}),
    ("POST", "/v1/presence", {"presence": [{"gateway": "door", "online": True}]}),
    ("POST", "/v2/geosubmit", {"items": [REPORT]}),
    ("POST", "/v1/beacons", {"beacons": [IDENTITY | {"minor": 1}, IDENTITY | {"latitude": 1}]}),
    ("PUT", f"/v1/beacons/{BEACON}", RECORD),
    ("PATCH", f"/v1/beacons/{BEACON}", {"status": "active", "venue": "hall"}),
    ("POST", f"/v1/beacons/{BEACON}/photo", FORM),
    ("POST", "/v1/keys", {"name": "phone", "role": "submit", "known_only": True}),
    ("POST", "/v1/hooks", {"url": RECEIVER.url, "events": ["zone.left"], "format": "text"}),
    ("POST", "/v1/preview", {"beacons": [IDENTITY | {"name": "other"}]}),
    ("PATCH", "/v1/beacons?minor=258", {"properties": {"b": 1}}),
    ("POST", f"/v1/beacons/{UUID}:41264:1/replace", {"with": f"{UUID}:1:2"}),
    ("DELETE", "/v1/sightings?key_id=0&from=2020-01-01T00:00:00Z&to=2020-01-02T00:00:00Z", None),
    ("POST", "/map/read", f"id,name\n{BEACON},door\n".encode()),
    ("POST", "/v1/lookup", {"ids": [BEACON]}),
    ("POST", "/v1/geolocate", {"bluetoothBeacons": [HEARD]}),
    ("PUT", "/places/shop", {"loc": [500, 95]}),
    ("PUT", "/places/_design/main", {"language": "javascript"}),
    ("POST", "/places?batch=ok", {"n": 1}),
    ("POST", "/places/_bulk_docs", {"docs": [{"_id": "shop"}, {"_id": "x", "_deleted": True}]}),
    ("POST", "/places/_all_docs?include_docs=true", {"keys": ["shop", "x", "absent"]}),
]
QUERIES = {
    "/v1/beacons": ["", "lat=45&lon=21&limit=1"],
    "/v1/beacons/{id}/sightings": ["limit=1"],
    "/map/download": ["", "format=geojson"],
    "/v1/events": ["", "limit=1"],
    "/v1/jobs/{job}": ["wait=1"],
    "/v1/regions": ["lat=45&lon=21"],
    "/v1/clusters": ["zoom=20&bbox=20.99,45.99,21.01,46.01", "silent_since=2026-01-01T00:00:00Z"],
    "/places/_changes": ["include_docs=true"],
    "/places/_design/main/_spatial/points": ["", "count=true"],
}


def fill(server):
    for method, target, body in WRITES:
        form = {"Content-Type": "multipart/form-data; boundary=b"} if body is FORM else None
        yield method, target, body, server.call(method, target, body, headers=form)


def operations(description):
    for path, methods in description["paths"].items():
        for method, operation in methods.items():
            yield method.upper(), path, operation


def closed(node):
    """The description, with a member that it does not name counted as a fault."""
    if isinstance(node, list):
        return [closed(element) for element in node]
    if not isinstance(node, dict):
        return node
    default = {"additionalProperties": False} if node.get("type") == "object" else {}
    return default | {key: closed(value) for key, value in node.items()}


@pytest.fixture(scope="module")
def shared_server(postgres):
    with Beacond(database=postgres.new_database()) as server:
        yield server


@pytest.fixture(scope="module")
def description(shared_server):
    return shared_server.json("GET", "/openapi.json", key=None)


@pytest.mark.parametrize("path", ["/openapi.json", "/ogc/api"])
def test_it_is_valid_openapi(shared_server, path):
    openapi_spec_validator.validate(shared_server.json("GET", path))


def test_the_reference_lists_every_route_with_its_role(description):
    page = (CHECKOUT / "docs/api.md").read_text()
    listed = set(re.findall(r"^\| `([A-Z]+) (/\S*)` \| (\w+) \|", page, re.MULTILINE))
    assert listed == {
        (method, path, operation.get("x-role", "none"))
        for method, path, operation in operations(description)
    }


def test_each_route_succeeds_with_just_the_fields_described(server, description):
    description = closed(description)
    unseen = {(method, path) for method, path, _ in operations(description)}

    def validate(value, media):
        schema = media["schema"] | {"components": description["components"]}
        OAS30Validator(schema, format_checker=oas30_format_checker).validate(value)

    def check(method, target, body, reply):
        path = target.partition("?")[0]
        fits = [p for p in description["paths"] if re.fullmatch(re.sub("{.*?}", "[^/]+", p), path)]
        template = min(fits, key=lambda fit: fit.count("{"))
        operation = description["paths"][template][method.lower()]
        assert reply.status < 400, (method, target, reply.body)
        unseen.discard((method, template))
        if isinstance(body, dict):
            validate(body, operation["requestBody"]["content"]["application/json"])
        if reply.body:
            content = operation["responses"][str(reply.status)]["content"]
            media_type = re.sub("; .*", "", reply.headers["Content-Type"])
            media = content[media_type]
            if "json" in media_type:
                validate(reply.json, media)

    for exchange in fill(server):
        check(*exchange)
    batch = server.json("GET", "/v1/batches")["batches"][-1]["id"]
    server.json("PUT", f"/v1/beacons/{UUID}:1:3", {})
    change = server.json("GET", "/v1/history?limit=1")["changes"][0]["id"]
    for target in (f"/v1/history/{change}/undo", f"/v1/batches/{batch}/undo?limit=1"):
        check("POST", target, None, server.call("POST", target))
    [key] = [key for key in server.json("GET", "/v1/keys")["keys"] if key["name"] == "phone"]
    # Deletions go last, and a part before its whole.
    for method, path in sorted(unseen, key=lambda route: (route[0] == "DELETE", -len(route[1]))):
        if (method, path) == ("PUT", "/places"):
            continue
        id_ = key["id"] if "keys" in path else 1 if "hooks" in path else BEACON
        target = path.replace("{job}", "1").format(
            id=id_, gateway="door", docid="shop", name="main", file="main.js", venue="hall", floor=1
        )
        queries = QUERIES.get(path, [""])
        if method == "DELETE" and path.startswith("/places"):
            queries = ["rev=" + server.json("GET", target)["_rev"]]
        for query in queries:
            check(method, f"{target}?{query}", None, server.call(method, f"{target}?{query}"))
    assert unseen == {("PUT", "/places")}, "that route alone never succeeds"


def test_only_a_private_server_asks_readers_for_a_key(description, postgres):
    with Beacond("--private", database=postgres.new_database()) as server:
        private = server.json("GET", "/openapi.json", key=None)
    assert {} in description["paths"]["/v1/beacons"]["get"]["security"]
    assert {} not in description["paths"]["/v1/beacons"]["post"]["security"]
    assert {} not in private["paths"]["/v1/beacons"]["get"]["security"]


def test_schemathesis_finds_no_fault(server, description, tmp_path):
    assert all(reply.status < 300 for *_, reply in fill(server))
    (tmp_path / "openapi.json").write_text(json.dumps(closed(description)))
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,"
    checks += "response_headers_conformance,response_schema_conformance"
    is_long = "FUZZ_EXAMPLES" in os.environ
    options = {
        "url": server.url,
        "header": f"Authorization: Bearer {ADMIN_KEY}",
        "checks": checks,
        "phases": "examples,coverage,fuzzing,stateful" if is_long else "examples,fuzzing",
        "max-examples": os.environ.get("FUZZ_EXAMPLES", 10),
        "seed": os.environ.get("FUZZ_SEED", 1),
        "request-timeout": 60,
        "max-redirects": 0,
        "suppress-health-check": "all",
        "generation-database": "none",
    }
    done = subprocess.run(
        [sys.executable, "-m", "schemathesis.cli", "run", "openapi.json"]
        + [f"--{name}={value}" for name, value in options.items()],
        cwd=tmp_path,
        env={"SCHEMATHESIS_HOOKS": str(Path(__file__).with_name("schemathesis_hooks.py"))},
        capture_output=True,
        text=True,
    )
    print(done.stdout)
    assert done.returncode == 0, done.stderr
    assert f"Tested: {len(list(operations(description)))}" in done.stdout
