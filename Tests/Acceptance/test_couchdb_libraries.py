"""The `couchdb` and `pycouchdb` packages, unmodified, doing what apps do with them."""

import queue
import threading

import couchdb
import pycouchdb
import pytest
from pycouchdb.exceptions import Conflict, FeedReaderExited, NotFound
from servers import ADMIN_KEY

BEACON = "b9407f30-f5f8-466e-aff9-25556b57fe6d:1:2"


def with_key(server):
    return f"http://app:{ADMIN_KEY}@127.0.0.1:{server.port}/"


def follow_two_changes(read_feed, write):
    """The second write waits until the first has arrived, so the feed is open by then."""
    changes = queue.Queue()
    threading.Thread(target=read_feed, args=[changes.put], daemon=True).start()
    for name in ["first", "second"]:
        write({"_id": name, "n": 1})
        change = changes.get(timeout=60)
        assert (change["id"], change["doc"]["n"]) == (name, 1)


class TestCouchDB:
    @pytest.fixture
    def db(self, server):
        couch = couchdb.Server(with_key(server))
        assert (couch.version(), list(couch)) == ("1.6.1", ["places"])
        return couch["places"]

    def test_one_document(self, db):
        db["a b/ü"] = {"name": "café", "loc": [1.5, 2]}
        document, stale = db["a b/ü"], db["a b/ü"]
        assert (document["name"], document.rev[:2]) == ("café", "1-")
        document["name"] = "bar"
        db.save(document)
        assert (db["a b/ü"]["name"], db["a b/ü"].rev[:2]) == ("bar", "2-")
        assert db.get("a b/ü", rev=stale.rev)["name"] == "café"
        with pytest.raises(couchdb.ResourceConflict):
            db.save(stale)
        del db["a b/ü"]
        assert "a b/ü" not in db and db.get("a b/ü") is None

        new_id, revision = db.save({"n": 1}, batch="ok")
        assert db.commit()["ok"] and revision is None and db[new_id]["n"] == 1

    def test_many_documents(self, db):
        documents = [{"_id": f"d{n:02}", "n": n} for n in range(25)]
        assert all(ok for ok, _, _ in db.update(documents))
        results = db.update([{"_id": "d00"}, documents[1] | {"_deleted": True}])
        assert isinstance(results[0][2], couchdb.ResourceConflict) and results[1][0]
        del documents[1]
        assert (len(db), list(db)) == (24, [document["_id"] for document in documents])
        paged = db.iterview("_all_docs", batch=10, include_docs=True)
        assert [dict(row.doc) for row in paged] == documents
        assert [row.id for row in db.view("_all_docs")["d03":"d05"]] == ["d03", "d04", "d05"]
        assert [row.id for row in db.view("_all_docs", keys=["d09", "x"])] == ["d09", None]

    def test_changes(self, db):
        def read_feed(deliver):
            feed = db.changes(feed="continuous", heartbeat=20, include_docs=True, limit=2)
            for change in feed:
                deliver(change)

        follow_two_changes(read_feed, db.save)
        since = db.changes()["last_seq"]
        del db["first"]
        [change] = db.changes(feed="longpoll", since=since)["results"]
        assert (change["id"], change["deleted"]) == ("first", True)

    def test_a_beacons_document_is_its_record(self, db, server):
        db[BEACON] = {"name": "door", "loc": [21, 45]}
        _, _, answer = db.resource("_design", "main", "_spatial").get_json(
            "points", bbox="20,44,22,46"
        )
        assert [row["value"]["name"] for row in answer["rows"]] == ["door"]
        server.json("PATCH", f"/v1/beacons/{BEACON}", {"name": "gate"})
        assert db[BEACON]["name"] == "gate"

    def test_errors_become_the_librarys_own(self, db, server):
        with pytest.raises(couchdb.Unauthorized):
            couchdb.Server(server.url)["places"].save({})
        with pytest.raises(couchdb.PreconditionFailed):
            couchdb.Server(with_key(server)).create("places")
        with pytest.raises(couchdb.ServerError, match="views are not supported"):
            list(db.view("main/by_name"))


class TestPyCouchDB:
    @pytest.fixture
    def db(self, server):
        couch = pycouchdb.Server(with_key(server), authmethod="basic")
        assert (couch.version(), list(couch)) == ("1.6.1", ["places"])
        return couch.database("places")

    def test_one_document(self, db):
        first = db.save({"name": "café"})
        assert db.get(first["_id"]) == first
        second = db.save(first | {"name": "bar"})
        assert (db.get(first["_id"])["name"], second["_rev"][:2]) == ("bar", "2-")
        with pytest.raises(Conflict):
            db.save(first)
        db.delete(first["_id"])
        assert first["_id"] not in db
        with pytest.raises(NotFound):
            db.get(first["_id"])

    def test_many_documents(self, db):
        documents = db.save_bulk([{"_id": f"d{n}", "n": n} for n in range(5)])
        assert [row["doc"] for row in db.all()] == documents
        db.delete_bulk(documents[:2])
        assert len(db) == 3
        assert db.all(keys=["d4", "d2"], flat="id", as_list=True) == ["d4", "d2"]

    def test_changes(self, db):
        def read_feed(deliver):
            def read(change, db):
                deliver(change)
                if change["id"] == "second":
                    raise FeedReaderExited

            db.changes_feed(read, include_docs="true")

        follow_two_changes(read_feed, db.save)
        since, changes = db.changes_list()
        assert [change["id"] for change in changes] == ["first", "second"]
        db.delete("first")
        assert [change["deleted"] for change in db.changes_list(since=since)[1]] == [True]
