"""The table, and editing many beacons from it."""

import pytest
from fleet import MARKUP, at, build_hall, install_shop, path, record, register, value
from playwright.sync_api import expect
from visitor import PHONE


def sort_by(user, heading):
    user.page.locator("#headings").get_by_role("button", name=heading, exact=True).click()


@pytest.fixture
def admin(server, visit):
    register(
        server,
        record(1, name="A", floor="1", properties={"room": "10", "ward": "East", "power": 4}),
        record(2, name="B", floor="1", properties={"room": "9", "ward": "East"}),
        record(3, name="C", floor="2", properties={"ward": "West"}),
        record(4, name="D", floor="-1", properties={"room": "-2.5"}),
    )
    user = visit(server.url + "/map").sign_in()
    user.button("Table").click()
    expect(user.lines).to_have_text(["A", "B", "C", "D"])
    return user


def test_sorts_by_the_owners_columns_with_blanks_last(server, admin, visit):
    headings = ["Name", "Id", "Floor", "Status", "Problems", "room", "ward", "power"]
    expect(admin.page.locator("#headings button")).to_have_text(headings)
    for heading, order in ("room", "DBAC"), ("room", "ABDC"), ("Floor", "DABC"), ("ward", "ABCD"):
        sort_by(admin, heading)
        expect(admin.lines).to_have_text(list(order))
    server.json("PATCH", path(4), {"properties": {"ward": "Annex"}})
    expect(admin.lines).to_have_text(list("DABC"))

    reader = visit(admin.page.evaluate("location.href"))
    expect(reader.lines).to_have_text(list("DABC"))
    expect(reader.page.get_by_label("Select A", exact=True)).to_be_hidden()
    reader.lines.first.click()
    expect(reader.panel).to_contain_text("wardAnnex")
    reader.page.keyboard.press("Escape")
    expect(reader.lines.first).to_be_focused()


def test_sorts_and_selects_across_every_page(server, visit):
    register(server, *[record(n, name=f"B{n}", properties={"rank": -n}) for n in range(1100)])
    user = visit(server.url + "/map#view=table&list=all&sort=property.rank").sign_in()
    expect(user.lines.first).to_have_text("B1099")
    user.button("Next page").click()
    expect(user.lines.first).to_have_text("B999")
    user.page.get_by_label("Select all").click()
    user.tick("B999")
    user.button("Edit selected").click()
    user.dialog.get_by_label("Status").select_option("planned")
    user.button("Apply").click()
    expect(user.notice).to_contain_text("Changed 1,099 beacons.")
    assert server.json("GET", "/v1/count?status=active")["count"] == 1


def test_a_bulk_edit_writes_only_what_was_changed_and_is_undone_as_one(server, admin):
    before = server.json("GET", "/v1/beacons")["rows"]
    admin.tick("A")
    admin.tick("C", modifiers=["Shift"])
    admin.button("Edit selected").click()
    expect(admin.dialog.get_by_role("heading").first).to_have_text("Edit 3 beacons")
    expect(admin.button("Apply")).to_be_disabled()
    admin.dialog.get_by_label("Floor").fill("7")
    admin.button("Remove ward").click()
    admin.add_property("checked", "007")
    expect(admin.dialog.get_by_role("status")).to_have_text(
        "This sets floor to “7”, removes ward, and sets checked to “007”."
    )
    admin.button("Apply").click()
    expect(admin.notice).to_contain_text("Changed 3 beacons.")
    assert [(value(server, n)["floor"], value(server, n)["properties"]) for n in (1, 2, 3, 4)] == [
        ("7", {"room": "10", "power": 4, "checked": "007"}),
        ("7", {"room": "9", "checked": "007"}),
        ("7", {"checked": "007"}),
        ("-1", {"room": "-2.5"}),
    ]
    admin.notice.get_by_role("button", name="Undo").click()
    expect(admin.notice).to_have_text("Undid 3 changes.")
    assert server.json("GET", "/v1/beacons")["rows"] == before


