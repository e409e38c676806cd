"""OGC API Features, as the standard words it and as an unmodified GDAL uses it."""

import json
import os
import sqlite3
import subprocess
from urllib.parse import urlsplit

import pytest
from openapi_schema_validator import OAS30Validator
from servers import ADMIN_KEY, Beacond

UUID = "b9407f30-f5f8-466e-aff9-25556b57fe6d"
ITEMS = "/ogc/collections/beacons/items"
GRID = 25
EAST, WEST, HEARD_IN_JANUARY, HEARD_IN_JUNE, RETIRED, UNPLACED = range(100, 106)
LISTED = [*range(GRID), EAST, WEST, HEARD_IN_JANUARY, HEARD_IN_JUNE]
NEVER_HEARD = LISTED[:-2]
FIRST_HEARD_IN_2024 = "select * from beacons where date(first_seen) < '2025-01-01'"


def beacon(minor, longitude=None, latitude=None, **fields):
    place = {"longitude": longitude, "latitude": latitude}
    return {"uuid": UUID, "major": 1, "minor": minor, **place, **fields}


def register(server, beacons):
    assert server.json("POST", "/v1/beacons", {"beacons": beacons})["rejected"] == []


@pytest.fixture(scope="module")
def database(postgres):
    return postgres.new_database()


@pytest.fixture(scope="module")
def fleet(database):
    """Its first page has no times, and lacks properties that later ones have."""
    with Beacond(database=database) as server:
        grid = [
            beacon(n, 10 + n, 40 + n, name=f"b{n}", floor=str(n % 2), properties={"size": n})
            for n in range(GRID)
        ]
        odd = {"size": 2.5, "Name": "own", "id": 7, "tags": ["a", 1], "serial": 2**40, "code": "x"}
        others = [
            beacon(EAST, 179.5, -17, name='Zoë\'s "=1+1"', properties=odd),
            beacon(WEST, -179.5, -17, properties={"code": 5, "lit": True}),
            beacon(HEARD_IN_JUNE, 5, 5),
            beacon(RETIRED, 6, 6, status="retired"),
            beacon(UNPLACED),
        ]
        register(server, grid + others)
        sightings = [
            beacon(HEARD_IN_JANUARY, 4, 4, observed_at="2025-01-10T12:00:00Z"),
            beacon(HEARD_IN_JUNE, 5, 6, observed_at="2024-06-10T12:00:00Z"),
            beacon(HEARD_IN_JUNE, 5, 6, observed_at="2025-06-10T12:00:00Z", battery=9),
        ]
        assert server.json("POST", "/v1/sightings", {"sightings": sightings})["accepted"] == 3
        yield server


def links(page):
    return {link["rel"]: link for link in page["links"]}


def follow(server, link, prefix=""):
    url = urlsplit(link["href"])
    target = f"{url.path.removeprefix(prefix)}?{url.query}"
    reply = server.call("GET", target, key=None, headers={"Accept": link["type"]})
    assert (reply.status, reply.headers["Content-Type"]) == (200, link["type"]), reply.body
    return reply.json


def minors(page):
    return [feature["properties"]["minor"] for feature in page["features"]]


