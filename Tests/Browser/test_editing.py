"""What an admin key adds."""

import pytest
from fleet import UUID, at, install_shop, path, png, record, report
from playwright.sync_api import expect
from visitor import middle


@pytest.fixture
def admin(server, visit):
    install_shop(server)
    user = visit(server.url + "/map").sign_in()
    expect(user.pins).to_have_count(4)
    return user


def test_edits_only_what_was_changed(server, admin):
    admin.choose("Till")
    admin.button("Edit").click()
    admin.field("Name").fill(" Front desk ")
    admin.field("Floor").fill("-1")
    report(server, record(2, rssi=-70, **at(41)))
    admin.save()
    expect(admin.pin("Front desk")).to_be_visible()
    value = server.json("GET", path(2))["value"]
    assert (value["name"], value["floor"], value["source"]) == ("Front desk", "-1", "estimated")

    admin.button("Retire").click()
    expect(admin.names).to_have_text(["Door", "Store", "Lift"])
    admin.button("Reactivate").click()
    expect(admin.pins).to_have_count(4)

    admin.page.reload()
    expect(admin.button("Edit")).to_be_visible()
    admin.button("Sign out").click()
    expect(admin.button("Sign in")).to_be_visible()
    assert admin.page.evaluate("sessionStorage.length + localStorage.length") == 0


def test_drags_to_the_surveyed_spot_and_back_to_the_estimate(server, admin):
    admin.choose("Till")
    admin.button("Edit").click()
    admin.page.locator(".handle").hover()
    admin.page.mouse.down()
    admin.page.mouse.move(*middle(admin.pin("Store")), steps=4)
    admin.page.mouse.up()
    admin.save()
    row, goal = server.json("GET", path(2)), at(0, 30)
    assert row["value"]["source"] == "surveyed"
    expected = pytest.approx([goal["longitude"], goal["latitude"]], abs=5e-6)
    assert row["geometry"]["coordinates"] == expected

    admin.button("Edit").click()
    admin.field("Latitude").fill("")
    admin.button("Save").click()
    expect(admin.editor).to_contain_text("The latitude must be a number")
    admin.field("Longitude").fill("")
    admin.save()
    expect(admin.panel).to_contain_text("Estimated")


def test_a_conflict_says_so_and_keeps_what_was_typed(server, admin):
    admin.allowed_errors = ["412"]
    admin.choose("Door")
    admin.button("Edit").click()
    admin.field("Name").fill("Mine")
    server.json("PATCH", path(1), {"name": "Theirs", "floor": "7"})
    expect(admin.pin("Theirs")).to_be_visible()
    admin.button("Save").click()
    expect(admin.editor.get_by_role("alert")).to_contain_text("the name is now “Theirs”")
    expect(admin.field("Name")).to_have_value("Mine")
    assert server.json("GET", path(1))["value"]["name"] == "Theirs"

    admin.save()
    value = server.json("GET", path(1))["value"]
    assert (value["name"], value["floor"]) == ("Mine", "7")


def test_registers_by_clicking(server, admin):
    admin.allowed_errors = ["412"]
    admin.button("Add beacon").click()
    (x, top), (_, bottom) = middle(admin.pin("Store")), middle(admin.pin("Door"))
    admin.page.mouse.click(x, (top + bottom) / 2)
    admin.field("Name").fill("Aisle")
    admin.field("Major").fill("1")
    for uuid, minor, problem in [
        ("1111", "9", "32 hexadecimal digits"),
        (UUID, "65536", "minor must be a whole number"),
        (UUID, "1", "exists already"),
    ]:
        admin.field("UUID").fill(uuid)
        admin.field("Minor").fill(minor)
        admin.button("Save").click()
        expect(admin.editor.get_by_role("alert")).to_contain_text(problem)
    assert server.json("GET", path(1))["value"]["name"] == "Door"

    admin.field("Minor").fill("9")
    admin.save()
    expect(admin.panel.get_by_role("heading")).to_have_text("Aisle")
    goal = at(0, 15)
    expected = pytest.approx([goal["longitude"], goal["latitude"]], abs=5e-6)
    assert server.json("GET", path(9))["geometry"]["coordinates"] == expected


def test_uploads_replaces_and_removes_a_photo(server, admin):
    admin.allowed_errors = ["415", "404"]
    admin.choose("Door")
    photo = admin.page.get_by_alt_text("Installation photo")

    def upload(label, content):
        with admin.page.expect_file_chooser() as chooser:
            admin.button(label).click()
        chooser.value.set_files({"name": "a.png", "mimeType": "image/png", "buffer": content})

    upload("Add photo", b"not a picture")
    expect(admin.page.locator("#notice")).to_contain_text("neither a JPEG nor a PNG")
    for label, width in ("Add photo", 40), ("Replace photo", 60):
        upload(label, png(width, 30))
        expect(photo).to_have_js_property("naturalWidth", width)
    admin.page.once("dialog", lambda question: question.accept())
    admin.button("Remove photo").click()
    expect(photo).to_be_hidden()
    assert server.call("GET", path(1) + "/photo").status == 404


def test_shows_sightings_by_signal(server, admin):
    report(server, *[record(2, rssi=rssi, **at(40, rssi / 10)) for rssi in (-66, -80, -81, 0)])
    admin.choose("Till")
    admin.button("Sightings").click()
    for grade, count in {"strong": 1, "fair": 2, "weak": 1, "unknown": 1}.items():
        expect(admin.page.locator(f"#map .signal.{grade}")).to_have_count(count)
    admin.button("Close").click()
    expect(admin.page.locator("#map .signal")).to_have_count(0)
