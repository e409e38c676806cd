"""What anyone can do on the map."""

import csv
import json
import math
import os
import re
import subprocess

import pytest
from fleet import (
    UUID,
    at,
    build_hall,
    identity,
    install_shop,
    path,
    png,
    put_photo,
    record,
    register,
    report,
)
from playwright.sync_api import expect
from servers import ADMIN_KEY, BIN, eventually
from visitor import PHONE

SHOP = ["Door", "Till", "Store", "Lift"]


@pytest.fixture
def shop(server):
    install_shop(server)
    return server


def test_opens_fitted_and_describes_a_beacon(shop, visit):
    user = visit(shop.url)
    expect(user.names).to_have_text(SHOP)
    expect(user.pins).to_have_count(4)
    expect(user.page.locator(".leaflet-control-scale")).to_have_text(re.compile(r"^\d+ m$"))
    corners = "glyph => getComputedStyle(glyph, '::before').borderRadius"
    surveyed, estimated = (user.pin(name).locator(".glyph") for name in ("Door", "Till"))
    assert surveyed.evaluate(corners) != estimated.evaluate(corners)

    # Door and Till are 40 m apart, which gives the scale.
    pixels = user.pin("Till").bounding_box()["x"] - user.pin("Door").bounding_box()["x"]
    user.pin("Till").click()
    for fact in ["20% or less", "12%", "Estimated, within", "just now", UUID, "Active"]:
        expect(user.panel).to_contain_text(fact)
    accuracy = shop.json("GET", path(2))["value"]["accuracy"]
    width = user.page.locator(".accuracy").evaluate("circle => circle.getBBox().width")
    assert width == pytest.approx(2 * accuracy * pixels / 40, rel=0.05)
    expect(user.button("Edit")).to_be_hidden()

    user.choose("Door")
    for fact in ["Surveyed", "45.250000, 21.010000", "Floor0", "assetA-17"]:
        expect(user.panel).to_contain_text(fact)
    assert all(request.url.startswith(shop.url) for request in user.requests)


def test_shows_a_voltage_and_gives_it_as_the_reason_for_a_visit(server, visit):
    report(
        server,
        record(1, name="Fresh", voltage=3.05, battery=90, **at()),
        record(2, name="Spent", voltage=2.41, **at(20)),
        record(3, name="Empty", voltage=2.9, battery=4, **at(40)),
    )
    user = visit(server.url + "/map")
    user.choose("Fresh")
    expect(user.panel).to_contain_text("Battery90%3.05 V")
    expect(user.panel.locator(".concern")).to_have_count(0)
    user.button("Needs a visit 2").click()
    for name, level in ("Spent", "2.41 V"), ("Empty", "4% and 2.90 V"):
        user.choose(name)
        reason = f"Low batteryIts battery was last reported at {level}."
        expect(user.panel.locator(".concern")).to_have_text(reason)


def test_a_replaced_photo_shows_on_an_open_card(shop, visit):
    put_photo(shop, 1, png(40, 30))
    user = visit(shop.url + "/map")
    user.choose("Door")
    photo = user.page.get_by_alt_text("Installation photo")
    expect(photo).to_have_js_property("naturalWidth", 40)
    address = photo.get_attribute("src")
    with user.page.expect_response(re.compile("/photo$")) as check:
        report(shop, record(2, **at(41)))
    assert (check.value.status, photo.get_attribute("src")) == (304, address)

    put_photo(shop, 1, png(60, 30))
    # Sooner than the page would look again of its own accord.
    expect(photo).to_have_js_property("naturalWidth", 60, timeout=15_000)