def test_every_link_from_the_landing_page_resolves_to_its_type(fleet):
    landing = fleet.call("GET", "/ogc", key=None, headers={"Accept": ""}).json
    pages = {rel: follow(fleet, link) for rel, link in links(landing).items()}
    assert pages["self"] == landing
    assert pages["service-desc"]["servers"] == [{"url": f"{fleet.url}/ogc"}]
    assert {"/", "/collections/beacons/items"} <= pages["service-desc"]["paths"].keys()
    classes = [name.rsplit("/", 1)[1] for name in pages["conformance"]["conformsTo"]]
    assert classes == ["core", "oas30", "geojson"]
    [collection] = pages["data"]["collections"]
    assert collection["extent"]["spatial"]["bbox"] == [[-179.5, -17, 179.5, 64]]
    pages = {rel: follow(fleet, link) for rel, link in links(collection).items()}
    assert pages["self"] == collection
    assert minors(pages["items"]) == LISTED
    for feature in pages["items"]["features"]:
        OAS30Validator(pages["describedby"]).validate(feature)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("bbox=11,41,13,43", [1, 2, 3]),
        ("bbox=11,41,-5,13,43,900", [1, 2, 3]),
        ("bbox=179,-18,-179,-16", [EAST, WEST]),
        ("bbox=10,40,14,44&floor=1&f=json", [1, 3]),
        ("datetime=2025-01-10T12:00:00Z", [*NEVER_HEARD, HEARD_IN_JANUARY]),
        ("datetime=2025-01-10T14:00:00+02:00", [*NEVER_HEARD, HEARD_IN_JANUARY]),
        ("datetime=2025-01-10T12:00:00.001Z", NEVER_HEARD),
        ("datetime=2025-01-10", [*NEVER_HEARD, HEARD_IN_JANUARY]),
        ("datetime=../2025-01-10T12:00:00Z", [*NEVER_HEARD, HEARD_IN_JANUARY]),
        ("datetime=/2025-01-09", NEVER_HEARD),
        ("datetime=2025-02-01T00:00:00Z/..", [*NEVER_HEARD, HEARD_IN_JUNE]),
        ("datetime=9999-01-01T00:00:00Z/", NEVER_HEARD),
        ("datetime=../0000-01-01T00:00:00Z", NEVER_HEARD),
        ("datetime=2025-01-01/2025-06-10&bbox=0,0,9,9", [HEARD_IN_JANUARY, HEARD_IN_JUNE]),
        ("status=retired", [RETIRED]),
        ("flag=low_battery", [HEARD_IN_JUNE]),
        (f"uuid={UUID.upper()}&major=1&minor=3", [3]),
        ("major=2", []),
    ],
)
def test_pages_hold_each_match_once(fleet, query, expected):
    page = fleet.json("GET", f"{ITEMS}?{query}&limit=2")
    assert page["numberMatched"] == len(expected)
    assert follow(fleet, links(page)["self"]) == page
    found = minors(page)
    while "next" in links(page):
        page = follow(fleet, links(page)["next"])
        assert 0 < page["numberReturned"] == len(page["features"]) <= 2
        found += minors(page)
    assert found == expected


@pytest.mark.parametrize(
    ("target", "status", "cause"),
    [
        (f"{ITEMS}?colour=red", 400, "colour"),
        (f"{ITEMS}?limit=0", 400, "limit"),
        (f"{ITEMS}?limit=1e9", 400, "limit"),
        (f"{ITEMS}?bbox=1,2,3", 400, "bbox"),
        (f"{ITEMS}?bbox=1,2,3,91", 400, "latitude"),
        (f"{ITEMS}?bbox=1,2,9,3,4,0", 400, "heights"),
        (f"{ITEMS}?datetime=../..", 400, "datetime"),
        (f"{ITEMS}?datetime=2025-02-30T00:00:00Z", 400, "datetime"),
        (f"{ITEMS}?datetime=2025-02-01/2025-01-01", 400, "ends before"),
        ("/ogc?f=html", 400, "html"),
        ("/ogc/collections/roads/items", 404, "no such route"),
        (f"{ITEMS}/7", 404, "not a beacon id"),
        (f"{ITEMS}/{UUID}:9:9", 404, "no beacon"),
        (f"{ITEMS}/{UUID}:1:{UNPLACED}", 404, "no position"),
    ],
)
def test_errors_have_the_standards_form(fleet, target, status, cause):
    reply = fleet.call("GET", target)
    assert (reply.status, list(reply.json)) == (status, ["code", "description"])
    assert cause in reply.json["description"]


def test_a_feature_is_flat_and_loses_no_property(fleet):
    feature = fleet.json("GET", f"{ITEMS}/{UUID}:1:{EAST}")
    assert follow(fleet, links(feature)["self"]) == feature
    assert follow(fleet, links(feature)["collection"])["id"] == "beacons"
    assert feature["id"] == f"{UUID}:1:{EAST}"
    assert feature["geometry"] == {"type": "Point", "coordinates": [179.5, -17]}
    expected = {"properties_Name": "own", "properties_id": 7, "tags": '["a",1]', "battery": None}
    assert expected.items() <= feature["properties"].items()

    misplaced = fleet.json("GET", f"{ITEMS}/{UUID}:1:{HEARD_IN_JUNE}")["properties"]
    assert misplaced["flags"] == "misplaced low_battery"
    assert repr((misplaced["heard_longitude"], misplaced["heard_latitude"])) == "(5.0, 6.0)"


def test_the_deepest_properties_and_an_empty_registry_are_served(server):
    assert "extent" not in server.json("GET", "/ogc/collections/beacons")
    assert server.json("GET", ITEMS)["features"] == []
    deep = "[" * 62 + "]" * 62
    register(server, [beacon(1)])
    edit = {"longitude": 1, "latitude": 2, "properties": {"deep": json.loads(deep)}}
    server.json("PATCH", f"/v1/beacons/{UUID}:1:1", edit)
    assert server.json("GET", ITEMS)["features"][0]["properties"]["deep"] == deep
    assert server.json("GET", "/ogc/collections/beacons")["extent"]["spatial"]["bbox"] == [
        [1, 2, 1, 2]
    ]


