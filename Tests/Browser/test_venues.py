"""What anyone sees of a building."""

import re

import pytest
from fleet import (
    at,
    build_hall,
    days_ago,
    floor_path,
    identity,
    png,
    position,
    put_plan,
    put_zones,
    record,
    register,
    report,
    zone,
)
from playwright.sync_api import expect
from servers import ADMIN_KEY, Beacond, eventually
from visitor import PHONE, middle


@pytest.fixture
def hall(server):
    build_hall(server)
    return server


def test_switches_floors_in_their_order(hall, visit):
    user = visit(hall.url + "/map")
    expect(user.page.locator("#switcher button")).to_have_text(["All", "Attic", "G", "Vault"])
    expect(user.plan).to_have_js_property("naturalWidth", 600)
    expect(user.names).to_have_text(["Door", "Desk", "Loft"])
    expect(user.page.locator("#map .elsewhere")).to_have_text(["Loft"])

    for floor, width, pins, zones in [
        ("Attic", 300, ["Loft"], []),
        ("Vault", 150, [], []),
        ("G", 600, ["Door", "Desk"], ["Foyer", "Office"]),
    ]:
        user.button(f"Floor {floor}").click()
        expect(user.plan).to_have_js_property("naturalWidth", width)
        expect(user.pins).to_have_text(pins)
        expect(user.page.locator("#map .zone")).to_have_count(len(zones))
        expect(user.zone_names).to_have_count(len(zones))
        assert sorted(user.zone_names.all_inner_texts()) == zones
    assert sum("/G/plan" in request.url for request in user.requests) == 1

    user.button("Zones").click()
    expect(user.zone_names).to_have_count(0)
    user.button("Town Hall").click()
    other = visit(user.page.evaluate("location.href"))
    expect(other.button("Floor G")).to_have_attribute("aria-pressed", "true")
    expect(other.button("Zones")).to_have_attribute("aria-pressed", "false")
    expect(other.plan).to_be_visible()
    assert other.plan.bounding_box() == pytest.approx(user.plan.bounding_box(), abs=2)


def test_a_card_names_the_venue_and_zone_and_brings_its_floor(hall, visit):
    user = visit(f"{hall.url}/map#beacon={identity(3)}")
    expect(user.plan).to_have_js_property("naturalWidth", 300)
    user.choose("Desk")
    expect(user.panel).to_contain_text("VenueTown HallFloorGZoneOffice")
    expect(user.plan).to_have_js_property("naturalWidth", 600)
    user.page.get_by_label("Filter by zone").fill("Foyer")
    expect(user.names).to_have_text(["Door"])
    expect(user.page.locator(".zone.is-wanted")).to_have_text(["Foyer"])


def test_a_skewed_plan_lies_under_its_beacons_at_each_zoom(server, visit):
    """The picture's middle lies where the diagonals cross only if the transform is projective."""
    corners = [(10, 40), (50, 40), (60, 0), (0, 0)]
    server.json("PUT", "/v1/venues/hall", {"name": "Town Hall"})
    server.json("PUT", floor_path(0), {"ordinal": 0, "corners": [position(*c) for c in corners]})
    put_plan(server, 0, png(600, 400))
    spots = enumerate([*corners, (30, 24)])
    register(server, *[record(n, name=f"B{n}", floor="0", **at(*spot)) for n, spot in spots])
    user = visit(server.url + "/map", reduced_motion="no-preference")
    expect(user.plan).to_be_visible()
    on_screen = """(plan, [x, y]) => {
        const point = new DOMMatrix(getComputedStyle(plan).transform).transformPoint({ x, y });
        const pane = plan.parentElement.getBoundingClientRect();
        return [pane.x + point.x / point.w, pane.y + point.y / point.w];
    }"""

    def fits():
        pixels = enumerate([[0, 0], [600, 0], [600, 400], [0, 400], [300, 200]])
        return all(
            user.plan.evaluate(on_screen, pixel) == pytest.approx(middle(user.pin(f"B{n}")), abs=2)
            for n, pixel in pixels
        )

    eventually(fits, 10)
    before = user.state["at"]
    user.button("Zoom out").click()
    eventually(lambda: user.state["at"] != before)
    eventually(fits, 10)


