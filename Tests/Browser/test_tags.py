"""Gateways, and the tags that they follow."""

import pytest
from fleet import at, build_hall, days_ago, path, record, register, report
from playwright.sync_api import expect
from servers import eventually
from visitor import middle


@pytest.fixture
def hall(server):
    build_hall(server)
    for name, floor, east in ("West", "G", 8), ("East", "G", 42), ("Upper", "Attic", 20):
        where = {"venue": "hall", "floor": floor} | at(east, 22)
        server.json("PUT", f"/v1/gateways/{name.lower()}", {"name": name} | where)
    return server


def hear(server, gateway, seconds_ago):
    """The trolley, once a second for half a minute."""
    times = [days_ago((seconds_ago + second) / 86400) for second in range(30)]
    report(server, *[record(9, gateway=gateway, rssi=-55, observed_at=time) for time in times])


def test_shows_gateways_by_floor_and_whether_they_are_online(hall, visit):
    hear(hall, "west", 0)
    hear(hall, "<b>new</b>", 0)
    user = visit(hall.url + "/map#floor=G")
    user.button("Town Hall").click()
    expect(user.page.locator("#show-gateways")).to_have_text("4 gateways 2 offline 1 not placed")
    expect(user.page.locator("#map .gateway")).to_have_count(2)
    expect(user.pin("Gateway West, online")).to_be_visible()
    user.pin("Gateway East, offline").click()
    card = user.page.locator("#gateway")
    expect(card).to_contain_text("StatusOfflineLast seenNeverVenueTown HallFloorG")
    expect(user.button("Save")).to_be_hidden()
    card.get_by_label("Which gateway").select_option(label="<b>new</b> (not placed)")
    expect(card).to_contain_text("places nothing")
    card.get_by_label("Which gateway").select_option("upper")
    expect(user.plan).to_have_js_property("naturalWidth", 300)
    expect(user.page.locator("#map .gateway")).to_have_count(1)


def test_drags_a_gateway_and_drops_a_new_one(hall, visit):
    hear(hall, "new/1", 0)
    user = visit(hall.url + "/map#floor=G").sign_in()
    user.pin("Gateway West, offline").click()
    user.button("Town Hall").click()
    user.drag(middle(user.page.locator(".grip")), user.on_plan(0.25, 0.25))
    user.button("Save").click()
    expect(user.page.locator("#gateway")).to_be_hidden()

    user.page.locator("#show-gateways").click()
    user.page.get_by_label("Which gateway").select_option("new/1")
    user.button("Floor Vault").click()
    expect(user.plan).to_have_js_property("naturalWidth", 150)
    user.page.mouse.click(*user.on_plan(0.5, 0.75))
    user.page.get_by_label("Gateway's name").fill("Safe")
    user.button("Save").click()
    expect(user.pin("Gateway Safe, online")).to_be_visible()
    for name, floor, spot in ("west", "G", at(15, 30)), ("new%2F1", "Vault", at(30, 10)):
        gateway = hall.json("GET", f"/v1/gateways/{name}")
        assert (gateway["venue"], gateway["floor"]) == ("hall", floor)
        assert {axis: gateway[axis] for axis in spot} == pytest.approx(spot, abs=3e-6)

    user.pin("Gateway Safe, online").click()
    user.page.once("dialog", lambda question: question.accept())
    user.button("Delete").click()
    expect(user.page.locator("#map .gateway")).to_have_count(0)


def test_marks_a_tag_follows_it_and_lists_its_stays(hall, visit):
    register(hall, record(9, name="Trolley"))
    user = visit(hall.url + "/map#list=all").sign_in()
    user.choose("Trolley")
    expect(user.button("Track")).to_be_hidden()
    user.button("Edit").click()
    warning = user.editor.get_by_text("Anyone who can reach this server")
    expect(warning).to_be_hidden()
    user.field("Kind").select_option(label="A tag, which moves")
    expect(warning).to_be_visible()
    user.save()
    assert hall.json("GET", path(9))["value"]["mobile"] is True

    user.button("Town Hall").click()
    user.button("Track").click()
    expect(user.panel).to_contain_text("No stays in the last 24 hours")
    for gateway, ago, east, facts in [
        ("upper", 600, 20, "FloorAttic"),
        ("west", 300, 8, "FloorGZoneFoyer"),
        ("east", 0, 42, "FloorGZoneOffice"),
    ]:
        hear(hall, gateway, ago)
        expect(user.panel).to_contain_text(facts)
        expect(user.pin("Trolley").locator(".mobile")).to_be_visible()
        spot = pytest.approx(user.on_plan(east / 60, 18 / 40), abs=8)
        eventually(lambda spot=spot: middle(user.pin("Trolley")) == spot, 10)
    stays = user.page.locator("#stays bdi")
    expect(stays).to_have_text(["Office", "Foyer", "By Upper"])
    expect(user.page.locator("#map .stay")).to_have_count(2)
    stays.last.click()
    expect(user.plan).to_have_js_property("naturalWidth", 300)
    expect(user.page.locator("#map .stay.picked")).to_be_visible()

    user.page.get_by_label("Day", exact=True).fill("2020-02-02")
    expect(user.panel).to_contain_text("No stays that day")
    expect(user.page.locator("#map .stay")).to_have_count(0)


def test_points_out_a_beacon_that_wanders(hall, visit):
    for hours, gateway in enumerate(["west", "east"] * 3):
        hear(hall, gateway, (6 - hours) * 3600)
    user = visit(hall.url + "/map#flag=wandering&list=all")
    expect(user.page.locator("#list .tag")).to_contain_text(["Wandering"])
    user.names.click()
    expect(user.panel).to_contain_text("make it a tag")
