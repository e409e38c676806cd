"""Checks whose programs and data are not in this repository. SHARED names their folder."""

import csv
import json
import math
import os
import random
import re
import statistics
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest
from servers import ADMIN_KEY, CHECKOUT, Beacond

SHARED = Path(os.environ["SHARED"])
SITES = ["uji-library", "tetam-tracks"]
POINTS = "/places/_design/main/_spatial/points"


def check(program, *arguments, environment=None):
    command = [sys.executable, SHARED / "checks" / program, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False, env=environment)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def rows_after_import(postgres, *files):
    with Beacond(database=postgres.new_database()) as server:
        for file in files:
            # Status 3 is for fixes at 0,0, which are refused.
            assert server.beacon("import", file, check=False).returncode in (0, 3)
        return server.call("GET", POINTS)


def score(postgres, site, folder):
    """The median error in metres, and as a share of Ichnaea's."""
    response = folder / "response.json"
    response.write_bytes(rows_after_import(postgres, site / "sightings.csv").body)
    table = check("score_positions.py", site, response)
    print(table)
    return [
        float(re.search(rf"{row}\s+(\S+)", table)[1]) for row in (r"response \(m\)", "to ichnaea")
    ]


@pytest.mark.parametrize("name", SITES)
def test_position_error(postgres, tmp_path, name):
    site = SHARED / "data/sites" / name
    for variant in ("gps", "outliers"):
        check("perturb_site.py", site, variant, tmp_path / variant)
    _, surveyed_ratio = score(postgres, site, tmp_path)
    gps_metres, gps_ratio = score(postgres, tmp_path / "gps", tmp_path)
    wild_metres, _ = score(postgres, tmp_path / "outliers", tmp_path)
    assert surveyed_ratio <= 0.70
    assert gps_ratio <= 0.90
    assert wild_metres - gps_metres < 1


def test_repeating_or_shuffling_a_file_changes_nothing(postgres, tmp_path):
    file = SHARED / "data/sites/tetam-tracks/sightings.csv"
    header, *lines = file.read_text().splitlines(keepends=True)
    random.Random(1).shuffle(lines)
    (tmp_path / "shuffled.csv").write_text(header + "".join(lines))
    once = rows_after_import(postgres, file).json
    assert len(once["rows"]) == 12
    assert rows_after_import(postgres, file, file).json == once
    assert rows_after_import(postgres, tmp_path / "shuffled.csv").json["rows"] == once["rows"]


def metres(first, second):
    east = (first[0] - second[0]) * math.cos(math.radians(first[1]))
    return math.hypot(east, first[1] - second[1]) * 6_371_008.8 * math.pi / 180


def ichnaea_fix(heard, positions):
    """Its least squares amounts to a mean of the ten strongest, weighted by 1/rssi^4."""
    strongest = sorted(heard, key=lambda row: -int(row["rssi"]))[:10]
    weights = [int(row["rssi"]) ** -4 for row in strongest]
    points = [positions[int(row["minor"])] for row in strongest]
    return [statistics.fmean([point[axis] for point in points], weights) for axis in (0, 1)]


def test_locating_a_phone(server, tmp_path):
    scans = defaultdict(list)
    with (SHARED / "data/sites/uji-library/sightings.csv").open() as file:
        for row in csv.DictReader(file):
            scans[row["observed_at"]].append(row)
    held_out = [scans.pop(time) for time in list(scans)[::5]]
    with (tmp_path / "known.csv").open("w") as file:
        writer = csv.DictWriter(file, list(held_out[0][0]))
        writer.writeheader()
        writer.writerows(row for scan in scans.values() for row in scan)
    server.beacon("import", tmp_path / "known.csv")
    rows = server.json("GET", POINTS)["rows"]
    positions = {row["value"]["minor"]: row["geometry"]["coordinates"] for row in rows}

    ours, theirs = [], []
    for scan in (scan for scan in held_out if len(scan) >= 2):
        truth = float(scan[0]["longitude"]), float(scan[0]["latitude"])
        heard = [
            {
                "id1": r["uuid"],
                "id2": r["major"],
                "id3": r["minor"],
                "signalStrength": int(r["rssi"]),
            }
            for r in scan
        ]
        fix = server.json("POST", "/v1/geolocate", {"bluetoothBeacons": heard})["location"]
        ours.append(metres((fix["lng"], fix["lat"]), truth))
        theirs.append(metres(ichnaea_fix(scan, positions), truth))
    print(f"{len(ours)} scans: {statistics.median(ours):.2f} m, {statistics.median(theirs):.2f} m")
    assert statistics.median(ours) <= 0.8 * statistics.median(theirs)


