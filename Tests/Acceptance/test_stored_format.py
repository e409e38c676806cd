"""Backups that earlier versions wrote must open whole, for ever.

To add this version's, run: python3 Tests/Acceptance/test_stored_format.py
"""

import json
import subprocess
from pathlib import Path

import pytest
from operations import PHOTO, answers, beacon_id, beacond, fill, report, sighting
from servers import CHECKOUT, Beacond, postgres_program

FIXTURES = Path(__file__).parent / "Fixtures"
each_dump = pytest.mark.parametrize("dump", sorted(FIXTURES.glob("*.dump")), ids=lambda it: it.stem)
# The samples grow older, and nothing in them may expire or fall silent.
AGELESS = ["--keep-events", 100_000, "--keep-history", 100_000, "--beacon-silence", 10**9]


@pytest.fixture
def server(postgres):
    with Beacond(*AGELESS, database=postgres.new_database()) as running:
        yield running


def hear_again(server):
    """A position that rests on the estimator's stored state, and on knowing a repeat."""
    receipt = report(server, [sighting(1, 5, 0), sighting(1, 5, 40)])
    assert (receipt["duplicates"], receipt["accepted"]) == (1, 1)
    return server.json("GET", f"/v1/beacons/{beacon_id(1, 5)}")["geometry"]["coordinates"]


INDOORS = ["/v1/venues", "/v1/venues/hall/floors/1/zones", "/v1/venues/hall/survey"]
INDOORS.append(f"/v1/beacons/{beacon_id(2, 9)}/track")


def fill_indoors(server):
    hall, place = "/v1/venues/hall", {"venue": "hall", "floor": "1", "y": 0}
    server.json("PUT", hall, {"origin": {"latitude": 47, "longitude": 8}})
    server.json("PUT", f"{hall}/floors/1", {})
    plan = b'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"/>'
    server.json("PUT", f"{hall}/floors/1/plan", plan)
    ring = [[7.9, 46.9], [8.1, 46.9], [8, 47.1], [7.9, 46.9]]
    zone = {"properties": {"name": "Ward"}, "geometry": {"type": "Polygon", "coordinates": [ring]}}
    server.json("PUT", f"{hall}/floors/1/zones", {"features": [zone]})
    server.json("PUT", "/v1/gateways/door", place | {"x": 3})
    server.json("PUT", f"/v1/beacons/{beacon_id(2, 9)}", {"mobile": True})
    nowhere = {"latitude": None, "longitude": None}
    report(
        server, [sighting(2, 1, x) | nowhere | place | {"x": x, "voltage": 2.9} for x in range(9)]
    )
    report(server, [sighting(2, 9, x) | nowhere | {"gateway": "door"} for x in range(3)])


TEAM = ["/v1/history", "/v1/batches", "/v1/events?since=0"]


def fill_team(server):
    contractor = {"name": "contractor", "role": "submit", "edits": ["hall"], "known_only": True}
    key = server.json("POST", "/v1/keys", contractor)["key"]
    edit = {"venue": "hall", "name": "Lift"}
    path = f"/v1/beacons/{beacon_id(2, 1)}"
    server.json("PATCH", path, edit, key=key, headers={"Beacon-Batch": "monday"})
    report(server, [sighting(2, 1, 20) | {"battery": 3}])
    # It is for events that the sample never causes, so nothing is sent.
    server.json("POST", "/v1/hooks", {"url": "http://127.0.0.1:9/", "events": ["beacon.shared"]})


def like(found, old):
    """`found` without the members that versions after `old` have added."""
    if isinstance(old, dict) and isinstance(found, dict):
        return {name: like(found[name], old[name]) for name in old if name in found}
    if isinstance(old, list) and isinstance(found, list) and len(old) == len(found):
        return list(map(like, found, old))
    return found


def test_there_is_a_dump_of_the_first_version():
    assert (FIXTURES / "registry-0.1.0.dump").exists()


@each_dump
def test_it_opens_whole(dump, server):
    then = json.loads(dump.with_suffix(".json").read_text())
    beacond(server, "restore", dump)
    assert like(answers(server), then["answers"]) == then["answers"]
    for target, answer in (then.get("indoors", {}) | then.get("team", {})).items():
        assert like(server.json("GET", target), answer) == answer
    assert server.call("GET", f"/v1/beacons/{beacon_id(1, 2)}/photo").body == PHOTO
    assert server.json("GET", f"/places/kiosk?rev={then['keys']['first_rev']}")["z"] == 1
    assert server.call("GET", "/v1/count", key=then["keys"]["revoked"]).status == 401
    assert hear_again(server) == pytest.approx(then["heard_again"], abs=1e-6)
    keys = server.json("GET", "/v1/keys", key=then["keys"]["admin"])["keys"]
    (phone,) = [key["id"] for key in keys if key["name"] == "submit"]
    assert server.json("DELETE", f"/v1/keys/{phone}?erase=true")["erased"] == 16


@each_dump
def test_the_migrations_that_made_it_are_unchanged(dump, postgres):
    then, now = postgres.new_database(), postgres.new_database()
    subprocess.run([postgres_program("pg_restore"), "--no-owner", "-d", then, dump], check=True)
    for name in postgres.sql("select name from migrations order by version", then).split():
        postgres.sql((CHECKOUT / "sql" / name).read_text(), now)
    postgres.sql("drop table migrations", then)

    def schema(database):
        script = postgres.run("pg_dump", "--schema-only", "--table=public.*", database)
        return [line for line in script.splitlines() if not line.startswith("\\")]

    assert schema(now) == schema(then)


if __name__ == "__main__":
    with Beacond(*AGELESS, "--hook-allow", "127.0.0.1") as source:
        version = beacond(source, "--version").stdout.split()[-1].decode()
        fill_indoors(source)
        fill_team(source)
        record = {"keys": fill(source), "answers": answers(source)}
        record["indoors"] = {target: source.json("GET", target) for target in INDOORS}
        record["team"] = {target: source.json("GET", target) for target in TEAM}
        beacond(source, "backup", "--replace", FIXTURES / f"registry-{version}.dump")
        record["heard_again"] = hear_again(source)
    (FIXTURES / f"registry-{version}.json").write_text(json.dumps(record) + "\n")