def test_a_limit_past_the_maximum_streams_the_largest_page(server):
    register(server, [beacon(n, 1, 1) for n in range(10_001)])
    reply = server.call("GET", f"{ITEMS}?limit={'9' * 30}")
    assert reply.headers["Transfer-Encoding"] == "chunked"
    assert minors(reply.json) == list(range(10_000))
    assert minors(follow(server, links(reply.json)["next"])) == [10_000]


def test_links_name_the_address_that_the_client_used(fleet, database):
    def addresses(server, headers=None):
        pages = ["/ogc", "/ogc/collections/beacons", f"{ITEMS}?limit=1", f"{ITEMS}/{UUID}:1:1"]
        replies = [server.json("GET", page, headers=headers) for page in pages]
        urls = [link["href"] for reply in replies for link in reply["links"]]
        urls.append(server.json("GET", "/ogc/api", headers=headers)["servers"][0]["url"])
        return {url.partition("/ogc")[0] for url in urls}

    forwarded = {"Proto": "https", "Host": "example.org", "Prefix": "/beacons/"}
    headers = {f"X-Forwarded-{name}": value for name, value in forwarded.items()}
    assert addresses(fleet) == {fleet.url}
    assert addresses(fleet, headers) == {"https://example.org/beacons"}
    with Beacond("--public-url", "https://example.net/at/", database=database) as server:
        assert addresses(server, headers) == {"https://example.net/at"}


def gdal(*arguments):
    environment = {"PATH": os.environ["PATH"], "CPL_DEBUG": "HTTP"}
    done = subprocess.run(
        list(map(str, arguments)), env=environment, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0 and "ERROR" not in done.stderr, done.stderr
    return done


def converted(server, *options):
    done = gdal("ogr2ogr", "-f", "GeoJSON", "/vsistdout/", f"OAPIF:{server.url}/ogc", *options)
    return minors(json.loads(done.stdout)), done.stderr


def test_gdal_lists_the_layer(fleet):
    summary = gdal("ogrinfo", "-so", f"OAPIF:{fleet.url}/ogc", "beacons").stdout
    for line in [
        "Geometry: Point",
        f"Feature Count: {len(LISTED)}",
        "Extent: (-179.500000, -17.000000) - (179.500000, 64.000000)",
        "minor: Integer ",
        "accuracy: Real ",
        "battery: Integer ",
        "last_seen: DateTime ",
        "size: Real ",
        "code: String ",
    ]:
        assert line in summary


def test_gdal_pages_through_everything_into_a_geopackage(fleet, tmp_path):
    file = tmp_path / "beacons.gpkg"
    requests = gdal("ogr2ogr", file, f"OAPIF:{fleet.url}/ogc", "-oo", "PAGE_SIZE=7").stderr
    assert requests.count("after=") == len(LISTED) // 7
    table = sqlite3.connect(file)
    assert [minor for (minor,) in table.execute("select minor from beacons")] == LISTED
    columns = "name, size, properties_Name, tags, serial, code, lit"
    assert table.execute(f"select {columns} from beacons where code is not null").fetchall() == [
        ('Zoë\'s "=1+1"', 2.5, "own", '["a",1]', 2**40, "x", None),
        ("estimote", None, None, None, None, "5", 1),
    ]


@pytest.mark.parametrize(
    ("options", "expected", "sent"),
    [
        (["-spat", 11, 41, 13, 43], [1, 2, 3], "bbox=11,41,13,43"),
        (["-where", "floor = '1' and minor < 6"], [1, 3, 5], "floor=1"),
        (["-where", "status = 'retired'"], [RETIRED], "status=retired"),
        (["-where", "name = 'b1'"], [1], "items"),
        (["-where", f"id = '{UUID}:1:4'"], [4], f"items/{UUID}:1:4"),
        (["-where", "last_seen >= '2025-02-01'"], [*NEVER_HEARD, HEARD_IN_JUNE], "datetime="),
        (["-dialect", "SQLite", "-sql", FIRST_HEARD_IN_2024], [HEARD_IN_JUNE], "items"),
    ],
)
def test_gdal_filters(fleet, options, expected, sent):
    found, requests = converted(fleet, *options)
    assert found == expected
    assert sent in requests


def test_gdal_reads_a_private_server_with_a_key(fleet, database):
    with Beacond("--private", database=database) as server:
        assert server.call("GET", ITEMS, key=None).json["code"] == "unauthorized"
        assert converted(server, "-oo", f"USERPWD=gis:{ADMIN_KEY}")[0] == LISTED