def test_zooms_from_a_cluster_to_a_beacon(server, visit):
    grid = [record(n, name=f"B{n}", **at(n % 20 * 8, n // 20 * 8)) for n in range(400)]
    register(server, *grid, record(999, name="Far", latitude=-30, longitude=-60))
    user = visit(server.url + "/map", reduced_motion="no-preference")
    expect(user.clusters).to_have_text(["400"])
    expect(user.page.locator("#count-view")).to_have_text("401")
    user.button("Next page").click()
    expect(user.names.first).to_have_text("B100")

    user.clusters.click()
    expect(user.pin("Far")).to_have_count(0)
    user.clusters.nth(10).click()
    expect(user.clusters).to_have_count(0)
    _, latitude, longitude = map(float, user.state["at"].split("/"))
    middle = min(
        grid, key=lambda b: math.hypot(b["latitude"] - latitude, b["longitude"] - longitude)
    )
    user.pin(middle["name"]).click()
    expect(user.panel.get_by_role("heading")).to_have_text(middle["name"])

    user.button("All 401").click()
    user.choose("B0")
    expect(user.pin("B0")).to_be_in_viewport()


def test_a_cluster_of_any_size_shows_that_it_holds_trouble(server, visit):
    def crowd(first, east):
        return [record(first + n, status="planned", **at(east + n)) for n in range(700)]

    register(server, *crowd(0, 0), *crowd(1000, 900_000))
    user = visit(server.url + "/map#at=5/45.25/27")
    expect(user.clusters).to_have_text(["700", "700"])
    expect(user.page.locator(".cluster.mixed")).to_have_count(0)
    report(server, record(1000, battery=3, **at(900_000)))
    troubled = user.page.locator(".cluster.mixed")
    expect(troubled).to_have_attribute("title", "Needing a visit: 1 of 700")
    sound = user.page.locator(".cluster:not(.mixed)")
    assert troubled.bounding_box()["x"] > sound.bounding_box()["x"]


def test_the_floor_filter_offers_every_floor(server, visit):
    """Also those that no listed beacon is on, and those that have no beacon yet."""
    build_hall(server)
    register(server, *[record(10 + n, floor="10") for n in range(150)])
    register(server, record(900, floor="2"), record(901, floor="-3"))
    user = visit(server.url + "/map")
    floors = user.page.locator("#floors option")
    expect(floors).to_have_text(["-3", "Vault", "G", "Attic", "2", "10"])
    user.page.get_by_label("Filter by venue").select_option("hall")
    expect(floors).to_have_text(["Vault", "G", "Attic"])


def test_reaches_each_beacon_on_one_spot(server, visit):
    stack = [record(n, name=f"Stairs {n}", floor=str(n), **at()) for n in range(3)]
    register(server, *stack, record(9, name="Yard", **at(30)))
    user = visit(server.url + "/map")
    expect(user.names).to_have_count(4)
    user.pin("3 beacons").click()
    expect(user.names).to_have_text(["Stairs 0", "Stairs 1", "Stairs 2"])
    user.choose("Stairs 1")
    user.button("Show all in view").click()
    expect(user.page.locator("#spot")).to_be_hidden()
    user.button("Fit to the beacons").click()
    expect(user.names).to_have_count(4)


def test_views_across_180_degrees(server, visit):
    register(
        server,
        record(1, name="West", latitude=-16.8, longitude=179.999),
        record(2, name="East", latitude=-16.8, longitude=-179.999),
    )
    user = visit(server.url + "/map")
    for _ in "fitted", "from the link":
        expect(user.names).to_have_text(["West", "East"])
        assert int(user.state["at"].split("/")[0]) >= 17
        for name in "West", "East":
            expect(user.pin(name)).to_be_in_viewport()
        assert user.pin("West").bounding_box()["x"] < user.pin("East").bounding_box()["x"]
        user.page.reload()


def test_searches_and_filters(shop, visit):
    register(
        shop,
        record(5, name="Old", status="retired", **at(20, 15)),
        record(6, name="Boxed", status="planned"),
    )
    user = visit(shop.url + "/map")
    expect(user.names).to_have_text(SHOP)
    for label, value, names in [
        ("Search", " dOo ", ["Door"]),
        ("Search", f"{UUID}:1:3", ["Store"]),
        ("Search", UUID.replace("-", "") + " 1 4", ["Lift"]),
        ("Search", "1:2", ["Till"]),
        ("Search", "a-17", ["Door"]),
        ("Search", "Asset = A-17", ["Door"]),
        ("Search", "asset=", ["Till", "Store", "Lift"]),
        ("Filter by floor", "1", ["Store", "Lift"]),
        ("Filter by status", "retired", ["Old"]),
        ("Filter by flag", "low_battery", ["Till"]),
    ]:
        control = user.page.get_by_label(label, exact=True)
        enter = control.select_option if label.endswith(("status", "flag")) else control.fill
        enter(value)
        expect(user.names).to_have_text(names)
        expect(user.pins).to_have_count(len(names))
        enter("")
        expect(user.names).to_have_text(SHOP)

    user.page.get_by_label("Search").fill("boxed")
    user.button("Show 1 beacon elsewhere").click()
    expect(user.page.locator("#list")).to_contain_text("No position")
    user.page.get_by_label("Search").fill("nothing")
    user.button("Clear filters").click()
    expect(user.names).to_have_text([*SHOP, "Boxed"])


def test_lists_and_downloads_what_needs_a_visit(shop, visit):
    shop.json("PATCH", path(3), {"name": "=1+1"})
    user = visit(shop.url + "/map")
    user.button("Needs a visit 2").click()
    expect(user.page.locator("#list .tag")).to_have_text(["Low battery", "Silent"])
    expect(user.pins).to_have_count(2)

    def download(label):
        with user.page.expect_download() as saved:
            user.button(label).click()
        assert saved.value.suggested_filename == f"beacons.{label.lower()}"
        return saved.value.path().read_text()

    assert [row["name"] for row in csv.DictReader(download("CSV").splitlines())] == [
        "Till",
        "'=1+1",
    ]
    user.page.get_by_label("silent for").select_option("30")
    expect(user.names).to_have_text(["Till"])
    assert [each["id"] for each in json.loads(download("GeoJSON"))["features"]] == [identity(2)]


def test_a_link_shows_the_same(shop, visit):
    user = visit(shop.url + "/map")
    user.page.get_by_label("Filter by floor").fill("1")
    expect(user.names).to_have_count(2)
    user.button("Zoom out").click()
    user.choose("Lift")

    other = visit(user.page.evaluate("location.href"))
    expect(other.panel.get_by_role("heading")).to_have_text("Lift")
    expect(other.names).to_have_text(["Store", "Lift"])
    expect(other.page.get_by_label("Filter by floor")).to_have_value("1")
    assert other.pin("Lift").bounding_box() == pytest.approx(user.pin("Lift").bounding_box(), abs=2)

    user.page.go_back()
    expect(user.panel).to_be_hidden()


@pytest.mark.parametrize(
    "fragment",
    ["at=19/45.&status=lost&days=x&beacon=..%2Fkeys&list=%", "spot=1,50,999,40&list=all"],
)
def test_a_damaged_link_still_opens(shop, visit, fragment):
    user = visit(f"{shop.url}/map/#{fragment}")
    expect(user.names).to_have_text(SHOP)
    expect(user.connection).to_have_text("Live")


def test_guides_to_a_first_sighting_and_follows_changes(server, visit):
    user = visit(server.url + "/map", allowing=["404"])
    expect(user.page.locator("#welcome")).to_be_visible()
    commands = user.page.locator("#welcome pre").all_inner_texts()
    shell = server.environment | {"BEACON_KEY": ADMIN_KEY, "PATH": f"{BIN}:{os.defpath}"}
    for command in commands:
        output = subprocess.check_output(command, shell=True, env=shell)
    assert json.loads(output)["rejected"] == []
    expect(user.pin("estimote")).to_be_in_viewport()
    expect(user.page.locator("#welcome")).to_be_hidden()

    report(server, record(1, name="New", **at(20)))
    user.choose("New")
    server.json("PATCH", path(1), {"name": "Renamed"})
    expect(user.panel.get_by_role("heading")).to_have_text("Renamed")
    expect(user.pin("Renamed")).to_be_visible()
    server.json("DELETE", path(1))
    expect(user.names).to_have_text(["estimote"])
    expect(user.panel).to_contain_text("There is no such beacon")


def test_a_lost_connection_shows_and_heals(shop, visit):
    user = visit(shop.url + "/map", allowing=["net::ERR_", "503"])
    expect(user.connection).to_have_text("Live")
    shop.stop()
    expect(user.connection).to_have_text("Offline")
    expect(user.page.get_by_role("alert")).to_contain_text("may be out of date")
    expect(user.names).to_have_text(SHOP)
    shop.start()
    eventually(lambda: shop.call("GET", "/ready").status == 200)
    report(shop, record(7, name="Meanwhile", **at(20, 15)))
    expect(user.names).to_have_text([*SHOP, "Meanwhile"])
    expect(user.connection).to_have_text("Live")


def test_markup_stays_text(server, visit):
    markup = "<img src=x onerror=alert(1)>"
    register(server, record(1, name=markup, floor=markup, properties={markup: markup}, **at()))
    user = visit(f"{server.url}/map#q={markup}")
    user.choose(markup)
    expect(user.pins).to_have_text([markup])
    expect(user.panel.locator("#facts").get_by_text(markup)).to_have_count(3)
    expect(user.page).to_have_title(f"{markup} · BeaconRegistry")
    expect(user.page.locator("img[src=x]")).to_have_count(0)


def test_works_by_keyboard(shop, visit):
    user = visit(shop.url + "/map")
    press = user.page.keyboard.press
    expect(user.names).to_have_text(SHOP)
    press("/")
    expect(user.page.get_by_label("Search")).to_be_focused()
    for key in ["Tab"] * 7 + ["ArrowDown", "Enter"]:
        press(key)
    expect(user.panel.get_by_role("heading", name="Till")).to_be_focused()
    press("Escape")
    row = user.page.locator("#list button").nth(1)
    expect(row).to_be_focused()
    shop.json("PATCH", path(2), {"name": "Desk"})
    expect(row).to_contain_text("Desk")
    expect(row).to_be_focused()

    before = user.state["at"]
    user.page.locator("#map").focus()
    press("ArrowLeft")
    eventually(lambda: user.state["at"] != before)


def test_fits_a_phone_in_the_dark(shop, visit):
    user = visit(shop.url + "/map", viewport=PHONE, color_scheme="dark", has_touch=True)
    user.sign_in()
    user.button("Filters").tap()
    expect(user.page.get_by_label("Filter by flag")).to_be_in_viewport(ratio=1)
    user.pin("Till").tap()
    for part in user.pin("Till"), user.button("Close"), user.button("Retire"):
        expect(part).to_be_in_viewport(ratio=1)
    assert user.page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    colour = user.panel.evaluate("panel => getComputedStyle(panel).backgroundColor")
    assert max(map(int, re.findall(r"\d+", colour))) < 64
    user.button("Close").tap()
    expect(user.names.first).to_be_visible()
