"""Slow replies, failures, and the edges of the world and of the window."""

import re

import pytest
from fleet import at, identity, install_shop, path, png, put_photo, record, register, report
from playwright.sync_api import expect
from servers import eventually


@pytest.fixture
def user(server, visit):
    install_shop(server)
    visitor = visit(server.url + "/map")
    expect(visitor.pins).to_have_count(4)
    expect(visitor.connection).to_have_text("Live")
    return visitor


class Delay:
    """Holds back the first requests whose address matches, until the test lets each go."""

    def __init__(self, page, pattern, times=1):
        self.page = page
        self.routes = []
        self.awaited = times
        page.route(re.compile(pattern), lambda route: self.hold(route))

    def hold(self, route):
        if self.awaited:
            self.awaited -= 1
            self.routes.append(route)
        else:
            route.fallback()

    def await_requests(self):
        # Playwright runs handlers only during a call of its own.
        eventually(lambda: self.page.wait_for_timeout(10) or not self.awaited)

    def release(self):
        """Lets the oldest go, and gives the page time to act on the reply."""
        route = self.routes.pop(0)
        route.fulfill(response=route.fetch())
        self.page.wait_for_timeout(500)


def test_a_second_click_on_edit_keeps_what_was_typed(user):
    user.sign_in().choose("Door")
    delay = Delay(user.page, r"v1/beacons/[^/]+$", times=2)
    user.button("Edit").dblclick()
    delay.await_requests()
    delay.release()
    user.field("Name").fill("Mine")
    delay.release()
    assert user.field("Name").input_value() == "Mine"


def test_a_late_form_does_not_open_over_another_beacon(user):
    user.sign_in().choose("Door")
    delay = Delay(user.page, r"v1/beacons/[^/]+$")
    user.button("Edit").click()
    delay.await_requests()
    user.choose("Till")
    delay.release()
    assert user.editor.is_hidden()


def test_the_form_takes_no_change_while_it_is_being_saved(server, user):
    user.sign_in().choose("Door")
    user.button("Edit").click()
    user.field("Name").fill("Mine")
    delay = Delay(user.page, r"v1/beacons/[^/]+$")
    user.page.keyboard.press("Enter")
    delay.await_requests()
    user.page.on("dialog", lambda question: question.accept())
    user.page.keyboard.type(" too")
    user.page.mouse.click(500, 400)
    user.page.keyboard.press("Escape")
    assert user.editor.is_visible()
    assert [user.field(name).input_value() for name in ("Name", "Latitude")] == ["Mine", "45.25"]
    delay.release()
    expect(user.button("Edit")).to_be_focused()
    assert server.json("GET", path(1))["value"]["name"] == "Mine"


def test_the_map_goes_to_the_latest_search(user):
    delay = Delay(user.page, r"q=Door&zoom=0")
    search = user.page.get_by_label("Search")
    search.fill("Door")
    search.press("Enter")
    delay.await_requests()
    before = user.state["at"]
    search.fill("Lift")
    search.press("Enter")
    eventually(lambda: user.state["at"] != before)
    at_lift = user.state["at"]
    delay.release()
    assert user.state["at"] == at_lift


def test_a_late_first_fit_does_not_undo_a_zoom(server, visit):
    install_shop(server)
    user = visit("about:blank")
    delay = Delay(user.page, r"zoom=0")
    user.page.goto(server.url + "/map")
    delay.await_requests()
    user.button("Zoom in").click()
    delay.release()
    assert user.state["at"].startswith("3/")


def test_backs_off_while_one_kind_of_request_fails(user):
    user.allowed_errors = ["504"]
    user.page.route(re.compile("v1/count"), lambda route: route.fulfill(status=504))
    user.page.get_by_label("Search").fill("o")
    expect(user.connection).to_have_text("Offline")
    user.requests.clear()
    user.page.wait_for_timeout(5000)
    # After 0.5, 1.5 and 3.5 seconds.
    assert len([request for request in user.requests if "since=now" in request.url]) <= 3

    user.page.unroute_all()
    expect(user.page.locator("#count-all")).to_have_text("2")
    expect(user.connection).to_have_text("Live")


def test_a_photo_and_sightings_that_failed_to_load_are_tried_again(server, user):
    user.allowed_errors = ["net::ERR_"]
    put_photo(server, 2, png(40, 30))
    user.sign_in().choose("Door")
    user.button("Sightings").click()
    expect(user.page.locator("#evidence")).to_be_visible()
    for part in "photo", "sightings":
        user.page.route(re.compile(f"%3A2/{part}"), lambda route: route.abort(), times=1)
    user.choose("Till")
    expect(user.page.locator("#notice")).to_contain_text("cannot be reached")
    report(server, record(1, **at()))
    expect(user.page.locator("#photo")).to_have_js_property("naturalWidth", 40)
    expect(user.page.locator("#map .signal")).to_have_count(1)


def test_sightings_go_with_the_admin_key(server, user):
    user.allowed_errors = ["401"]
    key = server.json("POST", "/v1/keys", {"name": "visitor", "role": "admin"})
    user.button("Sign in").click()
    user.enter_key(key["key"])
    user.choose("Till")
    user.button("Sightings").click()
    expect(user.page.locator("#map .signal")).to_have_count(1)
    server.json("DELETE", f"/v1/keys/{key['id']}")
    report(server, record(1, **at()))
    expect(user.button("Sign in")).to_be_visible()
    expect(user.page.locator("#map .signal")).to_have_count(0)
    user.requests.clear()
    user.choose("Door")
    assert not [request for request in user.requests if "/sightings" in request.url]


