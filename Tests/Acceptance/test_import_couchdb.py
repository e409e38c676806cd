"""`beacon import` of CouchDB's databases and dumps."""

import base64
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest
from servers import ADMIN_KEY, Beacond

UUID = "00112233-4455-6677-8899-aabbccddeeff"
POINTS = "/places/_design/main/_spatial/points"


class Couch(BaseHTTPRequestHandler):
    """Answers `_all_docs` for one database, in shorter pages than it is asked for."""

    login = "Basic " + base64.b64encode(b"owner:p@ss/word").decode()

    def do_GET(self):
        self.server.heard.append(f"{self.path}\n{self.headers}")
        url = urlsplit(self.path)
        start = json.loads(parse_qs(url.query).get("startkey", ['""'])[0])
        rows = [
            {"id": id, "key": id, "value": {"rev": "7-a"}, "doc": {"_id": id, "_rev": "7-a"} | body}
            for id, body in sorted(self.server.documents.items())
            if id >= start
        ]
        if self.headers["Authorization"] != self.login:
            self.answer(401, {"error": "unauthorized"})
        elif url.path != "/old%2Fplaces/_all_docs":
            self.answer(404, {"error": "not_found"})
        elif len(self.server.heard) == self.server.failing_request:
            self.answer(500, {"error": "badarg"})
        else:
            self.answer(200, {"rows": rows[:200]})

    def answer(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def couch():
    with ThreadingHTTPServer(("127.0.0.1", 0), Couch) as mock:
        mock.heard, mock.failing_request = [], None
        mock.documents = {f'a+b &"é/{n:03}': {"n": n, "loc": [n / 10, 5]} for n in range(700)}
        mock.url = f"http://owner:p%40ss%2Fword@127.0.0.1:{mock.server_port}/old%2Fplaces"
        threading.Thread(target=mock.serve_forever, args=[0.02]).start()
        yield mock
        mock.shutdown()


def documents(server):
    rows = server.json("GET", "/places/_all_docs?include_docs=true")["rows"]
    return {
        row["id"]: {key: value for key, value in row["doc"].items() if key not in ("_id", "_rev")}
        for row in rows
        if not row["id"].startswith("_design/")
    }


def test_a_live_database_gets_its_own_credentials_and_never_ours(server, couch):
    done = server.beacon("import", couch.url)
    assert done.stdout == "Imported 700 documents.\n"
    assert documents(server) == couch.documents

    anonymous = server.beacon("import", "http://" + couch.url.split("@")[1], check=False)
    assert anonymous.returncode == 1
    assert "refused access" in anonymous.stderr
    assert "Authorization" not in couch.heard[-1]
    assert not any(ADMIN_KEY in request for request in couch.heard)

    couch.documents = {}
    assert server.beacon("import", couch.url).stdout == "Imported nothing.\n"
    missing = server.beacon("import", couch.url + "-typo", check=False)
    assert "no CouchDB database is there" in missing.stderr
    assert "word" not in missing.stderr


def test_an_interrupted_move_is_finished_without_undoing_later_changes(server, couch):
    couch.failing_request = 3
    stopped = server.beacon("import", couch.url, check=False)
    assert stopped.returncode == 1
    assert "status 500" in stopped.stderr
    moved = server.json("GET", "/places/_all_docs")["rows"]
    edited, deleted = [row for row in moved if row["id"] in couch.documents][:2]
    assert len(moved) < 700
    changes = [
        {"_id": edited["id"], "_rev": edited["value"]["rev"], "n": "newer"},
        {"_id": deleted["id"], "_rev": deleted["value"]["rev"], "_deleted": True},
    ]
    server.json("POST", "/places/_bulk_docs", {"docs": changes})

    server.beacon("import", couch.url)
    expected = couch.documents | {edited["id"]: {"n": "newer"}}
    del expected[deleted["id"]]
    assert documents(server) == expected
    before = server.json("GET", "/places")
    assert "700 already there" in server.beacon("import", couch.url).stdout
    assert server.json("GET", "/places") == before


def test_moving_from_another_registry_and_from_its_saved_answers(server, postgres):
    docs = [{"_id": f"d{n}", "name": f"{n}", "loc": [n / 10, 5], "n": 2**70} for n in range(1100)]
    key = "the-key-of-the-old-server"
    with Beacond(
        "--private", database=postgres.new_database(), environment={"BEACON_ADMIN_KEY": key}
    ) as old:
        old.json("POST", "/places/_bulk_docs", {"docs": docs}, key=key)
        server.beacon("import", old.url.replace("//", f"//admin:{key}@") + "/places/")
        dump = old.call("GET", "/places/_all_docs?include_docs=true", key=key).body.decode()
        answer = old.call("GET", POINTS, key=key).body.decode()
    assert documents(server) == {doc.pop("_id"): doc for doc in docs}

    def points(registry):
        return {row["id"]: row["geometry"] for row in registry.json("GET", POINTS)["rows"]}

    for saved in (dump, answer):
        with Beacond(database=postgres.new_database()) as new:
            new.beacon("import", "-", input=saved)
            assert points(new) == points(server)


def test_a_document_that_is_refused_costs_only_itself(server):
    docs = [
        {"_id": "first"},
        {"_id": "reserved", "_own": 1},
        {"_id": "line", "geometry": {"type": "LineString", "coordinates": [[0, 0], [1, 1]]}},
        {"_id": "large", "text": "x" * 2**20},
        {"name": "no id"},
    ]
    dump = '{"docs":[\n' + ",\n".join(map(json.dumps, docs)) + "]}"
    for summary in ("2 documents; 3 refused", "0 documents; 2 already there; 3 refused"):
        done = server.beacon("import", "-", input=dump, check=False)
        assert (done.returncode, done.stdout) == (3, f"Imported {summary}.\n")
        for line, id in enumerate(["reserved", "line", "large"], 3):
            assert f'line {line}: refused: "{id}": ' in done.stderr
    assert len(documents(server)) == 2


def test_a_record_reaches_a_beacon_that_has_only_been_heard(server):
    heard = {"uuid": UUID, "major": 1, "minor": 2, "latitude": 50, "longitude": 10}
    server.json("POST", "/v1/sightings", {"sightings": [heard]})
    dump = json.dumps({"docs": [{"_id": f"{UUID}:1:2", "name": "Door"}]})
    server.beacon("import", "-", input=dump)
    value = server.json("GET", f"/v1/beacons/{UUID}:1:2")["value"]
    assert (value["name"], value["sightings"]) == ("Door", 1)


def test_documents_with_an_identity_become_beacons(server, couch):
    record = {"uuid": UUID.upper(), "major": 1, "latitude": 50, "longitude": 10, "firmware": "2.1"}
    couch.documents = {f"h{n}": record | {"minor": n, "name": "Old"} for n in range(3)}
    couch.documents["note"] = {"text": "no identity"}
    done = server.beacon("import", couch.url, "--as", "beacons")
    assert done.stdout == "Imported 3 beacons and 1 document.\n"
    server.json("PATCH", f"/v1/beacons/{UUID}:1:0", {"name": "New"})
    server.json("DELETE", f"/v1/beacons/{UUID}:1:1")
    server.beacon("import", couch.url, "--as", "beacons")
    rows = server.json("GET", "/v1/beacons")["rows"]
    assert [(row["value"]["minor"], row["value"]["name"]) for row in rows] == [
        (0, "New"),
        (2, "Old"),
    ]
    assert rows[1]["geometry"]["coordinates"] == [10, 50]
    assert rows[1]["value"]["properties"] == {"_id": "h2", "firmware": "2.1"}
