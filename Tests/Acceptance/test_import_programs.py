"""`beacon import` of what other people's programs really write."""

import csv
import datetime
import json
import random
import re
import shutil
import subprocess
import uuid
import zipfile

import openpyxl
import pytest
from servers import BIN
from TheengsDecoder import decodeBLE

UUID = "00112233-4455-6677-8899-aabbccddeeff"
NOON = datetime.datetime(2024, 3, 1, 12, 0, 5)
FLEET = [
    ["UUID", "Major", "Minor", "Name", "Latitude", "Longitude", "Floor", "Fitted", "Checked"],
    [UUID, 41264, 1, "Café  <&> 入口", 52.2296756, -0.07, -1, NOON.date(), True],
    [UUID, 7, 7, 'two\n"lines"', 1e-5, 21, "099", None, False],
    [UUID, 7, 65536, "refused"],
]
WALK = [["time", "uuid", "major", "minor", "rssi", "lat", "lon", "battery"]] + [
    [NOON + datetime.timedelta(seconds=7 * n), UUID, 1, n % 3, -60 - n, 47.05, 8.31, 3.05]
    for n in range(30)
]


def dry_run(file, *flags):
    command = [BIN / "beacon", "import", file, "--dry-run", "--format", "json", *flags]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def items(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "Hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def saved_by_libreoffice(files, form, folder):
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", form, "--outdir", folder, *files]
    subprocess.run(command, check=True, capture_output=True)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """Each table as CSV, and as openpyxl and LibreOffice save it."""
    folder = tmp_path_factory.mktemp("workbooks")
    (folder / "openpyxl").mkdir()
    for name, table in {"fleet": FLEET, "walk": WALK}.items():
        rows = [["Our beacons"], [], *table]
        workbook(folder / "openpyxl" / f"{name}.xlsx", Sheet=rows)
        with (folder / f"{name}.csv").open("w", newline="") as file:
            shown = [[str(c).upper() if isinstance(c, bool) else c for c in row] for row in rows]
            csv.writer(file).writerows(shown)
    sheets = {"Hidden": FLEET[:2], "Notes": [["Ask first"]], "East wing": FLEET[:3], "Walk": WALK}
    workbook(folder / "openpyxl/sheets.xlsx", **sheets)
    for form in ("xlsx", "ods"):
        saved_by_libreoffice(sorted(folder.glob("openpyxl/*")), form, folder)
    return folder


FORMS = ["openpyxl/{}.xlsx", "{}.xlsx", "{}.ods"]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("name", "count", "status"), [("fleet", 2, 3), ("walk", 30, 0)])
def test_a_workbook_gives_the_result_of_its_csv(saved, form, name, count, status):
    text, book = dry_run(saved / f"{name}.csv"), dry_run(saved / form.format(name))
    assert (len(items(text)), text.returncode) == (count, status)
    assert (book.stdout, book.returncode) == (text.stdout, status)
    assert ("line 6: refused: minor 65536" in book.stderr) == (name == "fleet")


@pytest.mark.parametrize("form", FORMS)
def test_several_sheets_are_named_and_chosen(saved, form):
    file = saved / form.format("sheets")
    first = dry_run(file)
    assert len(items(first)) == 2
    assert 'took the sheet "East wing" of "Hidden", "Notes", "East wing" and "Walk"' in first.stderr
    assert "--sheet" in first.stderr
    assert len(items(dry_run(file, "--sheet", "walk"))) == 30
    assert len(items(dry_run(file, "--sheet", "Hidden"))) == 1
    assert 'the sheets are "Hidden"' in dry_run(file, "--sheet", "West").stderr


def test_a_compressed_bomb_is_refused(saved, tmp_path):
    bomb = tmp_path / "bomb.ods"
    with zipfile.ZipFile(bomb, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("content.xml", b"<a>" + b"<b/>" * (20 << 20))
    done = dry_run(bomb)
    assert done.returncode == 1
    assert "far more than its size explains" in done.stderr

    cut = shutil.copy(saved / "fleet.xlsx", tmp_path)
    with open(cut, "r+b") as file:
        file.truncate(2000)
    assert "cut short" in dry_run(cut).stderr


def test_theengs_decoder_gives_the_identities_of_its_frames(tmp_path):
    rng = random.Random(1)
    edges = [0, 32767, 32768, 65535]
    frames = [
        (uuid.UUID(bytes=rng.randbytes(16)), *numbers, rng.randint(-100, 40))
        for numbers in [(a, b) for a in edges for b in edges]
        + [(rng.randrange(65536), rng.randrange(65536)) for _ in range(300)]
    ]
    lines = []
    for fleet, major, minor, power in frames:
        data = f"4c000215{fleet.hex}{major:04x}{minor:04x}{power % 256:02x}"
        heard = {"id": "C2:00:00:00:00:01", "rssi": -70, "manufacturerdata": data}
        decoded = json.loads(decodeBLE(json.dumps(heard)))
        # Gateways leave the raw frame out unless asked.
        del decoded["manufacturerdata"]
        lines.append(f"home/hall/BTtoMQTT/C20000000001 {json.dumps(decoded)}\n")
    (tmp_path / "log").write_text("".join(lines))
    done = dry_run(tmp_path / "log", "--lat", "50", "--lon", "10")
    assert [
        (i["uuid"], i["major"], i["minor"], i.get("tx_power"), i.get("voltage"))
        for i in items(done)
    ] == [
        (str(fleet), major, minor, p if p < 0 else None, pytest.approx(p / 10) if p > 0 else None)
        for fleet, major, minor, p in frames
    ]


@pytest.mark.parametrize(("x", "y"), [("X (m)", "Y (m)"), ("x's $HOME", 'y "2" *')])
def test_a_hint_can_be_pasted_into_a_shell(tmp_path, x, y):
    with (tmp_path / "a.csv").open("w") as file:
        csv.writer(file).writerows([["id", x, y], [f"{UUID}:1:2", 8.5, 47]])
    hint = re.search(r"use (--column .*)", dry_run(tmp_path / "a.csv").stderr)[1]
    command = ["bash", "-c", f'"$0" import a.csv --dry-run -f json {hint}', BIN / "beacon"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert items(done)[0].items() >= {"longitude": 8.5, "latitude": 47}.items()