def test_sightings_stay_when_the_map_is_dragged_across_180_degrees(server, visit):
    report(server, record(1, name="West", latitude=-16.8, longitude=179.9999, rssi=-60))
    user = visit(server.url + "/map").sign_in()
    user.choose("West")
    user.page.evaluate("hash => location.hash = hash", f"at=19/-16.8/179.9999&beacon={identity(1)}")
    user.button("Sightings").click()
    expect(user.page.locator("#map .signal")).to_be_in_viewport()
    user.page.mouse.move(700, 600)
    user.page.mouse.down()
    user.page.mouse.move(500, 600, steps=8)
    user.page.mouse.up()
    eventually(lambda: "/-179." in user.state["at"])
    pin, dot = user.pin("West"), user.page.locator("#map .signal")
    expect(pin).to_be_in_viewport()
    assert dot.bounding_box()["x"] == pytest.approx(pin.bounding_box()["x"], abs=14)


def test_a_link_to_a_beacon_near_a_pole_shows_it(server, visit):
    register(server, record(1, name="Station", latitude=-89.99, longitude=139.27))
    user = visit(server.url + "/map")
    expect(user.pin("Station")).to_be_in_viewport()
    user.page.reload()
    expect(user.pin("Station")).to_be_in_viewport()


def test_the_grid_stays_sparse_when_the_map_is_dragged_past_a_pole(server, visit):
    install_shop(server)
    user = visit(server.url + "/map#at=0/0/0")
    expect(user.connection).to_have_text("Live")
    user.page.mouse.move(500, 200)
    user.page.mouse.down()
    # Leaflet takes the first move as the start, and follows the second a frame later.
    user.page.mouse.move(500, 210)
    user.page.mouse.move(500, 590)
    user.page.evaluate("new Promise(done => requestAnimationFrame(done))")
    user.page.mouse.up()
    eventually(lambda: user.state["at"].startswith("0/90.0/"))
    assert user.page.locator(".parallel").count() < 20


def test_a_link_without_a_view_moves_a_page_that_is_open(server, user):
    register(server, record(9, name="Far", latitude=-30, longitude=-60))
    user.page.goto(f"{server.url}/map#beacon={identity(9)}")
    expect(user.pin("Far")).to_be_in_viewport()


def test_a_change_does_not_undo_a_zoom(server, visit):
    install_shop(server)
    user = visit(server.url + "/map#q=absent")
    expect(user.connection).to_have_text("Live")
    user.button("Zoom in").click()
    eventually(lambda: "at" in user.state)
    chosen = user.state["at"]
    user.button("All 0").click()
    server.json("PATCH", path(1), {"name": "absent"})
    expect(user.names).to_have_text(["absent"])
    assert user.state["at"] == chosen


def test_opens_from_an_address_with_a_password(server, visit):
    install_shop(server)
    user = visit(server.url.replace("//", "//wall:secret@") + "/map")
    expect(user.connection).to_have_text("Live")
    user.choose("Door")
    assert user.state["beacon"] == identity(1)
    assert "secret" not in user.page.locator("#welcome").text_content()


def test_tab_leaves_the_list_from_any_row(user):
    user.page.locator("#list button").first.focus()
    for key in "End", "Shift+Tab":
        user.page.keyboard.press(key)
    expect(user.page.locator("#tab-visit")).to_be_focused()


def test_slash_reaches_the_search_box_behind_a_card(user):
    user.page.set_viewport_size({"width": 1024, "height": 768})
    user.choose("Door")
    user.page.keyboard.press("/")
    expect(user.page.get_by_label("Search")).to_be_focused()


def test_a_second_click_on_retire_sends_nothing(server, user):
    user.sign_in().choose("Door")
    delay = Delay(user.page, r"v1/beacons/[^/]+$")
    user.button("Retire").dblclick()
    delay.await_requests()
    delay.release()
    expect(user.button("Reactivate")).to_be_visible()
    assert [request.method for request in user.requests].count("PATCH") == 1


def test_a_button_that_cannot_be_used_keeps_the_focus(server, visit):
    register(server, *(record(n, name=f"B{n}", **at(n % 20, n // 20)) for n in range(150)))
    user = visit(server.url + "/map#at=15/45.25/21.01")
    download = Delay(user.page, r"map/download\?")
    for label in "Next page", "CSV":
        user.button(label).press("Enter")
        expect(user.button(label)).to_be_disabled()
        user.page.keyboard.press("Enter")
        expect(user.button(label)).to_be_focused()
    download.await_requests()
    with user.page.expect_download():
        download.release()
    expect(user.names.first).to_have_text("B100")
    assert sum("map/download?" in request.url for request in user.requests) == 1


def test_resizing_keeps_the_page_of_the_list(server, visit):
    register(server, *(record(n, name=f"B{n}", **at(n % 20, n // 20)) for n in range(150)))
    user = visit(server.url + "/map#at=15/45.25/21.01")
    user.button("Next page").click()
    expect(user.names.first).to_have_text("B100")
    with user.page.expect_request(re.compile(r"v1/beacons\?")) as listing:
        user.page.set_viewport_size({"width": 1280, "height": 700})
    assert "after=" in listing.value.url
