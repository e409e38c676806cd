"""An export that is edited in a spreadsheet and imported again."""

import csv
import io
import subprocess

import pytest
from servers import Beacond
from test_history import HERE, changes, hear, name, path, stored, value

TEXTS = ["007", "1.10", "true", "=1+1", "+49123", "12E3", "123456789012345678", "2024-03-01"]
TEXTS += [
    "1,200",
    " 5 ",
    "two\r\nlines",
    "Café 入口",
    "-",
    "50%",
    "$5",
    "14:30",
    "2:14",
    "3/4/2024",
]
TEXTS += ["(5)", "1/2", "1-2", "2024-03-01T10:00:00Z", "2024-03-01 10:00", "1.2.3", "Mar 3", "-0"]


def rows(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def sheet(table):
    text = io.StringIO()
    writer = csv.DictWriter(text, table[0])
    writer.writeheader()
    writer.writerows(table)
    return text.getvalue()


def load(server, table, *flags):
    return server.beacon("import", "-", *flags, input=sheet(table), check=False)


@pytest.fixture
def fleet(server):
    """Every kind of row that a spreadsheet is apt to rewrite."""
    server.json("PUT", "/v1/venues/hall", {"origin": HERE | {"rotation": 17}})
    for n, text in enumerate(TEXTS, 1):
        properties = {"room": text, "height": 2.5, "checked": True, "tags": ["a"], "major": "x"}
        record = {"name": text, "floor": "01", "venue": "hall", "x": n / 3, "y": 7}
        server.json("PUT", path(n), record | {"properties": properties})
    hear(server, 1, battery=80)
    hear(server, 50, name="Only heard")
    return server


def test_properties_as_columns_give_the_same_registry(fleet, postgres, tmp_path):
    fleet.beacon("export", "--property-columns", "-o", tmp_path / "a.csv")
    first = rows((tmp_path / "a.csv").read_text())[0]
    assert (first["property.room"], first["property.height"]) == ("007", "2.5")
    with Beacond(database=postgres.new_database()) as other:
        other.json("PUT", "/v1/venues/hall", {"origin": HERE | {"rotation": 17}})
        other.beacon("import", tmp_path / "a.csv")
        assert other.json("GET", "/v1/beacons")["rows"] == fleet.json("GET", "/v1/beacons")["rows"]

        # A copy that nobody edits goes on following its source.
        fleet.json("PATCH", path(1), {"name": "Renamed"})
        fleet.beacon("export", "--property-columns", "-o", tmp_path / "a.csv")
        other.beacon("import", tmp_path / "a.csv")
        assert value(other, 1)["name"] == "Renamed"


@pytest.mark.parametrize("form", ["csv", "xlsx", "ods"])
def test_a_save_by_libreoffice_changes_nothing_and_reverts_nobody(fleet, postgres, tmp_path, form):
    fleet.beacon("export", "--property-columns", "-o", tmp_path / "a.csv")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    target = "csv:Text - txt - csv (StarCalc):44,34,76" if form == "csv" else form
    command = ["soffice", profile, "--headless", "--infilter=CSV:44,34,76", "--convert-to", target]
    subprocess.run(
        [*command, "--outdir", "saved", "a.csv"], cwd=tmp_path, check=True, capture_output=True
    )
    saved = tmp_path / "saved" / f"a.{form}"
    if form == "csv":
        assert rows(saved.read_text())[0]["name"] == "7", "the save is meant to rewrite cells"
    before = stored(fleet, postgres)
    done = fleet.beacon("import", saved)
    rewritten = [change["fields"][0] for change in changes(fleet) if "batch" in change]
    assert not rewritten, str(rewritten)
    assert stored(fleet, postgres) == before
    assert done.stdout == f"Imported 0 beacons; {len(TEXTS) + 1} already there.\n"

    fleet.json("PATCH", path(2), {"properties": {"room": "Lab"}})
    before = stored(fleet, postgres)
    done = fleet.beacon("import", saved, check=False)
    assert (done.returncode, stored(fleet, postgres)) == (3, before)
    assert done.stderr.count("refused") == 1
    assert "line 3: refused: the beacon was edited after the export" in done.stderr


def test_only_edited_cells_are_taken_and_a_dry_run_shows_them(fleet, postgres):
    table = rows(fleet.beacon("export", "--property-columns").stdout)
    table[0] |= {"property.room": "Lab", "property.height": "3", "floor": "1"}
    table[1] |= {"name": "Mine"}
    table[-1] |= {"status": "planned"}
    table.append(table[3] | {"minor": "99"})
    colleague = fleet.json("POST", "/v1/keys", {"name": "Night shift", "role": "admin"})["key"]
    fleet.json("PATCH", path(2), {"floor": "5"}, key=colleague)
    fleet.json("DELETE", path(3), key=colleague)
    hear(fleet, 50, venue="hall", floor="2")
    before, history = stored(fleet, postgres), changes(fleet)

    dry = load(fleet, table, "--dry-run")
    assert (stored(fleet, postgres), changes(fleet)) == (before, history)
    listed = [line for line in dry.stdout.splitlines() if line.startswith("line ")]
    assert len(listed) == 3
    assert listed[0].startswith(f"line 2: edit {name(1)}: ")
    assert sorted(listed[0].split(": ")[2].split("; ")) == [
        "properties.height 2.5 -> 3",
        'properties.room "007" -> "Lab"',
    ]
    assert listed[1].endswith(f'register {name(50)}: status "planned"')

    done = load(fleet, table)
    assert dry.stdout.endswith(done.stdout.replace("Imported", "Would import"))
    assert (done.returncode, dry.returncode) == (3, 3)
    for refusal in [
        "line 3: refused: the beacon was edited",
        "line 4: refused: the beacon was del",
    ]:
        assert refusal in done.stderr
        assert refusal in dry.stderr
    assert 'by "Night shift"' in done.stderr
    assert (value(fleet, 2)["name"], value(fleet, 2)["floor"]) == ("1.10", "5")
    assert fleet.json("GET", f"/places/{name(1)}")["x"] == 1 / 3

    assert load(fleet, table[1:3], "--overwrite").returncode == 0
    assert (value(fleet, 2)["name"], value(fleet, 3)["name"]) == ("Mine", "true")


def test_a_file_can_be_corrected_again_but_a_twin_of_it_reverts_nothing(fleet):
    table = rows(fleet.beacon("export").stdout)[:1]
    for floor in ("2", "3"):
        assert load(fleet, [table[0] | {"floor": floor}]).returncode == 0
        assert value(fleet, 1)["floor"] == floor
    assert load(fleet, table).returncode == 3
    assert load(fleet, [table[0] | {"name": "Twin"}]).returncode == 3
    assert (value(fleet, 1)["name"], value(fleet, 1)["floor"]) == ("007", "3")


def test_a_dry_run_goes_on_without_its_server(server):
    text = f"id,name\n{name(1)},Door\n"
    done = server.beacon("import", "-", "--dry-run", "--key", "wrong", input=text)
    assert "not compared with the registry" in done.stderr
    assert done.stdout.endswith("Would import 1 beacon.\n")
