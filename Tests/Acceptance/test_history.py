"""History and undo, replacing a device, and editing many beacons at once."""

import json
from concurrent.futures import ThreadPoolExecutor

from operations import beacond
from servers import Beacond, eventually

UUID = "00112233-4455-6677-8899-aabbccddeeff"
HERE = {"latitude": 50, "longitude": 10}


def name(minor):
    return f"{UUID}:1:{minor}"


def path(minor):
    return f"/v1/beacons/{name(minor)}"


def hear(server, minor, **fields):
    sighting = {"uuid": UUID, "major": 1, "minor": minor, "rssi": -60} | HERE | fields
    assert server.json("POST", "/v1/sightings", {"sightings": [sighting]})["accepted"] == 1


def changes(server, minor=None):
    return server.json("GET", f"{path(minor)}/history" if minor else "/v1/history")["changes"]


def undo(server, change, **options):
    return server.call("POST", f"/v1/history/{change['id']}/undo", **options)


def value(server, minor):
    return server.json("GET", path(minor))["value"]


def stored(server, postgres):
    """Each live document's bytes, and whether an owner wrote them."""
    query = "select id, authored, body from documents where body is not null order by id"
    return postgres.sql(query, server.environment["DATABASE_URL"]).splitlines()


def test_edits_through_either_api_are_kept_and_sightings_are_not(server):
    anna = server.json("POST", "/v1/keys", {"name": "Night shift", "role": "admin"})
    server.json("PUT", path(1), {"name": "Door"} | HERE)
    hear(server, 1)
    hear(server, 2)
    server.json("PATCH", path(1), {"name": "Door"})
    document = server.json("GET", f"/places/{name(1)}") | {"name": "Gate", "loc": [11, 51]}
    server.json("PUT", f"/places/{name(1)}", document, key=anna["key"])
    server.json("PUT", "/places/shop", {"loc": [1, 2]})
    server.json("DELETE", path(1))
    server.json("DELETE", f"/v1/keys/{anna['id']}")

    deleted, edited, made = changes(server, 1)
    assert [(c["action"], c["by"]) for c in (deleted, edited, made)] == [
        ("delete", "admin"),
        ("edit", "Night shift"),
        ("register", "admin"),
    ]
    assert made["before"] is None
    assert made["after"] == {"uuid": UUID, "major": 1, "minor": 1, "name": "Door"} | HERE
    assert (edited["before"], edited["after"]) == (made["after"], deleted["before"])
    assert edited["fields"] == [
        {"field": "name", "from": "Door", "to": "Gate"},
        {"field": "position", "from": [10, 50], "to": [11, 51]},
    ]
    assert changes(server, 2) == []
    assert server.call("GET", f"{path(3)}/history").status == 404
    assert server.json("GET", "/v1/history?by=Night%20shift")["changes"] == [edited]

    paged, link = [], "/v1/history?limit=1"
    while link:
        page = server.json("GET", link)
        paged, link = paged + page["changes"], page.get("next")
    assert paged == changes(server)
    assert [change["document"] for change in paged] == [name(1), "shop", name(1), name(1)]


def test_an_undo_reverts_its_own_fields_unless_they_were_edited_since(server):
    server.json("PUT", path(1), {"name": "A", "properties": {"room": "1", "mount": "wall"}})
    server.json("PATCH", path(1), {"name": "B", "properties": {"room": "2", "new": 1}})
    server.json("PATCH", path(1), {"floor": "3", "properties": {"mount": "pole"}} | HERE)
    server.json("PATCH", path(1), {"latitude": 51, "longitude": 10})
    moved, placed, renamed, made = changes(server, 1)

    for change, field in [(placed, "position"), (made, "floor")]:
        refusal = undo(server, change)
        assert refusal.status == 409
        assert field in refusal.json["reason"]
    assert undo(server, renamed).json["changed"] == 1
    row = value(server, 1)
    assert (row["name"], row["floor"]) == ("A", "3")
    assert row["properties"] == {"room": "1", "mount": "pole"}
    assert undo(server, renamed).status == 409

    assert changes(server, 1)[0]["undoes"] == renamed["id"]
    assert undo(server, changes(server, 1)[0]).status == 200
    assert value(server, 1)["name"] == "B"
    for change in (moved, placed, renamed, made):
        server.beacon("undo", change["id"])
    assert server.call("GET", path(1)).status == 404
    assert undo(server, {"id": 999}).status == 404


