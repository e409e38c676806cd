"""`beacon import` of files and pipes, against a real server."""

import json
import os
import pty
import random
import subprocess

import pytest
from servers import ADMIN_KEY, BIN, Beacond, eventually

UUID = "00112233-4455-6677-8899-aabbccddeeff"


def registry(server):
    """Every beacon's row, the retired ones too."""
    lists = ("/v1/beacons?limit=10000", "/v1/beacons?limit=10000&status=retired")
    return [row for target in lists for row in server.json("GET", target)["rows"]]


def counts(server):
    return [row["value"]["sightings"] for row in registry(server)]


def start_import(server, *arguments, **streams):
    environment = server.environment | {"BEACON_URL": server.url, "BEACON_KEY": ADMIN_KEY}
    return subprocess.Popen([BIN / "beacon", "import", *arguments], env=environment, **streams)


def walk(count, *, timed):
    """The lines of a file of distinct sightings of five beacons."""
    rng = random.Random(1)
    return ["uuid,major,minor,lat,lon,rssi" + (",time\n" if timed else "\n")] + [
        f"{UUID},1,{n % 5},{50 + rng.random() / 5000:.9f},{10 + rng.random() / 5000:.9f},"
        + f"{rng.randint(-90, -50)}"
        + (f",{1_700_000_000 + n}\n" if timed else "\n")
        for n in range(count)
    ]


def saved(path, lines, modified=None):
    path.write_text("".join(lines))
    if modified:
        os.utime(path, (modified, modified))
    return path


def test_refused_rows_are_named_by_line_in_every_batch(server, tmp_path):
    lines = walk(6000, timed=True)
    lines[2] = f"{UUID},65536,1,50,10,-70,1700000000\n"
    lines[5900] = f"{UUID},1,1,0,0,-70,1700000000\n"
    done = server.beacon("import", saved(tmp_path / "walk.csv", lines), check=False)
    assert done.returncode == 3
    assert done.stdout == "Imported 5998 sightings; 2 refused.\n"
    assert "line 3: refused: major 65536" in done.stderr
    assert "line 5901: refused: the fix is at 0,0" in done.stderr
    assert "\r" not in done.stderr
    assert sum(counts(server)) == 5998


@pytest.mark.parametrize("timed", [True, False])
def test_a_repeat_changes_nothing_and_order_does_not_matter(server, postgres, tmp_path, timed):
    header, *rows = lines = walk(300, timed=timed)
    server.beacon("import", saved(tmp_path / "walk.csv", lines, modified=1_710_000_000))
    once = server.json("GET", "/v1/beacons")
    assert counts(server) == [60] * 5

    random.Random(2).shuffle(rows)
    shuffled = saved(tmp_path / "shuffled.csv", [header, *rows])
    for source in (tmp_path / "walk.csv", shuffled, "-"):
        done = server.beacon("import", source, "--format", "json", input="".join(lines))
        assert json.loads(done.stdout)["duplicates"] == 300
    assert server.json("GET", "/v1/beacons") == once

    with Beacond(database=postgres.new_database()) as other:
        other.beacon("import", shuffled)
        positions = [row["geometry"] for row in registry(other)]
    assert positions == [row["geometry"] for row in once["rows"]]


def test_an_untimed_file_that_has_grown_adds_only_its_new_rows(server):
    lines = walk(30, timed=False)
    server.beacon("import", "-", input="".join(lines[:21]))
    done = server.beacon("import", "-", input="".join(lines))
    assert done.stdout == "Imported 10 sightings; 20 already there.\n"


def test_a_dry_run_shows_the_columns_and_sends_nothing(server):
    text = f"Proximity UUID;Major;Minor;N;E;Room\n{UUID};1;2;50,5;10,25;\x1b[2J\n"
    flags = ["--column", "lat=N", "--column", "longitude=E"]
    shown = server.beacon("import", "-", "--dry-run", *flags, input=text).stdout
    assert [line.split() for line in shown.splitlines()[6:9]] == [
        ["N", "latitude", "50,5"],
        ["E", "longitude", "10,25"],
        ["Room", "property", r"\u{1b}[2J"],
    ]
    assert shown.endswith("Would import 1 beacon.\n")
    assert registry(server) == []
    server.beacon("import", "-", *flags, input=text)
    assert registry(server)[0]["geometry"]["coordinates"] == [10.25, 50.5]


