"""`make compare-api` tells a break in the real description from an addition to it."""

import copy
import json
import subprocess
import sys

import pytest
from servers import CHECKOUT, Beacond

GONE = object()
ROW = "components|schemas|Beacon|properties|value"
SIGHTING = "components|schemas|Sighting"
REGIONS = "paths|/v1/regions|get"
TEXT = {"type": "string"}


@pytest.fixture(scope="module")
def description(postgres):
    with Beacond(database=postgres.new_database()) as server:
        return server.json("GET", "/openapi.json")


@pytest.mark.parametrize(
    ("place", "value", "complaint"),
    [
        ("paths|/v1/count", GONE, "GET /v1/count: the route is gone"),
        (f"{REGIONS}|x-role", "admin", "needs the role admin"),
        (f"{REGIONS}|security|1", GONE, "a way to authenticate is gone"),
        (f"{REGIONS}|parameters|2", GONE, "parameter radius is gone"),
        (f"{REGIONS}|parameters|2|required", True, "parameter radius is required"),
        (f"{REGIONS}|parameters|2|schema|maximum", 5, "parameter radius: maximum"),
        (f"{REGIONS}|responses|200", GONE, "reply 200 is gone"),
        (f"{ROW}|properties|floor", GONE, "reply 200.rows[].value.floor is gone"),
        (f"{ROW}|properties|major", TEXT, "value.major: type was integer and is string"),
        (f"{ROW}|properties|name|nullable", True, "value.name: nullable"),
        (f"{ROW}|properties|status|enum", ["active", "lost"], "value.status: enum"),
        (f"{ROW}|required", ["name"], "value: required"),
        (f"{SIGHTING}|required", ["latitude", "longitude", "mac"], "POST /v1/sightings"),
        (f"{SIGHTING}|anyOf|1", GONE, "body.sightings[]: required"),
        ("components|schemas|SpatialRows|properties|rows", GONE, "rows is gone"),
        ("components|schemas|Error|properties|reason", GONE, "reply 400.reason is gone"),
        (f"{REGIONS}|summary", "Other words", None),
        (f"{REGIONS}|parameters|0|required", False, None),
        (f"{REGIONS}|parameters|2|schema|maximum", 1e12, None),
        (f"{ROW}|properties|colour", TEXT, None),
        (f"{SIGHTING}|properties|colour", TEXT, None),
        ("paths|/v1/keys|get|x-role", "read", None),
    ],
)
def test_a_change_is_judged(description, tmp_path, place, value, complaint):
    changed = node = copy.deepcopy(description)
    *steps, last = place.split("|")
    for step in steps:
        node = node[int(step) if isinstance(node, list) else step]
    last = int(last) if isinstance(node, list) else last
    if value is GONE:
        del node[last]
    else:
        node[last] = value
    (tmp_path / "old").write_text(json.dumps(description))
    (tmp_path / "new").write_text(json.dumps(changed))
    command = [sys.executable, CHECKOUT / "scripts/compare_openapi.py", "old", "new"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1 if complaint else 0, ""), done.stdout
    assert (complaint or "No breaking changes") in done.stdout
