"""A beacon's properties, its history, and its replacement."""

import pytest
from fleet import MARKUP, at, identity, install_shop, path, record, report, value
from playwright.sync_api import expect


@pytest.fixture
def door(server, visit):
    install_shop(server)
    user = visit(server.url + "/map").sign_in()
    user.choose("Door")
    return user


def test_edits_properties_and_leaves_the_rest_exactly(server, door):
    untouched = {"serial": 12345678901234567890, "notes": "two\nlines", "tags": ["a"]}
    server.json("PATCH", path(1), {"properties": untouched | {"power": 4, "slot": 1, "old": "x"}})
    door.button("Edit").click()
    door.field("Value of power").fill("-8")
    door.field("Value of slot").fill("007")
    door.editor.get_by_label("Property", exact=True).first.fill("inventory")
    door.button("Remove old").click()
    door.add_property("", "12")
    name = door.editor.get_by_label("Property", exact=True).last
    for text, problem in ("", "needs a property's name"), ("power", "Two properties are named"):
        name.fill(text)
        door.button("Save").click()
        expect(door.editor.get_by_role("alert")).to_contain_text(problem)
    name.fill(" room ")
    door.save()
    for fact in "room12", "serial12345678901234567890":
        expect(door.panel).to_contain_text(fact)
    changed = {"inventory": "A-17", "power": -8, "slot": "007", "room": "12"}
    assert value(server, 1)["properties"] == untouched | changed


def test_a_conflict_keeps_both_peoples_properties(server, door):
    door.allowed_errors = ["412"]
    door.button("Edit").click()
    door.field("Value of asset").fill("Mine")
    server.json("PATCH", path(1), {"properties": {"room": "4"}})
    door.button("Save").click()
    expect(door.editor.get_by_role("alert")).to_contain_text("the property room is now “4”")
    door.save()
    assert value(server, 1)["properties"] == {"asset": "Mine", "room": "4"}


def test_history_says_who_changed_what_and_undoes_it(server, door):
    door.allowed_errors = ["409"]
    key = server.json("POST", "/v1/keys", {"name": MARKUP, "role": "admin"})["key"]
    door.button("History").click()
    edits = door.page.locator("#edits li")
    expect(edits).to_have_count(1)
    server.json("PATCH", path(1), {"floor": "1"})
    server.json("PATCH", path(1), {"floor": "2", "properties": {"asset": MARKUP}}, key=key)
    expect(edits).to_have_count(3)
    for text in f"{MARKUP} · just now", "Floor1 → 2", f"assetA-17 → {MARKUP}":
        expect(edits.first).to_contain_text(text)
    expect(door.page.locator("img[src=x]")).to_have_count(0)

    edits.nth(1).get_by_role("button", name="Undo").click()
    expect(door.notice).to_contain_text("floor")
    assert value(server, 1)["floor"] == "2"
    edits.first.get_by_role("button", name="Undo").click()
    expect(edits.first).to_contain_text("Undid an edit")
    assert (value(server, 1)["floor"], value(server, 1)["properties"]) == ("1", {"asset": "A-17"})


def test_replaces_a_device_with_one_just_heard_and_undoes_that(server, door):
    report(server, record(77, **at(1)))
    door.button("Replace device").click()
    door.button("Replace").click()
    expect(door.dialog.get_by_role("alert")).to_contain_text("minor must be a whole number")
    door.dialog.get_by_label("Heard lately").select_option(identity(77))
    door.button("Replace").click()
    expect(door.panel).to_contain_text("Minor77")
    new = value(server, 77)
    assert (new["name"], new["source"], new["properties"]) == (
        "Door",
        "surveyed",
        {"asset": "A-17"},
    )
    assert value(server, 1)["status"] == "retired"

    door.notice.get_by_role("button", name="Undo").click()
    expect(door.notice).to_have_text("Undid 2 changes.")
    assert value(server, 1)["status"] == "active"
    assert value(server, 77)["name"] != "Door"