def test_a_corrected_spreadsheet_replaces_an_edit_unless_told_not_to(server):
    sheet = f"uuid,major,minor,name,floor\n{UUID},1,2,Door,\n"
    server.json("PUT", f"/v1/beacons/{UUID}:1:2", {"name": "Gate", "floor": "1"})
    server.beacon("import", "-", "--keep-existing", input=sheet)
    assert registry(server)[0]["value"]["name"] == "Gate"
    server.beacon("import", "-", input=sheet)
    assert registry(server)[0]["value"].items() >= {"name": "Door", "floor": "1"}.items()


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["missing.csv"], 1, "missing.csv: No such file"),
        (["."], 1, "Is a directory"),
        (["-", "--key", "a-key-that-nobody-has-made"], 1, "does not accept the key"),
        (["-", "--column", "colour=x"], 2, "FIELD=HEADER"),
        (["-", "--lat", "50"], 2, "longitude"),
    ],
)
def test_failures_name_their_cause(server, tmp_path, arguments, status, cause):
    text = "".join(walk(1, timed=True))
    done = server.beacon("import", *arguments, input=text, cwd=tmp_path, check=False)
    assert (done.returncode, done.stdout) == (status, "")
    assert cause in done.stderr


def test_a_terminal_shows_progress(server, tmp_path):
    file = saved(tmp_path / "walk.csv", walk(10, timed=True))
    screen, terminal = pty.openpty()
    assert start_import(server, file, stderr=terminal, stdout=subprocess.DEVNULL).wait(60) == 0
    os.write(terminal, b"the end")
    shown = b""
    while not shown.endswith(b"the end"):
        shown += os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert shown.endswith(b"] 100% 10 rows\x1b[K\r\x1b[Kthe end")


def test_gateway_lines_are_sent_as_they_arrive_and_outlast_a_restart(server):
    heard = {"id": "C2:00:00:00:00:01", "uuid": UUID, "major": 1, "minor": 2, "rssi": -70}
    line = f"home/gateway/BTtoMQTT/C2 {json.dumps(heard)}\n".encode()
    flags = ["-", "--lat", "50", "--lon", "10"]
    with start_import(server, *flags, stdin=subprocess.PIPE, bufsize=0) as gateway:
        gateway.stdin.write(b"home/gateway/LWT online\n" + line)
        eventually(lambda: counts(server) == [1])
        gateway.stdin.write(line)
        eventually(lambda: counts(server) == [2])
        server.stop()
        gateway.stdin.write(line)
        # Longer than the three attempts that other commands make.
        with pytest.raises(subprocess.TimeoutExpired):
            gateway.wait(3)
        server.start()
        eventually(lambda: counts(server) == [3])
    assert gateway.returncode == 0
    assert registry(server)[0]["geometry"]["coordinates"] == pytest.approx([10, 50])


@pytest.mark.parametrize("form", ["csv", "geojson", "json"])
def test_an_export_gives_the_same_registry(server, postgres, form):
    server.beacon("import", "-", input="".join(walk(50, timed=True)))
    edits = [
        {"minor": 0, "name": "=1+1", "floor": "099", "latitude": 51, "longitude": 10},
        {"minor": 1, "status": "retired", "properties": {"n": 1.5, "s": "1.5", "o": {"lat": 1}}},
        {"minor": 7, "name": 'a "b",\n\x1b[2J', "floor": "-1", "status": "planned"},
    ]
    server.json("POST", "/v1/beacons", {"beacons": [e | {"uuid": UUID, "major": 1} for e in edits]})
    export = server.beacon("export", "--format", form).stdout
    with Beacond(database=postgres.new_database()) as other:
        assert other.beacon("import", "-", input=export).stdout == "Imported 6 beacons.\n"
        assert registry(other) == registry(server)


def test_a_layer_saved_by_gdal_changes_nothing(server, tmp_path):
    properties = {"Battery %": "80", "level": "high", "Name": "own", "distance": 3}
    record = {"latitude": 45, "longitude": 21, "properties": properties}
    server.json("PUT", f"/v1/beacons/{UUID}:2:1", record)
    server.beacon("import", "-", input="".join(walk(30, timed=True)))
    before = server.json("GET", "/v1/beacons")
    package, layer = tmp_path / "beacons.gpkg", tmp_path / "b.geojson"
    subprocess.run(["ogr2ogr", package, f"OAPIF:{server.url}/ogc"], check=True)
    subprocess.run(["ogr2ogr", layer, package], check=True)

    done = server.beacon("import", layer)
    assert done.stdout == "Imported 0 beacons; 6 already there.\n"
    assert "could each be the battery" in done.stderr
    assert server.json("GET", "/v1/beacons") == before
    last = server.beacon("import", layer, "--dry-run", "-f", "json").stdout.splitlines()[-1]
    assert json.loads(last)["properties"] == properties


