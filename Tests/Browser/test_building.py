"""How an admin gets a building onto the map."""

import math

import pytest
from fleet import (
    at,
    build_hall,
    floor_path,
    path,
    png,
    position,
    put_zones,
    record,
    rectangle,
    register,
    zone,
)
from playwright.sync_api import expect
from visitor import middle


@pytest.fixture
def admin(server, visit):
    build_hall(server)
    user = visit(server.url + "/map").sign_in()
    user.button("Venues").click()
    user.button("Town Hall").click()
    expect(user.zone_names).to_have_count(2)
    return user


def near(*positions):
    """To within about 30 cm."""
    return [pytest.approx(each, abs=3e-6) for each in positions]


def stored_floor(server, name):
    floors = server.json("GET", "/v1/venues/hall")["floors"]
    return next(floor for floor in floors if floor["floor"] == name)


def stored_zones(server):
    return server.json("GET", floor_path("G") + "/zones")["features"]


def stored_position(server, minor):
    return server.json("GET", path(minor))["geometry"]["coordinates"]


def type_in(user, label, text):
    user.page.get_by_label(label, exact=True).locator("visible=true").fill(text)
    user.page.keyboard.press("Enter")


def upload(user, label, content):
    with user.page.expect_file_chooser() as chooser:
        user.button(label).click()
    chooser.value.set_files({"name": "plan.png", "mimeType": "image/png", "buffer": content})


def save(user):
    user.button("Save").click()
    expect(user.page.locator("#builder")).to_be_visible()


def test_from_a_picture_and_one_length_to_a_place_in_the_world(server, visit):
    user = visit(server.url + "/map", allowing=["415"]).sign_in()
    user.button("Venues").click()
    user.button("New venue").click()
    type_in(user, "Name", "Häll")
    user.button("New floor").click()
    type_in(user, "Name", "G")
    upload(user, "Upload plan", b"not a picture")
    expect(user.page.get_by_role("alert")).to_contain_text("not a PNG, a JPEG or an SVG")
    upload(user, "Upload plan", png(600, 400))

    expect(user.page.get_by_label("Only set its scale")).to_be_checked()
    expect(user.plan).to_be_in_viewport(ratio=1)
    user.button("Use a known length").click()
    for across in 0.25, 0.75:
        user.page.mouse.click(*user.on_plan(across, 0.5))
    type_in(user, "Its length in metres", "30,0")
    assert float(user.page.get_by_label("Width in metres").input_value()) == pytest.approx(60, 0.01)
    save(user)
    expect(user.page.locator("#provisional")).to_be_visible()
    assert stored_floor(server, "G")["provisional"]

    register(server, record(1, name="Door"))
    user.button("Place beacons").click()
    user.page.locator("#unplaced").get_by_text("Door").click()
    user.page.mouse.click(*user.on_plan(0.25, 0.75))
    expect(user.pin("Door")).to_be_visible()
    user.button("Done").click()

    user.button("Align").click()
    user.page.get_by_label("Only set its scale").uncheck()
    type_in(user, "Latitude of its centre", "{1:.7f}, {0:.7f}".format(*position(30, 20)))
    save(user)
    floor = stored_floor(server, "G")
    assert "provisional" not in floor
    assert floor["corners"] == near(*rectangle(0, 0, 60, 40))
    assert [stored_position(server, 1)] == near(position(15, 10))
    expect(user.pin("Door")).to_be_in_viewport()


def test_drags_scales_and_turns_a_plan_and_its_beacons_follow(server, admin):
    admin.button("Align").click()
    before = stored_floor(server, "G")
    admin.drag(admin.on_plan(0.5, 0.5), admin.on_plan(0.5 + 6 / 60, 0.5 + 4 / 40))
    # It now reaches from 6 to 66 metres east, and from -4 to 36 north.
    admin.drag(middle(admin.page.locator(".grip.corner").nth(2)), admin.on_plan(0.5, 0.5))
    x, y = admin.on_plan(0.5, 0.5)
    admin.drag(middle(admin.page.locator(".grip.turner")), (x + 250, y))
    assert stored_floor(server, "G") == before
    save(admin)

    # Half the size about the top left, then a quarter turn about the centre at 21, 26.
    turned = [position(31, 41), position(31, 11), position(11, 11), position(11, 41)]
    assert stored_floor(server, "G")["corners"] == near(*turned)
    assert [stored_position(server, 1)] == near(position(16, 36))
    assert [stored_position(server, 3)] == near(position(30, 20))
    outlines = admin.page.locator(".leaflet-zones-pane g").bounding_box()
    assert outlines == pytest.approx(admin.plan.bounding_box(), abs=6)


def test_a_wrong_number_or_a_cancel_changes_nothing(server, admin):
    before, box = stored_floor(server, "G"), admin.plan.bounding_box()
    admin.button("Align").click()
    type_in(admin, "Turn in degrees", "30")
    turned = admin.plan.bounding_box()
    sin, cos = math.sin(math.pi / 6), math.cos(math.pi / 6)
    aspect = (60 * cos + 40 * sin) / (60 * sin + 40 * cos)
    assert turned["width"] / turned["height"] == pytest.approx(aspect, 0.01)
    admin.page.get_by_label("Width in metres").fill("wide")
    admin.button("Save").click()
    expect(admin.page.get_by_role("alert")).to_contain_text("The width must be a number")
    admin.page.once("dialog", lambda question: question.dismiss())
    admin.page.keyboard.press("Escape")
    admin.button("Cancel").click()
    assert admin.plan.bounding_box() == pytest.approx(box, abs=2)
    assert stored_floor(server, "G") == before


