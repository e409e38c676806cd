"""What the tests of backups and deployments share: sample data, load, and the operator's tools."""

import contextlib
import http.client
import itertools
import socket
import subprocess
import threading

from servers import BIN, eventually

FLEET = "b9407f30-f5f8-466e-aff9-25556b57fe6d"
SPATIAL = "/places/_design/main/_spatial/points"
PHOTO = b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 2
# Each line means something to COPY or to psql.
AWKWARD = 'Zażółć\t"it\'s"\n\\.\n\\! echo\nCOPY public.keys (id) FROM stdin;\n\0 \\N 🛰'


def beacon_id(major, minor):
    return f"{FLEET}:{major}:{minor}"


def sighting(major, minor, second=0):
    return {
        "uuid": FLEET,
        "major": major,
        "minor": minor,
        "latitude": 45.25 + minor * 7919 % 101 / 1e4 + second / 1e6,
        "longitude": 21.01 + minor * 104729 % 103 / 1e4,
        "rssi": -60 - second,
        "accuracy": 5,
        "observed_at": f"2025-03-01T10:00:{second:02}.125Z",
    }


def report(server, sightings, **options):
    return server.json("POST", "/v1/sightings", {"sightings": sightings}, **options)


def fill(server):
    """Puts something in every table, and returns a key of each role and a revoked one."""
    roles = {"read": "read", "submit": "submit", "admin": "admin", "revoked": "submit"}
    keys = {
        name: server.json("POST", "/v1/keys", {"name": name, "role": role})
        for name, role in roles.items()
    }
    heard = [sighting(1, minor, second) for minor in range(1, 6) for second in range(4)]
    heard[0] |= {"name": "Café \\N", "battery": 9, "mac": "c4:7c:8d:6a:00:01", "tx_power": -59}
    report(server, heard, key=keys["submit"]["key"])
    report(server, [sighting(1, 1, 30)], key=keys["revoked"]["key"])
    server.json("DELETE", f"/v1/keys/{keys['revoked']['id']}")

    surveyed = {"latitude": 45.2501, "longitude": 21.0102, "floor": "2"}
    edits = {2: surveyed | {"properties": {"note": AWKWARD}}, 3: {"status": "retired"}}
    for minor, edit in edits.items():
        server.json("PATCH", f"/v1/beacons/{beacon_id(1, minor)}", edit)
    server.json("DELETE", f"/v1/beacons/{beacon_id(1, 4)}")
    form = b'--edge\r\nContent-Disposition: form-data; name="photo"\r\n\r\n%b\r\n--edge--\r\n'
    multipart = {"Content-Type": "multipart/form-data; boundary=edge"}
    server.json("POST", f"/v1/beacons/{beacon_id(1, 2)}/photo", form % PHOTO, headers=multipart)
    first = server.json("PUT", "/places/kiosk", {"loc": [21.02, 45.26], "z": 1, "a": AWKWARD})
    server.json("PUT", "/places/kiosk", {"_rev": first["rev"], "loc": [21.03, 45.26], "z": 2})
    return {name: key["key"] for name, key in keys.items()} | {"first_rev": first["rev"]}


def answers(server):
    """All that can be read of what `fill` wrote."""
    targets = [
        f"{SPATIAL}?bbox=0,-10,50,50",
        "/v1/beacons?limit=10000",
        "/v1/beacons?status=retired",
        "/v1/beacons?lat=45.25&lon=21.01&limit=50",
        "/v1/keys",
        "/places/_all_docs?include_docs=true",
        "/places/_changes",
    ] + [f"/v1/beacons/{beacon_id(1, minor)}/sightings" for minor in (1, 2, 3, 5)]
    found = {target: server.json("GET", target) for target in targets}
    return found | {"/v1/keys": listed_keys(server)}


def listed_keys(server, **options):
    """Without when each was last used, which asking with one changes."""
    keys = server.json("GET", "/v1/keys", **options)["keys"]
    return {"keys": [{name: key[name] for name in key.keys() - {"last_used_at"}} for key in keys]}


def stored_minors(server, major):
    """How many sightings each beacon of one major has."""
    rows = server.json("GET", f"/v1/beacons?major={major}&limit=10000")["rows"]
    return {row["value"]["minor"]: row["value"]["sightings"] for row in rows}


class Load:
    """Writers that each create beacons of three sightings, until the `with` ends."""

    MAJOR = 9

    def __init__(self, *servers):
        self.acknowledged = []
        self.failures = []
        self.minors = itertools.count()
        self.stopping = threading.Event()
        self.threads = [threading.Thread(target=self.write, args=[each]) for each in servers]

    def __enter__(self):
        for thread in self.threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self.stopping.set()
        for thread in self.threads:
            thread.join()

    def wait_for_more(self, count=20):
        goal = len(self.acknowledged) + count
        eventually(lambda: len(self.acknowledged) >= goal)

    def write(self, server):
        while (minor := next(self.minors)) < 9_000 and not self.stopping.wait(0.02):
            batch = [sighting(self.MAJOR, minor, second) for second in range(3)]
            try:
                status = server.call("POST", "/v1/sightings", {"sightings": batch}).status
            except (OSError, http.client.HTTPException) as error:
                status = error
            if status == 200:
                self.acknowledged.append(minor)
            else:
                self.failures.append(status)


def beacond(server, *arguments, check=True, **options):
    """Runs a subcommand with the data directory and database of `server`, which may be stopped."""
    command = [BIN / "beacond", *map(str, arguments)]
    done = subprocess.run(
        command, env=server.environment, capture_output=True, check=False, timeout=180, **options
    )
    done.stderr = done.stderr.decode()
    assert done.returncode == 0 or not check, done.stderr
    return done


@contextlib.contextmanager
def listening(command, port, **options):
    """Runs a program for the length of a `with`, which begins once it takes connections."""
    with subprocess.Popen(list(map(str, command)), **options) as process:

        def accepts():
            assert process.poll() is None, f"{command[0]} ended"
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        try:
            eventually(accepts)
            yield process
        finally:
            process.terminate()


def run_suite(url, key, prefix=()):
    """Runs Tests/Integration against a server."""
    environment = {"PATH": f"{BIN}:/usr/bin:/bin", "BEACON_URL": url, "BEACON_KEY": key}
    command = [*prefix, BIN / "beacon-integration"]
    done = subprocess.run(
        command, env=environment, capture_output=True, text=True, check=False, timeout=600
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
