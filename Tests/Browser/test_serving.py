"""The page under each way of running the server, and what it costs."""

import csv
import http.client
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from fleet import install_shop, png, put_photo, record, register
from playwright.sync_api import expect
from servers import ADMIN_KEY, Beacond


@contextmanager
def serving(answer):
    """A loopback server whose `answer(request)` gives a status, headers and a body."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            with suppress(OSError):
                status, headers, body = answer(self)
                self.send_response_only(status)
                for name, value in headers:
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def policy(server):
    directives = server.call("GET", "/map").headers["Content-Security-Policy"].split("; ")
    return dict(directive.split(" ", 1) for directive in directives)


def test_private_under_a_path_prefix(postgres, visit):
    def forward(request):
        if not request.path.startswith("/fleet/"):
            return 404, [], b""
        upstream = http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)
        upstream.request("GET", request.path.removeprefix("/fleet"), headers=dict(request.headers))
        reply = upstream.getresponse()
        headers = [pair for pair in reply.getheaders() if pair[0] != "Transfer-Encoding"]
        return reply.status, headers, reply.read()

    with (
        Beacond("--private", database=postgres.new_database()) as server,
        serving(forward) as proxy,
    ):
        install_shop(server)
        put_photo(server, 1, png(40, 30))
        reader = server.json("POST", "/v1/keys", {"name": "wall", "role": "read"})
        assert server.call("GET", "/map/download", key=None).status == 401

        user = visit(proxy + "/fleet/map/", allowing=["401"])
        user.enter_key("wröng ключ")
        expect(user.page.get_by_role("alert")).to_contain_text("wrong, revoked or expired")
        expect(user.names).to_have_count(0)
        user.enter_key(reader["key"])
        user.choose("Door")
        expect(user.page.locator("#photo")).to_have_js_property("naturalWidth", 40)
        expect(user.button("Edit")).to_be_hidden()
        with user.page.expect_download() as saved:
            user.button("CSV").click()
        assert "Door" in saved.value.path().read_text()

        server.json("DELETE", f"/v1/keys/{reader['id']}")
        user.button("Zoom out").dispatch_event("click")
        expect(user.page.get_by_role("dialog")).to_contain_text("no longer works")
        user.enter_key(ADMIN_KEY)
        expect(user.button("Edit")).to_be_visible()
        expect(user.connection).to_have_text("Live")
        assert not [request for request in user.requests if reader["key"] in request.url]
        user.page.goto("about:blank")


def test_a_rate_limit_only_slows_the_page(postgres, visit):
    with Beacond("--private", "--rate-limit", 2, database=postgres.new_database()) as server:
        register(server, record(1, name="Door", latitude=1, longitude=2))
        user = visit(server.url + "/map", allowing=["429"])
        user.enter_key(ADMIN_KEY)
        expect(user.connection).to_have_text("Live")
        expect(user.pins).to_have_text(["Door"])
        user.page.goto("about:blank")


def test_tiles_come_with_their_credit_and_only_the_origin(postgres, visit):
    asked = []

    def tile(request):
        asked.append((request.path, request.headers["Referer"], request.headers["Authorization"]))
        return 200, [("Content-Type", "image/png")], png(256, 256)

    credit = '"><b>© Tiles & co</b>'
    with serving(tile) as tiles:
        flags = "--tile-url", tiles + "/{z}/{x}/{y}.png?a&b", "--tile-attribution", credit
        with Beacond(*flags, database=postgres.new_database()) as server:
            user = visit(server.url + "/map#at=21/45.25/21.01")
            expect(user.page.locator(".leaflet-tile-loaded").first).to_be_visible()
            expect(user.page.locator("#credit")).to_have_text(credit)
            user.page.goto("about:blank")
    assert {(target[:4], target[-4:], *rest) for target, *rest in asked} == {
        ("/19/", "?a&b", server.url + "/", None)
    }


@pytest.mark.parametrize(
    ("template", "source"),
    [
        ("none", ""),
        ("/tiles/{z}/{x}/{y}", ""),
        ("https://{s}.tiles.example:8443/{z}/{x}/{y}", " https://*.tiles.example:8443"),
        ("//tile-{s}.maps.example/{z}/{x}/{y}", " *.maps.example"),
    ],
)
def test_the_policy_allows_only_the_tiles(postgres, template, source):
    with Beacond("--tile-url", template, database=postgres.new_database()) as server:
        directives = policy(server)
    assert directives.pop("img-src") == "'self' blob: data:" + source
    assert directives["default-src"] == directives["frame-ancestors"] == "'none'"
    assert set(directives.values()) == {"'self'", "'none'"}


def test_without_leaflet_installed_only_the_pinned_copy_runs(postgres, visit, tmp_path):
    with Beacond("--leaflet-dir", tmp_path, database=postgres.new_database()) as server:
        pinned = policy(server)["script-src"].removeprefix("'self' ")
        user = visit("about:blank", allowing=["integrity", "net::ERR_FAILED"])
        # Debian's build works, but is not the pinned one byte for byte.
        other = Path("/usr/share/javascript/leaflet/leaflet.js")
        headers = {"Access-Control-Allow-Origin": "*"}
        user.page.route(pinned, lambda route: route.fulfill(path=other, headers=headers))
        user.page.goto(server.url + "/map")
        expect(user.page.get_by_role("alert")).to_contain_text("libjs-leaflet")
        assert [error for error in user.errors if "integrity" in error and pinned in error]


def test_files_are_revalidated(server):
    tag = server.call("GET", "/map/main.js").headers["ETag"]
    assert server.call("GET", "/map/main.js", headers={"If-None-Match": tag}).status == 304
    assert server.call("GET", "/map/api.js", headers={"If-None-Match": tag}).status == 200
    assert server.call("GET", "/map/absent.js").status == 404


def test_no_view_transfers_a_megabyte_but_a_download_is_whole(server, visit):
    """A huge screen with a beacon alone in each cell, all with long text that JSON must escape."""
    text, cell = "\x01" * 1000, 360 / 2**11
    fields = {"name": text, "floor": text, "properties": {"notes": "x" * 2000}}
    spots = [
        {"longitude": (column + 0.512345678901) * cell, "latitude": (row + 0.512345678901) * cell}
        for column in range(-16, 16)
        for row in range(-10, 10)
    ]
    register(server, *[record(n, **spot, **fields) for n, spot in enumerate(spots)])

    for width, height, markers in (2150, 1180, 500), (3840, 2160, 160):
        user = visit("about:blank", viewport={"width": width, "height": height})
        user.page.goto(server.url + "/map#at=9/0/0")
        expect(user.connection).to_have_text("Live")
        expect(user.page.locator("#count-all")).to_have_text("640")
        assert user.pins.count() + user.clusters.count() >= markers
        transferred = "performance.getEntries().reduce((n, e) => n + (e.transferSize ?? 0), 0)"
        assert 100_000 < user.page.evaluate(transferred) < 1_000_000
        user.page.goto("about:blank")

    rows = list(csv.DictReader(server.call("GET", "/map/download").body.decode().split("\n")))
    assert [(int(row["minor"]), row["name"]) for row in rows] == [(n, text) for n in range(640)]