def test_one_of_many_rival_undos_wins(server):
    server.json("PUT", path(1), {"name": "A"})
    server.json("PATCH", path(1), {"name": "B"})
    change = changes(server)[0]
    with ThreadPoolExecutor(8) as pool:
        statuses = sorted(pool.map(lambda _: undo(server, change).status, range(8)))
    assert statuses == [200] + [409] * 7


def test_a_deletion_is_undone_unless_its_venue_is_gone(server, postgres):
    server.json("PUT", "/v1/venues/hall", {"origin": HERE})
    server.json("PUT", path(1), {"name": "A", "venue": "hall", "x": 1, "y": 2})
    server.json("PUT", "/v1/venues/hall", {"origin": HERE | {"latitude": 51}})
    assert changes(server)[0]["action"] == "venue"
    assert undo(server, changes(server)[0]).status == 409

    before = stored(server, postgres)
    server.json("DELETE", path(1))
    hear(server, 1)
    assert undo(server, changes(server)[0]).status == 200
    assert stored(server, postgres) == before
    server.json("DELETE", path(1))
    server.json("DELETE", "/v1/venues/hall")
    assert "hall" in undo(server, changes(server)[0]).json["reason"]


def test_undoing_an_import_of_ten_thousand_rows_gives_the_earlier_records(server, postgres):
    old = [
        {"_id": name(n), "colour": [n], "name": f"Old {n}", "lat": 1.50, "lng": n / 100}
        for n in range(1, 5001)
    ]
    server.json("POST", "/places/_bulk_docs", {"docs": old})
    hear(server, 5001)
    before = stored(server, postgres)
    heard = server.json("GET", path(5001))

    rows = [f"{UUID},1,{n},New {n},2,{n / 100},Room {n}" for n in range(1, 10_001)]
    sheet = "\n".join(["uuid,major,minor,name,lat,lon,room", *rows])
    assert server.beacon("import", "-", input=sheet).stdout == "Imported 10000 beacons.\n"
    batch = json.loads(server.beacon("history", "--batches", "-f", "json").stdout)["batches"][0]
    assert (batch["changes"], batch["note"]) == (10_000, "import standard input")

    server.json("PATCH", path(7), {"name": "Corrected"})
    server.json("PATCH", path(9000), {"floor": "1"})
    edited = [
        line for line in stored(server, postgres) if line.split("|")[0] in map(name, (7, 9000))
    ]
    done = server.beacon("undo", "--batch", batch["id"], check=False)
    assert (done.returncode, done.stdout) == (3, "Undid 9998 changes; 2 left alone.\n")
    assert f'{name(7)}: left alone: It has been edited since, in "name"' in done.stderr
    assert f'{name(9000)}: left alone: It has been edited since, in "floor"' in done.stderr
    untouched = [line for line in before if not line.startswith(f"{name(7)}|")]
    assert sorted(stored(server, postgres)) == sorted(untouched + edited)
    assert server.json("GET", path(5001)) == heard
    assert server.json("GET", "/v1/count")["count"] == 5002
    assert server.json("GET", "/v1/batches")["batches"][0]["changes"] == 9998


def test_undoing_an_import_drops_what_it_brought_and_keeps_what_was_heard(server):
    server.json("PUT", path(3), {"name": "Own"})
    before = server.json("GET", path(3))
    observed = {"estimate": [1, 2], "sightings": 9}
    items = [{"id": name(n), "name": "Copied", "observed": observed} for n in (1, 2, 3)]
    for item in items:
        server.json("POST", "/v1/beacons", {"beacons": [item]}, headers={"Beacon-Batch": "copy"})
    hear(server, 2)

    first = server.json("POST", "/v1/batches/copy/undo?limit=2")
    last = server.json("POST", first["next"])
    assert (first["changed"], last["changed"], first["batch"]) == (2, 1, last["batch"])
    assert "next" not in last
    assert server.call("GET", path(1)).status == 404
    assert value(server, 2)["name"] == name(2)
    assert len(server.json("GET", f"{path(2)}/sightings")["sightings"]) == 1
    assert server.json("GET", path(3)) == before
    again = server.json("POST", "/v1/batches/copy/undo")
    assert (again["changed"], again["unchanged"], again["rejected"]) == (0, 3, [])
    assert server.call("POST", "/v1/batches/other/undo").status == 404
    assert server.call("PUT", path(4), {}, headers={"Beacon-Batch": "a b"}).status == 400


