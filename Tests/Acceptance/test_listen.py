"""`beacon listen` between a real Mosquitto and a real registry."""

import json
import signal
import subprocess
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from authority import Authority
from brokers import FLEET, Listener, Mosquitto, Publisher, theengs
from operations import stored_minors
from servers import Beacond, eventually, free_port

PASSWORD = "p@ss w/rd:1"
HEX = FLEET.replace("-", "").upper()


@pytest.fixture
def broker():
    with Mosquitto() as running:
        yield running


@pytest.fixture
def listener(server, broker):
    key = server.json("POST", "/v1/keys", {"name": "gateways", "role": "submit"})["key"]
    with Listener(server, broker.url, key=key) as running:
        running.says()
        yield running


def gateways(server):
    return {each["id"]: each["online"] for each in server.json("GET", "/v1/gateways")["gateways"]}


def sightings(server, major, minor):
    target = f"/v1/beacons/{FLEET}:{major}:{minor}/sightings?limit=10000"
    reply = server.call("GET", target)
    page = reply.json if reply.status == 200 else {}
    return page.get("sightings", []) + page.get("unplaced", [])


def stores(server, major, expected):
    eventually(lambda: stored_minors(server, major).keys() >= set(expected))
    assert stored_minors(server, major) == dict.fromkeys(expected, 1)


def iso(time):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ")


def every_source():
    """By gateway, a message for the minor that is its place in this list."""
    frame = f"0201061AFF4C000215{HEX}0001%04XC5"
    tag = f"iBeacon:{FLEET}-1-1"
    tasmota = {"UID": HEX, "MAJOR": "0001", "MINOR": "0002", "RSSI": -70, "STATE": "ON"}
    minew = {"type": "iBeacon", "mac": "C20000000003", "rssi": -70, "ibeaconUuid": HEX}
    minew |= {"ibeaconMajor": 1, "ibeaconMinor": 3}
    head = {"timestamp": iso(datetime.now(UTC)), "type": "Gateway", "mac": "C200000000AA"}
    ruuvi = {"gw_mac": "C2:00:00:00:00:BB", "rssi": -70, "data": frame % 4}
    return {
        "east wing": theengs("east wing", 1, 0),
        "hall": (
            f"espresense/devices/{tag}/hall",
            json.dumps({"id": tag, "rssi@1m": -59, "rssi": -70.2}),
        ),
        "porch": (
            "tele/porch/SENSOR",
            json.dumps({"Time": "2024-03-21T15:04:00", "IBEACON": tasmota}),
        ),
        "c2:00:00:00:00:aa": ("/gw/c200000000aa/status", json.dumps([head, minew])),
        "c2:00:00:00:00:bb": ("ruuvi/C2:00:00:00:00:BB/C2:00:00:00:00:04", json.dumps(ruuvi)),
        "c2:00:00:00:00:cc": ("ingics", f"$GPRP,C20000000005,C200000000CC,-70,{frame % 5}"),
    }


def heard_by(server, count):
    return [each["gateway"] for minor in range(count) for each in sightings(server, 1, minor)]


def test_the_usual_topics_are_followed_and_tell_gateways_apart(server, broker, listener):
    sources = every_source()
    broker.publish(*reversed(sources.values()))
    stores(server, 1, range(5))
    assert heard_by(server, 5) == list(sources)[:5]
    assert gateways(server) == dict.fromkeys(list(sources)[:5], True)
    # Tasmota's time names no zone.
    assert sightings(server, 1, 2)[0]["observed_at"] > iso(datetime.now(UTC) - timedelta(minutes=5))


def test_a_piped_log_names_the_same_gateways(server):
    sources = every_source()
    log = "".join(f"{topic} {payload}\n" for topic, payload in sources.values())
    server.beacon("import", "-", input="tele/porch/LWT Online\n" + log)
    assert heard_by(server, 6) == list(sources)


def test_other_topics_name_gateways_by_their_wildcards(server, broker):
    def plain(minor):
        reading = {"uuid": FLEET, "major": 1, "minor": minor, "rssi": -70, "mac": "c20000000001"}
        return json.dumps(reading)

    topics = ["--topic", "site/+/ble", "--topic", "scan/#", "--topic", "ingics", "--topic", "door"]
    with Listener(server, broker.url, *topics) as listener:
        listener.says()
        broker.publish(
            theengs("unheard", 1, 9),
            ("site/north/ble", plain(0)),
            ("scan/2/south/C20000000001", plain(1)),
            ("door", plain(2)),
            every_source()["c2:00:00:00:00:cc"],
        )
        stores(server, 1, [0, 1, 2, 5])
    assert heard_by(server, 6) == ["north", "2/south", "door", "c2:00:00:00:00:cc"]


