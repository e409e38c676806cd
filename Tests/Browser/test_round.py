"""The maintenance round, on the screen and on paper."""

import io
import re
from unicodedata import normalize

import pytest
from fleet import MARKUP, at, build_hall, days_ago, record, register, report
from playwright.sync_api import expect
from pypdf import PdfReader
from visitor import middle


def open_round(user):
    user.button("Print the round").click()
    expect(user.dialog.get_by_role("heading", name="Maintenance round")).to_be_visible()


def printed(user):
    pages = PdfReader(io.BytesIO(user.page.pdf(format="A4"))).pages
    # Print joins letters such as "ffl".
    return [" ".join(normalize("NFKC", page.extract_text()).split()) for page in pages]


def test_goes_by_floor_with_the_reasons_and_numbers_on_the_plan(server, visit):
    build_hall(server)
    register(server, record(4, name="Safe", venue="hall", floor="Vault", properties={"key": "17"}))
    report(
        server,
        record(1, battery=9, **at(10, 10)),
        record(2, observed_at=days_ago(20), **at(50, 30)),
        record(3, **at(30, 20)),
        record(5, name="Stranger", battery=1, **at(900)),
    )
    server.json("PUT", "/v1/gateways/g1", {"name": "Mast", "venue": "hall", "floor": "Attic"})
    user = visit(server.url + "/map#list=visit")
    expect(user.names).to_have_text(["Door", "Desk", "Safe", "Stranger"])
    user.page.get_by_label("Registered only").check()
    expect(user.names).to_have_text(["Door", "Desk", "Safe"])
    open_round(user)

    plan = user.dialog.locator("section").nth(1).get_by_alt_text("Floor plan").bounding_box()
    for number, across, down in ("2", 10 / 60, 30 / 40), ("3", 50 / 60, 10 / 40):
        place = (plan["x"] + across * plan["width"], plan["y"] + down * plan["height"])
        badge = user.dialog.locator("figure").get_by_text(number)
        assert middle(badge) == pytest.approx(place, abs=3)

    vault, ground, attic = printed(user)
    for page, texts in [
        (vault, ["4 stops", "registered", "Floor Vault", "Safe", "key 17", "Never heard"]),
        (ground, ["Town Hall · Floor G", "Door", "Foyer", "at 9%", "Desk", "Silent Last heard"]),
        (attic, ["Floor Attic", "Mast", "Gateway offline"]),
    ]:
        assert [text for text in texts if text not in page] == [], page
    assert "Sign in" not in vault + ground + attic


def test_prints_every_page_of_results(server, visit):
    count = 1010
    register(server, *[record(n, name=f"B{n}.", floor=str(9 + n % 2)) for n in range(count)])
    user = visit(server.url + "/map#list=visit")
    open_round(user)
    pages = printed(user)
    names = [int(number) for number in re.findall(r"B(\d+)\.", " ".join(pages))]
    assert names == [*range(0, count, 2), *range(1, count, 2)]
    assert all(re.search("Floor (9|10)", page) for page in pages)


def test_markup_stays_text_on_paper(server, visit):
    server.json("PUT", "/v1/venues/v", {"name": MARKUP})
    register(server, record(1, name=MARKUP, venue="v", floor=MARKUP, properties={MARKUP: MARKUP}))
    user = visit(f"{server.url}/map#list=visit&q={MARKUP}")
    expect(user.names).to_have_count(1)
    open_round(user)
    [page] = printed(user)
    # The search, the venue and the floor in two headings, the name, and a property and its value.
    assert page.replace(" ", "").count(MARKUP.replace(" ", "")) == 8
    expect(user.page.locator("img[src=x]")).to_have_count(0)