def test_a_new_device_takes_the_name_and_place_and_none_of_the_history(server, postgres):
    record = {"name": "Gift shop", "floor": "2", "properties": {"mount": "wall"}}
    server.json("PUT", path(1), record | HERE)
    server.json("PUT", path(9), {"name": "Lift"} | HERE)
    hear(server, 1, battery=3)
    before = stored(server, postgres)
    for device, status in [(1, 400), (9, 409)]:
        assert server.call("POST", f"{path(1)}/replace", {"with": name(device)}).status == status
    assert server.call("POST", f"{path(5)}/replace", {"with": name(6)}).status == 404
    assert stored(server, postgres) == before

    done = server.beacon("replace", "gift shop", "--with", "1:2")
    new = json.loads(server.beacon("show", "Gift shop", "-f", "json").stdout)
    assert (new["id"], new["geometry"]["coordinates"]) == (name(2), [10, 50])
    identity = {"uuid": UUID, "major": 1, "minor": 2}
    unheard = {"status": "active", "source": "surveyed", "sightings": 0}
    assert new["value"] == record | identity | unheard
    assert (value(server, 1)["status"], value(server, 1)["battery"]) == ("retired", 3)
    assert [change["action"] for change in changes(server, 2)] == ["register"]

    server.beacon(*done.stderr.split("beacon ")[-1].split())
    assert stored(server, postgres) == before


def test_a_replaced_estimate_stays_an_estimate(server):
    hear(server, 1, name="Lobby")
    old = server.json("GET", path(1))
    new = server.json("POST", f"{path(1)}/replace", {"with": name(2)})
    assert new["geometry"] == old["geometry"]
    assert [new["value"][field] for field in ("name", "source", "sightings")] == [
        "Lobby",
        "estimated",
        0,
    ]
    assert server.json("GET", "/v1/beacons")["rows"] == [new]


def test_all_that_match_a_filter_are_edited_and_undone_as_one(server, postgres):
    items = [{"id": name(n), "floor": n % 2, "name": "\x1b[2J"} for n in range(1, 7)]
    server.json("POST", "/v1/beacons", {"beacons": items})
    before = stored(server, postgres)
    assert server.call("PATCH", "/v1/beacons", {"floor": "9"}).status == 400
    assert server.call("PATCH", "/v1/beacons?all=true", {"minor": 1}).status == 400
    command = ["edit-all", "--floor", 1, "--set", "floor=2", "--set", "property.ward=A"]
    shown = server.beacon(*command, "--dry-run").stdout.splitlines()
    assert shown[0] == f'edit {name(1)}: floor "1" -> "2"; properties.ward "A"'
    assert shown[3:] == ["Would edit 3 of 3 beacons."]
    assert stored(server, postgres) == before

    outcome = json.loads(server.beacon(*command, "-f", "json").stdout)
    assert [value(server, n)["floor"] for n in range(1, 7)] == ["2", "0"] * 3
    table = server.beacon("history", "--batch", outcome["batch"]).stdout
    assert len(table.splitlines()) == 4
    assert "\x1b" not in table
    server.beacon("undo", "--batch", outcome["batch"])
    assert stored(server, postgres) == before


def test_history_is_kept_for_the_stated_time(server, postgres):
    database = server.environment["DATABASE_URL"]
    server.json("POST", "/v1/beacons", {"beacons": [{"id": name(1)}, {"id": name(2)}]})
    server.json("PUT", path(3), {})
    for table in ("history", "batches"):
        postgres.sql(f"update {table} set at = now() - interval '366 days'", database)
    postgres.sql("update history set at = at + interval '2 days' where batch is null", database)
    with Beacond(database=database) as other:
        eventually(lambda: "pruned 2 edits" in other.log)
    assert [change["document"] for change in changes(server)] == [name(3)]
    assert postgres.sql("select count(*) from batches", database) == "0"


def test_history_goes_on_from_a_backup(server, postgres, tmp_path):
    server.json("POST", "/v1/beacons", {"beacons": [{"id": name(1)}, {"id": name(2)}]})
    beacond(server, "backup", tmp_path / "dump")
    with Beacond(database=postgres.new_database()) as other:
        beacond(other, "restore", tmp_path / "dump")
        assert changes(other) == changes(server)
        other.beacon("undo", "--batch", changes(other)[0]["batch"])
        assert [change["id"] for change in changes(other)] == [4, 3, 2, 1]