def test_an_undo_from_the_list_of_changes_spares_a_later_edit(server, admin):
    admin.page.get_by_label("Select all").click()
    admin.page.get_by_label("Filter by floor").fill("1")
    expect(admin.page.locator("#selection-count")).to_have_text("2 selected")
    admin.button("Edit selected").click()
    admin.dialog.get_by_label("Value of ward").fill("North")
    admin.button("Apply").click()
    expect(admin.notice).to_contain_text("Changed 2 beacons.")
    server.json("PATCH", path(2), {"properties": {"ward": "Theirs"}})

    admin.button("Changes").click()
    admin.page.once("dialog", lambda question: question.accept())
    admin.dialog.get_by_role("listitem").filter(has_text="edit ward").get_by_role("button").click()
    expect(admin.dialog.get_by_role("status")).to_contain_text("Undid 1 change. Could not undo 1")
    assert [value(server, n)["properties"]["ward"] for n in (1, 2, 3)] == ["East", "Theirs", "West"]


def test_a_key_for_one_venue_edits_there_alone(server, visit):
    build_hall(server)
    server.json("PUT", "/v1/venues/depot", {"name": "Depot"})
    register(server, record(9, name="Gate", venue="depot", **at(20, 20)))
    key = server.json("POST", "/v1/keys", {"name": "fitter", "role": "submit", "edits": ["hall"]})
    user = visit(server.url + "/map").sign_in(key["key"])
    expect(user.notice).to_have_text("This key edits in Town Hall.")
    user.choose("Gate")
    expect(user.button("Edit")).to_be_hidden()
    user.choose("Door")
    expect(user.button("Sightings")).to_be_hidden()
    user.button("Edit").click()
    user.field("Name").first.fill("Porch")
    user.save()
    user.button("History").click()
    expect(user.page.locator("#edits li").first).to_contain_text("fitter")

    user.button("Table").click()
    expect(user.page.get_by_label("Select Gate")).to_be_disabled()
    user.page.get_by_label("Select all").click()
    user.button("Edit selected").click()
    expect(user.dialog.get_by_label("Venue").locator("option")).to_have_text(["Town Hall"])
    user.dialog.get_by_label("Status").select_option("planned")
    user.button("Apply").click()
    expect(user.notice).to_contain_text("Changed 3 beacons.")
    user.notice.get_by_role("button", name="Undo").click()
    expect(user.notice).to_have_text("Undid 3 changes.")

    prefix = path(0).removeprefix("/v1/beacons/")[:-1]
    user.drop("more.csv", f"id,name\n{prefix}5,Stairs\n{prefix}9,Mine\n")
    expect(user.dialog).to_contain_text("This would add 1 beacon. 1 row refused.")
    user.dialog.get_by_role("button", name="Import").click()
    expect(user.dialog).to_contain_text("Imported 1 beacon.")
    assert (value(server, 5)["venue"], value(server, 9)["name"]) == ("hall", "Gate")


def test_any_text_is_a_name_like_any_other(server, visit):
    own = {MARKUP: MARKUP, "__proto__": "a", "constructor": "b"}
    register(server, record(1, name=MARKUP, floor=MARKUP, properties=own), record(2, name="Bare"))
    user = visit(server.url + "/map#view=table&list=all").sign_in()
    expect(user.page.locator("#table").get_by_text(MARKUP)).to_have_count(4)
    expect(user.page.locator("#cells tr").last).to_have_text("Bare1:2ActiveNever heard")
    user.page.get_by_label("Select all").click()
    user.button("Edit selected").click()
    for name in MARKUP, "__proto__":
        user.dialog.get_by_label(f"Value of {name}").fill(MARKUP)
    expect(user.dialog.get_by_role("status")).to_contain_text(f"sets {MARKUP} to “{MARKUP}”")
    user.button("Apply").click()
    expect(user.notice).to_contain_text("Changed 2 beacons.")
    assert value(server, 2)["properties"] == {MARKUP: MARKUP, "__proto__": MARKUP}
    user.button("Changes").click()
    expect(user.dialog).to_contain_text(f"edit {MARKUP}")
    expect(user.page.locator("img[src=x]")).to_have_count(0)


def test_fits_a_phone(server, visit):
    install_shop(server)
    user = visit(server.url + "/map", viewport=PHONE, has_touch=True).sign_in()
    user.button("Table").tap()
    user.tick("Till")
    for name in "Table", "Import", "Sign out", "Edit selected":
        expect(user.button(name)).to_be_in_viewport(ratio=1)
    assert user.page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    user.lines.first.tap()
    expect(user.button("Replace device")).to_be_in_viewport(ratio=1)