def test_a_malformed_message_costs_only_itself(server, broker, listener):
    good = theengs("east", 1, 0)[1]
    bad = [good[:40], b"\xff\xfe\0{", "[" * 100_000, " " * 2_000_000 + good, "", "null", "[1,[]]"]
    bad += [theengs("east", 1, 99, rssi=rssi)[1] for rssi in (-1e300, "loud", -999)]
    bad += [theengs("east", 70_000, 99)[1], theengs("east", 1, 99, UTCtime="\x1b[2J")[1]]
    messages = [theengs("x" * 5000, 1, 99)]
    for minor, payload in enumerate(bad):
        messages += [("home/east/BTtoMQTT/C2", payload), theengs("east", 1, minor)]
    broker.publish(*messages)
    stores(server, 1, range(len(bad)))
    for cause in "is not JSON", "longer than", "major 70000", "below -200":
        assert cause in listener.log
    broker.publish(*[("home/east/BTtoMQTT/C2", "{")] * 500, theengs("east", 2, 0))
    stores(server, 2, [0])
    assert len(listener.log.splitlines()) < 40
    assert "\x1b" not in listener.log


def test_nothing_is_lost_or_repeated_when_the_broker_or_the_registry_dies(server, broker, listener):
    def publish(first):
        broker.publish(*[theengs("east", 1, minor) for minor in range(first, first + 300)])

    publish(0)
    stores(server, 1, range(300))
    broker.kill()
    listener.says("Cannot listen")
    broker.start()
    listener.says(times=2)
    # The registry dies with these on their way.
    publish(300)
    time.sleep(0.6)
    server.stop(signal.SIGKILL)
    publish(600)
    broker.publish(theengs("last", 1, 900))
    listener.says('through "last"')
    broker.kill()
    listener.says("wait on disk")
    server.start()
    stores(server, 1, range(901))
    broker.start()
    listener.says(times=3)
    publish(901)
    stores(server, 1, range(1201))
    eventually(lambda: listener.waiting() == 0)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_it_starts_with_neither_and_its_outbox_outlives_it(server, broker, how):
    server.stop()
    broker.kill()
    with Listener(server, broker.url) as listener:
        listener.says("Cannot listen")
        broker.start()
        listener.says()
        broker.publish(*[theengs("east", 1, minor) for minor in range(99)], theengs("last", 1, 99))
        if how == signal.SIGKILL:
            eventually(lambda: listener.waiting() == 100)
        listener.says('through "last"')
        assert listener.stop(how) == (0 if how == signal.SIGTERM else -how)
        assert listener.waiting() == 100
        server.start()
        listener.start()
        stores(server, 1, range(100))


def test_last_wills_and_retained_messages(server, broker):
    for name in "died", "revived":
        server.json("POST", "/v1/presence", {"presence": [{"gateway": name, "online": True}]})
    wills = [(f"home/{name}/LWT", "offline") for name in ("died", "revived", "scrapped")]
    broker.publish(*wills, ("home/stale/LWT", "online"), theengs("stale", 1, 0), retain=True)
    with Listener(server, broker.url) as listener:
        listener.says()
        broker.publish(theengs("revived", 1, 1), ("tele/lamp/LWT", "Online"))
        with Publisher(broker.port, will=("espresense/rooms/hall/status", "offline")) as hall:
            hall.send([("espresense/rooms/hall/status", "online")], retain=True)
            eventually(lambda: gateways(server).get("hall"))
        eventually(lambda: not gateways(server)["hall"] and not gateways(server)["died"])
        assert gateways(server) == {"died": False, "hall": False, "revived": True}
        stores(server, 1, [1])
        broker.publish(("espresense/rooms/hall/telemetry", '{"uptime":3}'))
        eventually(lambda: gateways(server)["hall"])


def test_still_beacons_are_thinned_and_tags_followed_even_through_an_outage(server, broker):
    for name, longitude in ("west", 21.0), ("east", 21.0005):
        server.json("PUT", f"/v1/gateways/{name}", {"latitude": 45, "longitude": longitude})
    server.json("PUT", f"/v1/beacons/{FLEET}:1:1", {"mobile": True})
    start = datetime.now(UTC) - timedelta(seconds=310)
    messages = [
        theengs(gateway, 1, minor, rssi, UTCtime=iso(start + timedelta(seconds=second)))
        for second in range(300)
        for minor in (0, 1)
        for gateway, rssi in zip(("west", "east"), (-55, -85)[:: 1 if second < 290 else -1])
    ]
    with Listener(server, broker.url) as listener:
        listener.says()
        server.stop()
        listener.says("Cannot learn")
        broker.publish(*messages, theengs("east", 1, 2))
        server.start()
        eventually(lambda: 2 in stored_minors(server, 1))
    counts = stored_minors(server, 1)
    assert counts[0] == 10
    assert 60 < counts[1] < 150
    assert server.json("GET", f"/v1/beacons/{FLEET}:1:1")["geometry"]["coordinates"][0] > 21.0004