def test_draws_each_beacon_of_a_crowded_floor(hall, visit):
    grid = [at(1 + n % 30 * 2, 1 + n // 30 * 2) for n in range(600)]
    register(hall, *[record(10 + n, floor="Vault", **spot) for n, spot in enumerate(grid)])
    user = visit(hall.url + "/map#at=20/45.25018/21.01038")
    expect(user.clusters.first).to_be_visible()
    user.button("Floor Vault").click()
    expect(user.pins).to_have_count(600)
    user.button("Zoom out").click()
    expect(user.page.locator(".pin.small")).to_have_count(600)
    user.button("Zoom out").click()
    expect(user.clusters.first).to_be_visible()


def test_only_beacons_that_touch_are_drawn_small(hall, visit):
    register(hall, record(4, name="Mat", floor="G", **at(11, 10)))
    user = visit(hall.url + "/map#at=20/45.25018/21.01038&floor=G")
    expect(user.pins).to_have_count(3)
    expect(user.page.locator(".pin:not(.small)")).to_have_text(["Desk"])


def test_a_full_floor_transfers_under_a_megabyte(hall, visit):
    text = "\x01" * 1000
    put_zones(hall, "Vault", zone(text, 0, 0, 60, 40))
    fields = {"name": text, "venue": "hall", "floor": "Vault", "properties": {"notes": "x" * 2000}}
    grid = [at(1 + n % 40 * 1.4, 1 + n // 40 * 1.4) for n in range(1000)]
    register(hall, *[record(10 + n, **fields, **spot) for n, spot in enumerate(grid)])
    user = visit(hall.url + "/map#at=20/45.25018/21.01038&floor=Vault")
    expect(user.pins).to_have_count(1000)
    expect(user.connection).to_have_text("Live")
    transferred = "performance.getEntries().reduce((n, e) => n + (e.transferSize ?? 0), 0)"
    assert 100_000 < user.page.evaluate(transferred) < 1_000_000


def test_goes_to_a_venue_and_follows_its_changes(hall, visit):
    user = visit(hall.url + "/map#at=12/-30/-60", allowing=["404"])
    expect(user.connection).to_have_text("Live")
    expect(user.page.locator("#switcher")).to_be_hidden()
    user.page.get_by_label("Filter by venue").select_option(label="Town Hall")
    expect(user.plan).to_be_in_viewport(ratio=1)
    expect(user.pins).to_have_text(["Door", "Desk"])

    put_plan(hall, "G", png(900, 600))
    put_zones(hall, "G", zone("Ballroom", 0, 0, 60, 40))
    expect(user.plan).to_have_js_property("naturalWidth", 900)
    expect(user.zone_names).to_have_text(["Ballroom"])
    hall.json("DELETE", "/v1/venues/hall")
    expect(user.plan).to_have_count(0)
    expect(user.zone_names).to_have_count(0)
    expect(user.connection).to_have_text("Live")


def test_shows_what_is_surveyed_and_where_it_is_thin(hall, visit):
    user = visit(hall.url + "/map#floor=G")
    user.button("Survey").click()
    legend = user.page.locator("#coverage")
    expect(legend.get_by_text("has not been surveyed")).to_be_visible()

    def heard(minor, east, ago):
        where = {"venue": "hall", "floor": "G", "accuracy": 1} | at(east, 20)
        return record(minor, rssi=-60, observed_at=days_ago(ago / 86400), **where)

    walk = [heard(10 + n, east, ago) for n in range(6) for east in (9, 11) for ago in range(20)]
    report(hall, *walk, heard(10, 50, 99))
    for grade, east in ("enough", 10), ("thin", 50):
        cells = user.page.locator(f"#map .cells.{grade}")
        expect(cells).to_be_visible()
        cell = user.plan.bounding_box()["width"] / 30
        assert middle(cells) == pytest.approx(user.on_plan(east / 60, 0.5), abs=cell)
    expect(legend).to_contain_text("Thin 4 m²")
    user.button("Floor Attic").click()
    expect(legend.get_by_text("has not been surveyed")).to_be_visible()
    expect(user.page.locator("#map .cells")).to_have_count(0)


def test_names_stay_text_and_a_drawing_runs_no_script(hall, visit):
    markup = "<img src=x onerror=alert(1)>"
    drawing = b"""<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 6 4" onload="alert(1)">
        <script>alert(2)</script><rect width="3" height="4"/></svg>"""
    hall.json("PUT", "/v1/venues/hall", {"name": markup})
    put_plan(hall, "G", drawing, "image/svg+xml")
    put_zones(hall, "G", zone(markup, 0, 0, 60, 40))
    user = visit("about:blank", allowing=["Content Security Policy", "sandboxed", "favicon"])
    alerts = []
    user.page.on("dialog", lambda alert: alerts.append(alert.message) or alert.dismiss())
    user.page.goto(hall.url + "/map")
    user.button(markup).click()
    expect(user.zone_names).to_have_text([markup])
    user.choose("Door")
    expect(user.panel.get_by_text(markup)).to_have_count(2)
    expect(user.page.locator("img[src=x]")).to_have_count(0)
    user.plan.evaluate("plan => plan.decode()")
    expect(user.plan).to_have_attribute("src", re.compile("^data:image/svg"))

    user.page.goto(hall.url + floor_path("G") + "/plan")
    expect(user.page.locator("rect")).to_be_visible()
    assert alerts == []


def test_a_private_plan_on_a_phone(postgres, visit):
    with Beacond("--private", database=postgres.new_database()) as server:
        build_hall(server)
        user = visit(server.url + "/map", viewport=PHONE, has_touch=True)
        user.enter_key(ADMIN_KEY)
        user.button("Floor Attic").tap()
        expect(user.plan).to_have_js_property("naturalWidth", 300)
        for name in "Floor Vault", "All floors", "Town Hall", "Venues", "Sign out":
            expect(user.button(name)).to_be_in_viewport(ratio=1)
        assert user.page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
        user.page.goto("about:blank")
