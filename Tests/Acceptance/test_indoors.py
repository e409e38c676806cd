"""Venues, plans, zones and surveys through the `beacon` command, against a real server."""

import csv
import io
import json
import math
import os
import re
import subprocess
import tempfile

import pytest
from servers import ADMIN_KEY, BIN, CHECKOUT, free_port

UUID = "00112233-4455-6677-8899-aabbccddeeff"
PLAN = '<svg xmlns="http://www.w3.org/2000/svg" width="1000" height="500"/>'
METERS_PER_DEGREE = 6_371_008.8 * math.pi / 180
NOON = 1_772_366_400  # 2026-03-01


def meters(longitude, latitude):
    """East and north of the hall's origin."""
    east = (longitude - 10) * METERS_PER_DEGREE * math.cos(math.radians(50))
    return pytest.approx((east, (latitude - 50) * METERS_PER_DEGREE), abs=0.02)


@pytest.fixture
def hall(server):
    """Two floors of 100 by 50 m, at ten pixels a metre, with their bottom left at the origin."""
    server.beacon("venues", "save", "hall", "--lat", 50, "--lon", 10)
    for floor in (0, 1):
        server.beacon("plan", "hall", floor, "-", "--length", "0,0,300,400=50 m", input=PLAN)
    return server


def place(server, minor):
    return meters(*server.json("GET", f"/v1/beacons/{UUID}:1:{minor}")["geometry"]["coordinates"])


def sightings(server):
    """Beacon 1's, oldest first."""
    reply = server.call("GET", f"/v1/beacons/{UUID}:1:1/sightings?limit=10000")
    return reply.json.get("sightings", [])[::-1]


def refusal(server, *arguments, status=1, **options):
    done = server.beacon(*arguments, check=False, **options)
    assert (done.returncode, done.stdout) == (status, ""), done.stderr
    return done.stderr


def test_venues_and_floors_are_made_changed_and_deleted(server):
    server.beacon("venues", "save", "a b", "--name", "Hall\x1b[2J", "--lat", 50, "--lon", 10)
    server.beacon("venues", "save", "a b", "--rotation", 30)
    server.beacon("venues", "save", "a b", "--lat", 51, "--lon", 10)
    assert server.json("GET", "/v1/venues/a%20b")["origin"] == {
        "latitude": 51,
        "longitude": 10,
        "rotation": 30,
    }
    assert "--ordinal" in refusal(server, "floors", "save", "a b", "Roof", status=2)
    server.beacon("floors", "save", "a b", "Roof", "--ordinal", 9)
    server.beacon("floors", "save", "a b", -1)
    server.beacon("register", f"{UUID}:1:1", "--venue", "a b", "--floor", "Roof")
    listed = server.beacon("venues").stdout
    assert "-1, Roof" in listed
    assert "\x1b" not in listed
    assert re.search(r"Beacons +1\n", server.beacon("venues", "show", "a b").stdout)
    assert re.search(r"Beacons +0\n", server.beacon("floors", "show", "a b", -1).stdout)
    assert 'it has "-1", "Roof"' in refusal(server, "floors", "show", "a b", "roof")
    server.beacon("floors", "delete", "a b", -1)
    assert "-1" not in server.beacon("floors", "list", "a b").stdout
    server.beacon("venues", "delete", "a b")
    assert "no venue" in refusal(server, "venues", "show", "a b")


def test_a_plan_is_placed_in_three_ways_and_comes_back(hall, tmp_path):
    assert re.search(r"100(.0)? m by 50.0 m", hall.beacon("floors", "list", "hall").stdout)
    hall.beacon("plan", "hall", 0, "--output", tmp_path / "copy.svg")
    assert (tmp_path / "copy.svg").read_text() == PLAN

    def corners():
        return hall.json("GET", "/v1/venues/hall")["floors"][0]["corners"]

    north = 50 + 200 / METERS_PER_DEGREE
    hall.beacon("plan", "hall", 0, "--anchor", "0,0=50, 10", "--anchor", f"1000,0={north},10")
    assert [meters(*corner) for corner in corners()] == [(0, 0), (0, 200), (100, 200), (100, 0)]
    square = ["50.001,10", "50.001,10.001", "50,10.001", "50,10"]
    stretched = hall.beacon("plan", "hall", 0, *(f"--corner={corner}" for corner in square))
    assert corners() == [[10, 50.001], [10.001, 50.001], [10.001, 50], [10, 50]]
    assert "stretch" in stretched.stderr

    before = hall.json("GET", "/v1/venues/hall")
    mirrored = [f"--corner={corner}" for corner in reversed(square)]
    assert "latitude first" in refusal(hall, "plan", "hall", 0, *mirrored, status=2)
    assert "X,Y,X,Y=METRES" in refusal(hall, "plan", "hall", 0, "--length", "96", status=2)
    assert "1000 by 500" in refusal(hall, "plan", "hall", 0, "--length", "0,0,0,900=9")
    assert "PNG" in refusal(hall, "plan", "hall", 2, "-", input="GIF89a")
    assert hall.json("GET", "/v1/venues/hall") == before
    hall.beacon("plan", "hall", 0, "--delete")
    assert "no plan" in refusal(hall, "plan", "hall", 0)


