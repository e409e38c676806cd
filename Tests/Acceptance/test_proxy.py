"""beacond behind nginx, with HTTPS and under a path prefix, as docs/deploy.md sets it up."""

import json
import os
import re
import shutil
import ssl
import urllib.request
from urllib.parse import urljoin

import pytest
from operations import beacon_id, fill, listening, report, run_suite, sighting
from playwright.sync_api import expect, sync_playwright
from servers import ADMIN_KEY, CHECKOUT, free_port


class Site:
    """nginx, as its visitors see it."""

    def __init__(self, port, authority):
        self.url = f"https://localhost:{port}/beacons"
        self.context = ssl.create_default_context(cafile=authority.certificate)

    def open(self, link, body=None, method=None):
        """Follows a link as a browser on the map page would, and never out of the prefix."""
        url = urljoin(f"{self.url}/map", link)
        assert f"{url}/".startswith(f"{self.url}/")
        headers = {"Authorization": f"Bearer {ADMIN_KEY}", "Accept": "application/json"}
        headers["Content-Type"] = "application/json"
        request = urllib.request.Request(url, body and json.dumps(body).encode(), headers)
        request.method = method or request.get_method()
        direct = urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=self.context)
        return urllib.request.build_opener(*direct).open(request, timeout=30)

    def json(self, link):
        with self.open(link) as reply:
            return json.load(reply)


@pytest.fixture
def site(server, authority, tmp_path):
    port = free_port()
    block = re.search(r"```nginx\n(.*?)```", (CHECKOUT / "docs/deploy.md").read_text(), re.S)[1]
    block = block.replace("listen 443", f"listen 127.0.0.1:{port}")
    block = block.replace("127.0.0.1:5984", f"127.0.0.1:{server.port}")
    block = block.replace("/etc/ssl/beacons", str(authority.folder))
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    folders = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
    (tmp_path / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {}\n"
        f"http {{ access_log off; {folders}\n{block} }}"
    )
    program = shutil.which("nginx", path=os.environ["PATH"] + ":/usr/sbin") or "nginx"
    with listening([program, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"], port):
        yield Site(port, authority)


def test_the_suite_passes_behind_nginx(site, authority):
    run_suite(site.url, ADMIN_KEY, prefix=authority.trusted)


def test_links_and_locations_keep_the_prefix(server, site):
    fill(server)
    for path, items in (
        ("v1/beacons", "rows"),
        (f"v1/beacons/{beacon_id(1, 2)}/sightings", "sightings"),
    ):
        first = site.json(f"{path}?limit=2")
        assert first[items] + site.json(first["next"])[items] == site.json(path)[items]

    for path in (f"v1/beacons/{beacon_id(5, 1)}", "places/a%2Fb%20c"):
        with site.open(path, {"name": "new"}, "PUT") as reply:
            assert reply.headers["Location"] == f"{site.url}/{path}"
            assert "new" in str(site.json(reply.headers["Location"]))


def test_the_api_descriptions_link_below_the_prefix(server, site):
    fill(server)
    assert [each["url"] for each in site.json("openapi.json")["servers"]] == [site.url]
    links, seen = ["ogc"], set()
    while links:
        seen.add(link := links.pop())
        for found in site.json(link).get("links", []):
            if "json" in found.get("type", "") and found["href"] not in seen:
                links.append(found["href"])
    assert f"{site.url}/ogc/collections" in seen
    page = site.json("ogc/collections/beacons/items?limit=2")
    (following,) = [link["href"] for link in page["links"] if link["rel"] == "next"]
    assert len(site.json(following)["features"]) == 1


def test_the_map_loads_and_stays_live_below_the_prefix(server, site):
    fill(server)
    with sync_playwright() as playwright:
        program = shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=program, args=["--no-proxy-server"])
        page = browser.new_page(ignore_https_errors=True)
        replies = []
        page.on("response", lambda reply: replies.append((reply.url, reply.status)))
        page.goto(site.url)
        assert page.url.startswith(f"{site.url}/map")
        markers = page.locator(".leaflet-marker-icon")
        expect(markers.get_by_role("button", name="Café")).to_be_visible(timeout=60_000)
        server.json("PATCH", f"/v1/beacons/{beacon_id(1, 2)}", {"name": "Renamed"})
        expect(markers.get_by_role("button", name="Renamed")).to_be_visible(timeout=60_000)
    assert all(url.startswith(site.url) and status < 400 for url, status in replies), replies


def test_a_feed_streams_through_nginx_as_changes_happen(server, site):
    with site.open("places/_changes?feed=continuous&since=now&heartbeat=200") as feed:
        for minor in range(3):
            report(server, [sighting(1, minor)])
            change = next(line for line in feed if line.strip())
            assert json.loads(change)["id"] == beacon_id(1, minor)