def test_following_a_tag(server):
    environment = {"BEACON_URL": server.url, "BEACON_KEY": ADMIN_KEY}
    site = SHARED / "data/sites/tetam-tracks"
    print(check("score_tags.py", site, "--max-ratio", 0.8, environment=environment))


def test_a_real_fleet_file(server):
    done = server.beacon("import", SHARED / "data/cmu/cmu-ibeacons.csv", check=False)
    rows = server.json("GET", "/v1/beacons?limit=1000")["rows"]
    assert len(rows) == 884
    assert all(row["geometry"] is None and row["value"]["floor"] for row in rows)
    for repeated in ("65535:1117", "65535:1477", "65535:21", "12345:11"):
        assert re.search(rf"line \d+.*:{repeated}\b", done.stderr), done.stderr


def test_a_real_fleet_in_metres(server):
    origin = {"latitude": 40.443259, "longitude": -79.945874, "rotation": 15.1}
    server.json("PUT", "/v1/venues/wean", {"origin": origin})
    server.beacon("import", SHARED / "data/cmu/cmu-ibeacons.csv", "--venue", "wean")
    rows = server.json("GET", "/v1/beacons?limit=1000")["rows"]
    placed = {row["id"]: row["geometry"]["coordinates"] for row in rows}
    with (SHARED / "data/venues/wean/truth.csv").open() as file:
        # Four identities come twice, and the first row counts.
        truth = {
            f"{r['uuid']}:{r['major']}:{r['minor']}": (float(r["longitude"]), float(r["latitude"]))
            for r in reversed(list(csv.DictReader(file)))
        }
    errors = [metres(placed[beacon], position) for beacon, position in truth.items()]
    print(f"{len(errors)} beacons, the worst {max(errors):.2f} m off")
    assert len(placed) == len(errors) == 884
    assert max(errors) < 1


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_standing_in_for_geocouch(server, seed):
    url = server.url.replace("//", f"//admin:{ADMIN_KEY}@")
    assert "94 passed, 0 failed" in check("geocouch_check.py", url, "--seed", seed)


@pytest.mark.parametrize(
    "options",
    [
        "--phone iphone --max-median 5.5 --min-floor 0.95 --min-inside 0.9",
        "--phone android --max-median 5.5 --min-floor 0.95 --min-inside 0.9",
        "--phone iphone --history 2 --max-median 7.8",
        "--phone android --history 2 --max-median 7.8",
    ],
)
def test_walking_a_real_mall(server, monkeypatch, options):
    monkeypatch.setenv("BEACON_URL", server.url)
    monkeypatch.setenv("BEACON_KEY", ADMIN_KEY)
    line = check("score_walks.py", SHARED / "data/venues/mall", *options.split())
    print(line)
    assert "--history" in options or int(re.search(r"of radius (\d+)", line)[1]) < 19


@pytest.mark.parametrize("phone", ["android", "iphone"])
def test_offline_answers_are_the_servers_on_every_scan(server, monkeypatch, tmp_path, phone):
    monkeypatch.setenv("BEACON_URL", server.url)
    monkeypatch.setenv("BEACON_KEY", ADMIN_KEY)
    monkeypatch.syspath_prepend(SHARED / "checks")
    import score_walks

    site, devices = SHARED / "data/venues/mall", {}
    score_walks.survey(site, score_walks.read(site / "sightings.csv.gz", phone, devices))
    word = "{id1}:{id2}:{id3}/{signalStrength}/{age}/{macAddress}"
    lines = [
        f"{scan[-1]['time'] // 2 * 2 + 2} "
        + " ".join(word.format_map({"macAddress": ""} | entry) for entry in heard)
        for scan, heard in score_walks.scans(
            score_walks.read(site / "walks.csv.gz", phone, devices), 30
        )
    ]
    command = ["swift", "run", "-c", "release", "--package-path", CHECKOUT / "Benchmarks/Offline"]
    command += ["--scratch-path", CHECKOUT / ".build/bench-offline/checkout", "OfflineBenchmark"]
    command += ["walk", server.url, tmp_path / "copy", "mall"]
    figures = json.loads(subprocess.check_output(command, input="\n".join(lines), text=True))
    print(len(lines), "scans:", figures)
    assert figures["differing"] == 0 and figures["answered"] > 0.95 * len(lines)