def zone(name, west, south, east, north):
    ring = [[west, south], [east, south], [east, north], [west, north], [west, south]]
    geometry = {"type": "Polygon", "coordinates": [ring]}
    feature = {"type": "Feature", "properties": {"name": name, "n": [1, 2]}, "geometry": geometry}
    return {"type": "FeatureCollection", "features": [feature]}


def test_zones_go_in_and_out_in_any_unit(hall):
    def fetched(*flags):
        return hall.beacon("zones", "hall", 0, "--output", "-", *flags).stdout

    shop = zone("Shop", 100, 400, 300, 300)
    hall.beacon("zones", "hall", 0, "-", "--pixels", input="\ufeff" + json.dumps(shop))
    assert re.search(r"Shop +200 m²", hall.beacon("zones", "hall", 0).stdout)
    hall.beacon("zones", "hall", 0, "-", input=fetched())
    for flag, wanted in (("--pixels", shop), ("--meters", zone("Shop", 10, 10, 30, 20))):
        assert json.loads(fetched(flag), parse_float=lambda text: round(float(text), 1)) == wanted
        assert "--pixels" in refusal(hall, "zones", "hall", 0, "-", input=json.dumps(wanted))
    hall.beacon("register", f"{UUID}:1:1", "--venue", "hall", "--floor", 0, "--x", 15, "--y", 15)
    assert re.search(r"hall +0 +Shop +never heard", hall.beacon("health").stdout)
    hall.beacon("zones", "hall", 0, "--delete")
    assert "ZONE" not in hall.beacon("health").stdout


def test_positions_are_given_in_metres_or_pixels(hall):
    one = f"{UUID}:1:1"
    hall.beacon("register", one, "--venue", "hall", "--floor", 1, "--x", -3, "--y", 7.5)
    assert place(hall, 1) == (-3, 7.5)
    hall.beacon("edit", one, "--x", 200, "--y", 100, "--pixels")
    assert place(hall, 1) == (20, 40)
    hall.beacon("edit", one, "--x", 1, "--y", 2)
    assert place(hall, 1) == (1, 2)
    where = ["--venue", "hall", "--floor", 0]
    hall.beacon("report", one, *where, "--x", 5, "--y", 6, "--time", "1h")
    hall.beacon("report", one, *where, "--x", 50, "--y", 440, "--pixels", "--voltage", 2.9)
    heard = sightings(hall)
    assert [meters(it["longitude"], it["latitude"]) for it in heard] == [(5, 6), (5, 6)]
    assert (heard[1]["floor"], heard[1]["voltage"]) == ("0", 2.9)

    point = ["--x", 1, "--y", 1]
    for arguments, cause in [
        (["register", f"{UUID}:1:2", *point], "--venue"),
        (["report", one, "--venue", "hall", *point, "--pixels"], "--floor"),
        (["report", one], "--lat and --lon"),
        (["edit", one, "--x", 1], "go together"),
        (["edit", one, *point, "--lat", 1, "--lon", 1], "not both"),
        (["edit", one, *point, "--clear", "position"], "both set and clear"),
        (["export", "--pixels"], "--venue"),
        (["export", "--venue", "hall", "--meters", "-f", "geojson"], "CSV"),
    ]:
        assert cause in refusal(hall, *arguments, status=2)
    assert "outside the plan" in refusal(hall, "edit", one, "--x", 1, "--y", 501, "--pixels")
    assert place(hall, 1) == (1, 2)


@pytest.mark.parametrize(("unit", "first"), [("--meters", (12.5, -4)), ("--pixels", (125, 540))])
def test_an_export_in_plan_coordinates_reads_back(hall, unit, first):
    hall.beacon("plan", "hall", 1, "--anchor", "0,0=50,10", "--anchor", "900,100=50.001,10.0002")
    venue = ["--venue", "hall"]
    hall.beacon("register", f"{UUID}:1:1", *venue, "--floor", 0, "--x", 12.5, "--y", -4)
    for minor in (2, 3, 4):
        hall.beacon("register", f"{UUID}:1:{minor}", *venue, "--floor", 1)
    hall.beacon("edit", "1:2", "--x", 30, "--y", 20)
    hall.beacon("report", f"{UUID}:1:3", "--lat", 50.0003, "--lon", 10.0003)
    before = hall.json("GET", "/v1/beacons")["rows"]

    exported = hall.beacon("export", *venue, unit).stdout
    row = next(csv.DictReader(io.StringIO(exported)))
    assert (float(row["x"]), float(row["y"])) == pytest.approx(first, abs=0.02)
    assert "latitude" not in row
    for minor in (1, 2, 3, 4):
        hall.beacon("delete", f"1:{minor}")
    hall.beacon("import", "-", *venue, *([unit] if unit == "--pixels" else []), input=exported)
    after = hall.json("GET", "/v1/beacons")["rows"]
    assert [row["value"] for row in after] == [row["value"] for row in before]
    for old, new in zip(before[:3], after[:3], strict=True):
        assert new["bbox"] == pytest.approx(old["bbox"], abs=1e-7, rel=0)
    assert after[3]["geometry"] is None


