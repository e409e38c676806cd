"""A long job outlives its client and its server, and leaves what an undisturbed one does."""

import signal

from servers import Beacond, eventually

UUID = "b9407f30-f5f8-466e-aff9-25556b57fe6d"
BEACONS = 300


def report(server, key, latitude, rssi):
    place = {"uuid": UUID, "major": 1, "latitude": latitude, "longitude": 8, "rssi": rssi}
    sightings = [
        place | {"minor": minor, "observed_at": f"2025-03-01T10:0{minute}:00Z"}
        for minor in range(BEACONS)
        for minute in range(3)
    ]
    server.json("POST", "/v1/sightings", {"sightings": sightings}, key=key)


def test_an_erasure_finishes_after_its_server_is_killed(postgres):
    database = postgres.new_database()
    with Beacond(database=database) as server:
        honest, faulty = (
            server.json("POST", "/v1/keys", {"name": "app", "role": "submit"}) for _ in range(2)
        )
        report(server, honest["key"], 47, -70)
        before = server.json("GET", "/v1/beacons")["rows"]
        report(server, faulty["key"], 47.0003, -40)

        begun = server.call("DELETE", f"/v1/sightings?key_id={faulty['id']}&wait=0")
        assert begun.status == 202
        job = begun.headers["Location"].removeprefix(server.url)
        eventually(lambda: server.json("GET", job)["removed"])
        server.stop(signal.SIGKILL)
        assert postgres.sql("select count(*) from jobs where finished_at is null", database) == "1"

        server.start()
        with Beacond(database=database) as other:
            eventually(lambda: "finished_at" in other.json("GET", job))
            done = other.json("GET", job)
            assert (done["removed"], done["beacons_done"]) == (3 * BEACONS, BEACONS)
            assert other.json("GET", "/v1/beacons")["rows"] == before