def test_a_new_floor_starts_on_the_others_and_nothing_is_overwritten(server, admin):
    for button, name, problem in ("New venue", "Hall", "id “hall”"), ("New floor", "G", "“G”"):
        admin.button(button).click()
        type_in(admin, "Name", name)
        expect(admin.page.get_by_role("alert")).to_contain_text(f"{problem} already")
        admin.button("Cancel").click()
    admin.button("New floor").click()
    type_in(admin, "Name", "Roof / 2?")
    upload(admin, "Upload plan", png(90, 60))
    save(admin)
    roof = stored_floor(server, "Roof / 2?")
    assert (roof["ordinal"], roof["corners"]) == (2, near(*rectangle(0, 0, 60, 40)))

    admin.button("Level").click()
    type_in(admin, "Level", "-2")
    floors = admin.page.locator("#switcher button")
    expect(floors).to_have_text(["All", "Attic", "G", "Vault", "Roof / 2?"])
    # A refresh may be under way when its subject is deleted.
    admin.allowed_errors = ["404"]
    admin.page.on("dialog", lambda question: question.accept())
    admin.button("Remove plan").click()
    expect(admin.plan).to_have_count(0)
    admin.button("Delete floor").click()
    expect(floors).to_have_text(["All", "Attic", "G", "Vault"])
    admin.button("Rename").click()
    type_in(admin, "Name", "Old Hall")
    expect(admin.button("Old Hall")).to_be_visible()
    admin.button("Delete venue").click()
    expect(admin.plan).to_have_count(0)
    assert server.json("GET", "/v1/venues") == {"venues": []}


def test_draws_renames_and_removes_a_zone(server, admin):
    admin.allowed_errors = ["400"]
    admin.button("Draw a zone").click()
    for corner in (5, 5), (20, 5), (5, 20), (20, 20):
        admin.page.mouse.click(*admin.on_plan(corner[0] / 60, 1 - corner[1] / 40))
    type_in(admin, "Zone's name", "Porch")
    expect(admin.page.get_by_role("alert")).to_contain_text("crosses itself")
    admin.button("Undo a corner").click()
    admin.drag(middle(admin.page.locator(".vertex").nth(1)), admin.on_plan(25 / 60, 1 - 5 / 40))
    save(admin)
    ring = stored_zones(server)[2]["geometry"]["coordinates"][0]
    assert ring == near(position(5, 5), position(25, 5), position(5, 20), position(5, 5))
    expect(admin.page.locator("#list")).to_contain_text("Porch")

    foyer = stored_zones(server)[0]
    admin.page.mouse.click(*admin.on_plan(0.4, 0.1))
    expect(admin.page.get_by_label("Zone's name")).to_have_value("Foyer")
    put_zones(server, "G", zone("Theirs", 40, 0, 50, 10), *stored_zones(server))
    type_in(admin, "Zone's name", "Lobby")
    expect(admin.zone_names.get_by_text("Lobby")).to_be_visible()
    assert stored_zones(server)[1] == foyer | {"properties": {"name": "Lobby", "use": "public"}}

    admin.page.mouse.click(*admin.on_plan(0.6, 0.1))
    admin.page.once("dialog", lambda question: question.accept())
    admin.button("Remove zone").click()
    expect(admin.page.locator("#map .zone")).to_have_count(3)
    names = [each["properties"]["name"] for each in stored_zones(server)]
    assert names == ["Theirs", "Lobby", "Porch"]


def test_a_zone_that_someone_else_changed_is_not_overwritten(server, admin):
    admin.page.mouse.click(*admin.on_plan(0.4, 0.1))
    put_zones(server, "G", zone("Theirs", 0, 0, 30, 40))
    type_in(admin, "Zone's name", "Mine")
    expect(admin.page.get_by_role("alert")).to_contain_text("someone else has changed")
    assert [each["properties"]["name"] for each in stored_zones(server)] == ["Theirs"]


def test_drops_beacons_that_have_no_position(server, admin):
    register(server, record(7, name="Boxed"), record(8, name="Spare", floor="Attic"))
    admin.button("Place beacons").click()
    waiting = admin.page.locator("#unplaced .name")
    expect(waiting).to_have_text(["Boxed", "Spare"])
    admin.page.get_by_label("Find a beacon").fill("spa")
    expect(waiting).to_have_text(["Spare"])
    admin.drag(middle(waiting), admin.on_plan(0.75, 0.75))
    expect(admin.pin("Spare")).to_be_visible()
    value = server.json("GET", path(8))["value"]
    assert (value["venue"], value["floor"], value["zone"]) == ("hall", "G", "Office")
    assert [stored_position(server, 8)] == near(position(45, 10))

    admin.page.get_by_label("Find a beacon").fill("")
    waiting.click()
    server.json("PATCH", path(7), at(1, 1))
    admin.page.mouse.click(*admin.on_plan(0.5, 0.5))
    expect(admin.page.locator("#placer")).to_contain_text("Every beacon has a position")
    assert [stored_position(server, 7)] == near(position(1, 1))


def test_the_card_follows_the_venue_filter(server, admin):
    server.json("PUT", "/v1/venues/annex", {"name": "Annex"})
    admin.page.get_by_label("Filter by venue").select_option("annex")
    expect(admin.page.locator("#build-venue")).to_have_value("annex")


def test_the_form_takes_the_floor_that_was_clicked(server, admin):
    admin.button("Floor Attic").click()
    expect(admin.plan).to_have_js_property("naturalWidth", 300)
    admin.button("Add beacon").click()
    admin.page.mouse.click(*admin.on_plan(0.25, 0.5))
    expect(admin.field("Venue")).to_have_value("hall")
    expect(admin.field("Floor")).to_have_value("Attic")