def walk(folder, seconds, waypoints):
    """A log with a reading at each of these seconds after noon, and a file of waypoints."""
    rows = "".join(f"{UUID},1,1,-70,{NOON + second},0,0\n" for second in seconds)
    (folder / "log.csv").write_text("uuid,major,minor,rssi,time,lat,lon\n" + rows)
    (folder / "way.csv").write_text(waypoints)
    return "survey", "hall", folder / "log.csv", folder / "way.csv"


def table(*rows):
    return "time,x,y,floor\n" + "".join(f"{NOON + t},{x},{y},{floor}\n" for t, x, y, floor in rows)


def test_a_survey_places_readings_between_waypoints_and_explains_the_rest(hall, tmp_path):
    waypoints = table(
        (10, 10, 0, 0), (0, 0, 0, 0), (30, 10, 20, 0), (50, 10, 20, 1), (60, 10, 10, 1),
        (200, 20, 10, 1), (202, 90, 10, 1),
    )  # fmt: skip
    command = walk(tmp_path, [-1, 0, 4, 15, 40, 41, 55, 100, 201, 300], waypoints)
    assert hall.beacon(*command, "--dry-run").stdout.startswith("Would add 4 readings")
    assert not sightings(hall)
    done = hall.beacon(*command)
    assert done.stdout == "Added 4 readings along 110 m; 6 passed over.\n"
    for words in ("1 reading before", "2 readings between waypoints on different floors", "gap"):
        assert words in done.stderr
    assert "too far apart" in done.stderr
    assert "1 reading after the last waypoint, the first at 2026-03-01T12:05:00Z" in done.stderr
    assert [(meters(it["longitude"], it["latitude"]), it["floor"]) for it in sightings(hall)] == [
        ((0, 0), "0"),
        ((4, 0), "0"),
        ((10, 5), "0"),
        ((10, 15), "1"),
    ]
    again = json.loads(hall.beacon(*command, "--max-gap", 140, "-f", "json").stdout)
    assert again == {"accepted": 1, "duplicates": 4, "refused": 0, "passed_over": 5}
    assert "5 readings of 1 device" in hall.beacon("survey", "hall").stdout


@pytest.mark.parametrize("flags", [["--delete"], ["--forget", "1:1"]])
def test_a_survey_is_forgotten(hall, tmp_path, flags):
    hall.beacon(*walk(tmp_path, range(10), table((0, 0, 0, 0), (10, 10, 0, 0))))
    assert hall.json("GET", "/v1/venues/hall/survey")["devices"] == 1
    hall.beacon("survey", "hall", *flags)
    assert hall.json("GET", "/v1/venues/hall/survey")["devices"] == 0


@pytest.mark.parametrize(
    "waypoints",
    [
        "Time;X (px);Y (px)\r\n13:00:00;100,0;400\r\n\r\n13:00:10;200;400\r\n",
        "\ufeffWalk one\ndate\ttime\ty\tx\n1 Mar 2026\t1:00:00 PM\t400\t100\n"
        "1 Mar 2026\t1:00:10 PM\t400\t200",
        "t,pixel_x,pixel_y,note\n2026-03-01T12:00:00Z,100,400,door\n1772366410000,200,400,\n",
    ],
)
def test_waypoints_are_read_as_people_write_them(hall, tmp_path, waypoints):
    command = walk(tmp_path, [3], waypoints)
    hall.beacon(*command, "--pixels", "--floor", 0, "--time-zone", "Europe/Berlin")
    assert [meters(it["longitude"], it["latitude"]) for it in sightings(hall)] == [(13, 10)]


