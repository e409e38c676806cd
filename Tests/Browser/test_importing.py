"""Dropping a file on the page."""

import gzip
import io

import openpyxl
import pytest
from fleet import MARKUP, UUID, build_hall, identity, install_shop, path, value
from playwright.sync_api import expect
from servers import ADMIN_KEY, Beacond

HEADER = ["Proximity UUID", "Major", "Minor", "Label", "Level", "ASSET"]
ROWS = [
    [UUID, 1, 1, "Front door", "0", "A-18"],
    [UUID, 1, 3, "Store", "1", None],
    [UUID, 1, 8, MARKUP, "2", MARKUP],
    [UUID, 1, 70000, "Too large", "2", None],
    [UUID, 1, 8, "Again", "2", None],
]


def workbook():
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in HEADER, *ROWS:
        book.active.append(row)
    book.save(content)
    return content.getvalue()


def listed(server):
    return server.json("GET", "/v1/beacons")["rows"]


def records(server):
    return [(r["id"], r["value"]["name"], r["value"].get("properties")) for r in listed(server)]


@pytest.fixture
def admin(server, visit):
    install_shop(server)
    return visit(server.url + "/map").sign_in()


def run(user):
    user.dialog.get_by_role("button", name="Import", exact=True).click()


def test_previews_imports_and_undoes_a_workbook_as_the_command_reads_it(
    server, admin, postgres, tmp_path
):
    with Beacond(database=postgres.new_database()) as twin:
        install_shop(twin)
        (tmp_path / "fleet.xlsx").write_bytes(workbook())
        said = twin.beacon("import", tmp_path / "fleet.xlsx", check=False).stderr
        expected = records(twin)

    before = listed(server)
    admin.drop(MARKUP + ".xlsx", workbook())
    summary = admin.dialog.get_by_role("status")
    expect(summary).to_have_text(
        "This would add 1 beacon and change 1 beacon. 1 row already there and 1 row refused."
    )
    [refusal] = [line.split("refused: ")[1] for line in said.splitlines() if "refused: " in line]
    for text in f"Line 5 {refusal}", "NameDoor → Front door", "assetA-17 → A-18", "repeats line 4":
        expect(admin.dialog).to_contain_text(text)
    expect(admin.dialog.get_by_role("heading")).to_have_text(f"Import {MARKUP}.xlsx")
    expect(admin.page.locator("img[src=x]")).to_have_count(0)
    assert listed(server) == before

    run(admin)
    expect(summary).to_contain_text("Imported 2 beacons.")
    assert records(server) == expected
    admin.button("Undo this import").click()
    expect(summary).to_have_text("Undid 2 changes.")
    assert listed(server) == before


def test_a_file_that_is_ambiguous_is_settled_on_the_page(server, admin):
    build_hall(server)
    admin.page.reload()
    with admin.page.expect_file_chooser() as chooser:
        admin.button("Import").click()
    content = f"uuid;major;minor;Spot\n{UUID};1;01A4;Café\n".encode("cp1252")
    chooser.value.set_files({"name": "a.csv", "mimeType": "text/csv", "buffer": content})
    expect(admin.dialog.get_by_role("alert")).to_contain_text("use --hex")
    expect(admin.dialog.get_by_role("button", name="Import", exact=True)).to_be_disabled()
    admin.dialog.get_by_label("--hex").check()
    expect(admin.dialog).to_contain_text("SpotCafé")
    admin.dialog.get_by_label("--venue").select_option("hall")
    expect(admin.dialog).to_contain_text("Venuehall")
    admin.dialog.get_by_text("Columns", exact=True).click()
    admin.dialog.get_by_label("Read Spot as").select_option("name")
    expect(admin.dialog).to_contain_text("NameCafé")
    run(admin)
    expect(admin.dialog).to_contain_text("Imported 1 beacon.")
    assert (value(server, 0x1A4)["name"], value(server, 0x1A4)["venue"]) == ("Café", "hall")


def test_an_old_export_does_not_revert_a_colleagues_edit(server, admin):
    export = server.call("GET", "/map/download").body.decode()
    server.json("PATCH", path(1), {"name": "Theirs"})
    admin.drop("beacons.csv", export.replace("Store", "Cellar"))
    expect(admin.dialog.get_by_role("status")).to_contain_text("change 1 beacon")
    run(admin)
    expect(admin.dialog.get_by_role("status")).to_contain_text("Imported 1 beacon.")
    assert (value(server, 1)["name"], value(server, 3)["name"]) == ("Theirs", "Cellar")


def test_a_drop_asks_for_a_key_and_sightings_say_that_they_stay(server, visit):
    user = visit(server.url + "/map")
    expect(user.connection).to_have_text("Live")
    rows = [f"{identity(1)},45.25,21.01,-60,2024-03-0{day}T10:00:00Z" for day in (1, 2)]
    user.drop("walk.csv.gz", gzip.compress("\n".join(["id,lat,lon,rssi,time", *rows]).encode()))
    user.enter_key(ADMIN_KEY)
    expect(user.dialog).to_contain_text("store up to 2 sightings, which cannot be undone")
    run(user)
    expect(user.dialog).to_contain_text("Imported 2 sightings.")
    expect(user.button("Undo this import")).to_be_hidden()
    assert value(server, 1)["sightings"] == 2


def test_numbers_in_properties_arrive_whole(server, admin):
    own = '{"serial":12345678901234567890,"2":"b","1":"a"}'
    admin.drop("a.json", f'[{{"id":"{identity(8)}","properties":{own}}}]')
    run(admin)
    expect(admin.dialog).to_contain_text("Imported 1 beacon.")
    assert own.encode() in server.call("GET", path(8)).body


def test_what_cannot_be_read_says_why_and_changes_nothing(server, admin):
    admin.allowed_errors = ["413"]
    before = listed(server)
    for content, cause in [
        (b"", "the file is empty"),
        (workbook()[:-200], "cut short or damaged"),
        (gzip.compress(b"id\n" + f"{identity(1)}\n".encode() * 50_001), "more than 50000 rows"),
    ]:
        admin.drop("fleet", content)
        expect(admin.dialog.get_by_role("alert")).to_contain_text(cause)
        expect(admin.dialog.get_by_role("button", name="Import", exact=True)).to_be_disabled()
    assert listed(server) == before
    assert server.call("POST", "/map/read", b" " * ((16 << 20) + 1)).status == 413
    # To the command this would be a database to fetch.
    reply = server.json("POST", "/map/read", f"{server.url}/places".encode())
    assert reply["stopped"] and not reply["beacons"]