def test_a_beacon_that_becomes_a_tag_is_noticed(server, broker, listener):
    server.json("PUT", f"/v1/beacons/{FLEET}:1:1", {"mobile": True})

    def is_followed():
        broker.publish(theengs("east", 1, 1))
        time.sleep(0.5)
        return len(sightings(server, 1, 1)) >= 4

    eventually(is_followed, seconds=50)


def test_a_clock_that_is_ahead_is_not_believed(server, broker, listener):
    now = datetime.now(UTC)
    broker.publish(theengs("east", 1, 0, UTCtime=iso(now + timedelta(hours=2))))
    stores(server, 1, [0])
    assert sightings(server, 1, 0)[0]["observed_at"] < iso(now + timedelta(minutes=5))
    listener.says("ahead")


def test_a_submit_key_is_enough_on_a_private_registry(postgres, broker):
    with Beacond("--private", database=postgres.new_database()) as server:
        key = server.json("POST", "/v1/keys", {"name": "gateways", "role": "submit"})["key"]
        with Listener(server, broker.url, key=key) as listener:
            listener.says()
            broker.publish(theengs("east", 1, 0))
            stores(server, 1, [0])
            assert "Cannot" not in listener.log


@pytest.fixture
def secure(authority):
    files = f"certfile {authority.folder}/server.crt", f"keyfile {authority.folder}/server.key"
    with Mosquitto(*files, login=("beacon", PASSWORD)) as running:
        yield running


@pytest.mark.parametrize("way", ["flags", "address", "variables"])
def test_tls_and_passwords(server, secure, authority, way):
    url, trusted = f"mqtts://localhost:{secure.port}", str(authority.certificate)
    variables = {"BEACON_MQTT_PASSWORD": PASSWORD}
    if way == "flags":
        arguments = [url, "--ca-file", trusted, "--username", "beacon"]
    elif way == "address":
        arguments = [url.replace("//", "//beacon:p%40ss%20w%2Frd%3A1@")]
        variables = {"SSL_CERT_FILE": trusted}
    else:
        arguments = []
        variables |= {"BEACON_MQTT_URL": url, "BEACON_MQTT_USERNAME": "beacon"}
        variables |= {"BEACON_MQTT_CA_FILE": trusted}
    with Listener(server, *arguments, **variables) as listener:
        listener.says()
        secure.kill()
        secure.start()
        listener.says(times=2)
        topic, payload = theengs("east", 1, 0)
        login = ["-u", "beacon", "-P", PASSWORD, "--cafile", trusted]
        address = ["-h", "localhost", "-p", str(secure.port)]
        subprocess.run(["mosquitto_pub", *address, *login, "-t", topic, "-m", payload], check=True)
        stores(server, 1, [0])
        assert PASSWORD not in Path(f"/proc/{listener.process.pid}/cmdline").read_text()
        assert listener.stop() == 0
        assert "p@ss" not in listener.log and "p%40ss" not in listener.log


def test_wrong_settings_end_it_with_their_cause(server, secure, authority, tmp_path):
    url, trusted = f"mqtts://beacon:s3cret@localhost:{secure.port}", authority.certificate
    (tmp_path / "empty.crt").touch()
    for status, cause, *arguments in (
        (1, "does not accept the login", url, "--ca-file", trusted),
        (1, "not trusted", url),
        (1, "not trusted", url, "--ca-file", Authority(tmp_path).certificate),
        (1, "another host", url.replace("localhost", "127.0.0.1"), "--ca-file", trusted),
        (1, "holds no certificate", url, "--ca-file", tmp_path / "empty.crt"),
        (1, "absent.crt", url, "--ca-file", tmp_path / "absent.crt"),
        (2, "use mqtts://", url.replace("mqtts", "mqtt"), "--ca-file", trusted),
        (2, "mqtt://HOST:PORT", url.replace("mqtts", "http")),
        (2, "whole level", url, "--topic", "a/#/b"),
    ):
        done = server.beacon("listen", *arguments, check=False, timeout=30)
        assert (done.returncode, cause in done.stderr) == (status, True), done.stderr
        assert "s3cret" not in done.stderr


def test_the_wrong_scheme_or_port_is_tried_again_and_said_once(server, broker, secure):
    plain, absent = broker.url.replace("mqtt", "mqtts"), f"mqtt://127.0.0.1:{free_port()}"
    for url in plain, secure.url, absent:
        with Listener(server, url) as listener:
            listener.says("Still trying")
            assert listener.stop() == 0
            assert "Listening" not in listener.log