@pytest.mark.parametrize(
    ("length", "lead", "cause"),
    [
        (600, 7200, "2:00 hours ahead of the waypoints, as if in another time zone"),
        (600, -19800, "5:30 hours behind"),
        # These overlap, so most readings would get a place, and a wrong one.
        (10800, 3600, "1:00 hours ahead"),
        (600, -200, "about 200 seconds behind"),
    ],
)
def test_clocks_that_differ_are_named_and_nothing_is_sent(hall, tmp_path, length, lead, cause):
    waypoints = table(*((t, t % 40, 5, 0) for t in range(0, length + 1, 20)))
    command = walk(tmp_path, range(lead, lead + length, 10), waypoints)
    message = refusal(hall, *command)
    assert cause in message
    assert f"--clock-offset {-lead}" in message
    assert not sightings(hall)
    assert hall.beacon(*command, "--clock-offset", -lead).stderr == ""
    second = sightings(hall)[1]
    assert meters(second["longitude"], second["latitude"]) == (10, 5)


def test_a_log_may_be_much_longer_or_shorter_than_the_walk(hall, tmp_path):
    waypoints = table(*((t, t % 40, 5, 0) for t in range(0, 2001, 20)))
    for seconds, count in ((range(-5000, 5000, 10), 201), (range(900, 1000, 10), 10)):
        done = hall.beacon(*walk(tmp_path, seconds, waypoints), "--dry-run")
        assert done.stdout.startswith(f"Would add {count} readings")


def test_bad_waypoints_stop_a_survey(hall, tmp_path):
    start = (0, 0, 0, 0)
    for waypoints, cause in [
        ("when,east,north\n1,2,3\n", "time,x,y"),
        (table(start), "two waypoints"),
        (table(start, (9, "abc", 0, 0)), 'line 3: x "abc"'),
        (table(start, (9, "1,5", 0, 0)), "line 3: the row has 5 cells"),
        (table(start, (9, 1, 0, "")), "line 3: the floor is missing"),
        (table(start, (9, 1, 0, "F1")), 'no floor "F1"'),
        (table(start, (0, 1, 0, 0)), "same time"),
        (table(start, (9, 100, 0, 0)), "add --pixels"),
        (table(start, (90, 9, 0, 0)), "--max-gap"),
    ]:
        assert cause in refusal(hall, *walk(tmp_path, range(1, 9), waypoints))
    command = walk(tmp_path, [], table(start, (9, 1, 0, 0)))
    (tmp_path / "log.csv").write_text(f"uuid,major,minor,rssi\n{UUID},1,1,-70\n")
    assert "no reading has a time" in refusal(hall, *command)
    assert not sightings(hall)


def test_the_guide_leads_from_a_plan_to_a_blue_dot(server, tmp_path):
    blocks = re.findall(r"```sh\n(.*?)```", (CHECKOUT / "docs/indoors.md").read_text(), re.S)
    environment = server.environment | {"BEACON_URL": server.url, "BEACON_KEY": ADMIN_KEY}
    environment["PATH"] = f"{BIN}:{environment['PATH']}"
    output = subprocess.check_output(
        ["bash", "-ec", "".join(blocks)], cwd=tmp_path, env=environment, text=True
    )
    fixes = re.findall(r"(\S+), (\S+) \(within .* m\), museum, floor 1, Planetarium\n", output)
    at_sea, aligned = [tuple(map(float, fix)) for fix in fixes]
    assert at_sea == pytest.approx((0.1, 0.1), abs=0.001)
    assert aligned == pytest.approx((48.1313 + 30 / 111_195, 11.549 + 86 / 74_214), abs=8e-5)
    assert re.search(r"Right floor +(9\d|100)%", output)

    def asked(age, mac):
        fleet = {"id1": "513da7ed-0000-4000-8000-000000000001", "id2": "2"}
        heard = [
            fleet | {"id3": "11", "signalStrength": -66, "age": age, "macAddress": mac},
            fleet | {"id3": "12", "signalStrength": -70},
        ]
        return server.json("POST", "/v1/geolocate", {"bluetoothBeacons": heard})

    mac = "c2:00:00:02:0b:01"
    assert asked(0, mac) != asked(20_000, mac) != asked(20_000, "c2:00:00:02:0b:02")
    for details in (f"20s,{mac}", f"{mac}, 20000ms"):
        typed = server.beacon("locate", f"2:11=-66,{details}", "2:12=-70", "-f", "json")
        assert json.loads(typed.stdout) == asked(20_000, mac)
    assert "4s" in refusal(server, "locate", "2:4=-66,4", status=2)


def test_the_demo_locates_its_visitor_and_can_be_run_again():
    # The server's own PostgreSQL may run as another user.
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        environment = os.environ | {"BEACON_BIN": str(BIN), "BEACON_PORT": str(free_port())}
        for _ in range(2):
            output = subprocess.check_output(
                [CHECKOUT / "scripts/demo.sh"], cwd=folder, env=environment, text=True
            )
            assert '"geometry":{"type":"Point"' in output
            assert "museum, floor 1, Planetarium" in output
            assert len(re.findall(r"museum .*room-\d+", output.split("beacon track")[1])) >= 3
            assert re.search(r"Bicycles .* museum +0 +Auditorium +moved", output)