def test_a_name_and_a_column_are_the_same_however_they_are_typed(server):
    server.beacon("import", "-", input=f"id,name,Room\n{UUID}:1:2,Gift\u00a0shop,4\n")
    server.beacon("import", "-", input=f"id,room\n{UUID}:1:2,5\n")
    [row] = server.json("GET", "/v1/beacons?name=gift+shop")["rows"]
    assert row["value"]["properties"] == {"Room": "5"}


def test_hexadecimal_far_down_a_pipe_stores_nothing(server):
    lines = [*walk(300, timed=True), f"{UUID},1,1A,50,10,-70,1700000000\n"]
    done = server.beacon("import", "-", input="".join(lines), check=False)
    assert (done.returncode, registry(server)) == (1, [])
    assert "line 302" in done.stderr
    assert "--hex" in done.stderr


def test_neostumblers_export_repeats_an_upload_only_to_seven_places(server):
    lines = ["timestamp,latitude,longitude,id1,id2,id3,bluetoothScanAge,signalStrength\n"]
    for minor, latitude in enumerate([50.1234567, 50.123456789]):
        heard = {"id1": UUID, "id2": "1", "id3": str(minor), "age": 900, "signalStrength": -70}
        position = {"latitude": latitude, "longitude": 10}
        report = {"timestamp": 1_700_000_000_000, "position": position, "bluetoothBeacons": [heard]}
        server.json("POST", "/v2/geosubmit", {"items": [report]})
        lines.append(f"1700000000000,{latitude:.7f},10,{UUID},1,{minor},900,-70\n")
    server.beacon("import", "-", input="".join(lines))
    assert counts(server) == [1, 2]


def test_metres_and_pixels_are_placed_by_their_venue(server):
    server.json("PUT", "/v1/venues/hall", {"origin": {"latitude": 0, "longitude": 10}})
    corners = [[10, 0.001], [10.002, 0.001], [10.002, 0], [10, 0]]
    server.json("PUT", "/v1/venues/hall/floors/1", {"ordinal": 1, "corners": corners})
    plan = b'<svg xmlns="http://www.w3.org/2000/svg" width="200" height="100"/>'
    assert server.call("PUT", "/v1/venues/hall/floors/1/plan", plan).status < 300
    place = ["-", "--venue", "hall", "--floor", "1"]
    server.beacon("import", *place, input=f"id,x,y\n{UUID}:1:1,111.195,0\n")
    server.beacon("import", *place, "--pixels", input=f"id,x (px),y (px)\n{UUID}:1:2,50,25\n")
    heard = f"id,x,y,rssi,time\n{UUID}:1:3,0,111.195,-60,1700000000\n"
    assert server.beacon("import", *place, input=heard).stdout == "Imported 1 sighting.\n"
    rows = registry(server)
    for row, expected in zip(rows, [[10.001, 0], [10.0005, 0.00075], [10, 0.001]], strict=True):
        assert row["geometry"]["coordinates"] == pytest.approx(expected, abs=1e-6)
    assert rows[1]["value"].items() >= {"venue": "hall", "floor": "1"}.items()

    for flags, cause in [
        (["--venue", "wing"], 'there is no venue "wing"'),
        (["--venue", "hall", "--pixels"], "--floor"),
        (["--venue", "hall", "--floor", "2", "--pixels"], "has no plan"),
    ]:
        done = server.beacon("import", "-", *flags, input=f"id,x,y\n{UUID}:1:4,1,1\n", check=False)
        assert cause in done.stderr
    assert registry(server) == rows


def test_a_column_of_phone_numbers_named_mobile_is_a_property(server, tmp_path):
    uuid = "00112233-4455-6677-8899-aabbccddeeff"
    (tmp_path / "a.csv").write_text(
        f"uuid,major,minor,Mobile\n{uuid},1,1,0770 0900\n{uuid},1,2,yes\n"
    )
    server.beacon("import", tmp_path / "a.csv")
    first, second = (row["value"] for row in server.json("GET", "/v1/beacons")["rows"])
    assert (first["properties"], second["mobile"]) == ({"Mobile": "0770 0900"}, True)
