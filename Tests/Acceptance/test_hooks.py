"""Hooks on the wire. Every address here is a receiver of the test's own, on loopback."""

import contextlib
import itertools
import json
import shlex
import signal
import ssl
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from operations import beacon_id, beacond, report, sighting
from receiver import Receiver, all_events
from servers import Beacond, eventually
from standardwebhooks import Webhook, WebhookVerificationError
from usage import metrics
from wards import iso

MINORS = itertools.count()


def run_down(server, name="Door"):
    """Registers a beacon, and reports a low battery."""
    minor = next(MINORS)
    server.json("PUT", f"/v1/beacons/{beacon_id(1, minor)}", {"name": name})
    report(server, [sighting(1, minor) | {"battery": 4, "observed_at": iso(time.time())}])


def failure(receiver, server):
    return eventually(lambda: receiver.state(server)["failures"])[0]["reason"]


def test_the_reference_library_verifies_a_delivery_and_text_stays_text(server):
    name = 'Süd "1"\n<!channel> @here *now* \0'
    with Receiver() as plain, Receiver() as chat, Receiver() as other:
        plain.subscribe(server, events=["beacon.low_battery"])
        chat.hook = json.loads(
            server.beacon("hooks", "create", chat.url, "--text", "-f", "json").stdout
        )
        other.subscribe(server, events=["zone.*"])
        server.json("PUT", f"/places/{beacon_id(2, 1)}", {"name": name})
        report(server, [sighting(2, 1) | {"battery": 4, "observed_at": iso(time.time())}])
        (event,), (message,) = plain.accepted(1), chat.accepted(1)

    assert [event] == all_events(server)
    assert event.keys() == {"id", "type", "timestamp", "data"} and event["data"]["name"] == name
    assert message == {
        "text": 'Beacon “Süd "1" ＜!channel＞ ＠here ＊now＊  ” (2:1) has a low battery: 4%. '
        f"When: {event['timestamp'][:19]}Z."
    }
    (attempt,) = plain.attempts
    assert attempt.headers["webhook-id"] == event["id"] and not other.attempts
    with pytest.raises(WebhookVerificationError):
        Webhook(chat.hook["secret"]).verify(attempt.body, dict(attempt.headers))
    assert (
        plain.hook["secret"][6:] not in server.call("GET", "/v1/hooks").body.decode() + server.log
    )

    line = server.beacon("watch", "--events", "--since", 0, "--limit", 1).stdout
    assert line.count("\n") == 1 and r'beacon.low_battery  Beacon Süd "1"\n<!channel>' in line
    watched = server.beacon(
        "watch", "--event", "beacon.*", "--since", 0, "--limit", 1, "-f", "json"
    )
    assert json.loads(watched.stdout) == event
    assert "all but zones, as text" in server.beacon("hooks").stdout
    server.beacon("hooks", "delete", chat.hook["id"])
    assert chat.url not in server.beacon("hooks").stdout


def test_failures_are_shown_and_retried_later_each_time_and_in_order(server):
    statuses = iter([500, 503, 200, 200])
    with Receiver(lambda _: next(statuses)) as flaky, Receiver(lambda _: 410) as gone:
        for receiver in flaky, gone:
            receiver.subscribe(server)
        run_down(server)
        run_down(server)
        assert "answered 5" in failure(flaky, server)
        assert flaky.accepted(2) == all_events(server)
        first, second, third, _ = flaky.attempts
        assert first.body == second.body == third.body
        assert second.time - first.time > 0.8 and third.time - second.time > 1.6
        eventually(lambda: flaky.state(server)["waiting"] == 0)
        state = flaky.state(server)
        assert state["failing"] == 0 and "delivered_at" in state
        assert [each["reason"][-3:] for each in state["failures"]] == ["503", "500"]
        assert len(gone.attempts) == 1 and gone.state(server)["disabled"]
    assert "disabled: the receiver answered 410" in server.beacon("hooks").stdout
    assert "answered 503" in server.beacon("hooks", "list", "--failures").stdout
    assert metrics(server)["beacond_hooks_failing"] == 1


def test_receivers_that_hang_hold_up_no_other_hook_nor_a_stop(server):
    with contextlib.ExitStack() as stack:
        stuck = stack.enter_context(Receiver(lambda _: None))
        for _ in range(40):
            stuck.subscribe(server)
        run_down(server)
        eventually(lambda: len(stuck.attempts) == 40)
        sound = stack.enter_context(Receiver()).subscribe(server)
        run_down(server)
        sound.accepted(1)
        assert server.stop() == 0
        assert "is failing" not in server.log, "it waited until they timed out"


def test_no_redirect_is_followed_and_no_proxy_used(postgres):
    with Receiver() as elsewhere, Receiver(lambda _: 307, {"Location": elsewhere.url}) as moved:
        proxies = dict.fromkeys(["http_proxy", "ALL_PROXY"], elsewhere.url.removesuffix("/in"))
        with Beacond(database=postgres.new_database(), environment=proxies) as server:
            moved.subscribe(server)
            run_down(server)
            assert "redirects are not followed" in failure(moved, server)
        assert moved.attempts and not elsewhere.attempts


def test_a_private_address_is_refused_when_the_hook_is_made_and_when_it_connects(postgres):
    database = postgres.new_database()
    with Receiver() as receiver:
        hosts = ["127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]"]
        urls = [f"http://{host}:{receiver.port}/in" for host in hosts]
        with Beacond(database=database) as lenient:
            for url in urls:
                receiver.subscribe(lenient, url=url)
        with Beacond("--hook-allow", "127.0.0.2/31", database=database) as strict:
            for url in urls:
                reply = strict.call("POST", "/v1/hooks", {"url": url})
                assert reply.status == 400 and "--hook-allow" in reply.json["reason"]
            run_down(strict)

            def hooks():
                return strict.json("GET", "/v1/hooks")["hooks"]

            eventually(lambda: all(hook["failures"] for hook in hooks()))
            assert all("--hook-allow" in hook["failures"][0]["reason"] for hook in hooks())
            assert not receiver.attempts
        with Beacond("--hook-allow", "localhost", database=database) as by_name:
            eventually(lambda: "delivered_at" in by_name.json("GET", "/v1/hooks")["hooks"][1])
        assert [each.headers["Host"] for each in receiver.attempts] == [
            f"localhost:{receiver.port}"
        ]
    refusal = beacond(by_name, "serve", "--port", 0, "--hook-allow", "localhost:80", check=False)
    assert refusal.returncode == 2 and "no scheme or port" in refusal.stderr


def test_https_needs_a_certificate_that_the_system_trusts(server, authority, tmp_path):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(authority.folder / "server.crt", authority.folder / "server.key")
    with Receiver(tls=context) as receiver:
        receiver.subscribe(server, url=f"https://localhost:{receiver.port}/in")
        run_down(server)
        assert "certificate" in failure(receiver, server) and not receiver.attempts
        server.stop()
        program = tmp_path / "beacond"
        command = shlex.join([*authority.trusted, str(server.program)])
        program.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        program.chmod(0o700)
        with Beacond(database=server.environment["DATABASE_URL"], program=program) as trusting:
            try:
                assert receiver.accepted(1) == all_events(trusting)
            finally:
                # proot ignores SIGTERM, and on this ends what it runs.
                trusting.stop(signal.SIGQUIT)


def test_time_causes_each_event_once_on_two_servers(postgres):
    flags, database = ["--beacon-silence", 2, "--gateway-silence", 2], postgres.new_database()
    with (
        Beacond(*flags, database=database) as first,
        Beacond(*flags, database=database) as second,
        Receiver() as receiver,
        ThreadPoolExecutor() as threads,
    ):
        receiver.subscribe(first)
        waiting = threads.submit(second.json, "GET", "/v1/events?type=gateway.offline&wait=50")
        first.json("POST", "/v1/presence", {"presence": [{"gateway": "hall", "online": True}]})
        run_down(first)
        report(first, [sighting(3, 1) | {"battery": 1}])
        first.json("PUT", f"/v1/beacons/{beacon_id(3, 2)}", {})
        assert [event["data"]["gateway"] for event in waiting.result()["events"]] == ["hall"]
        receiver.accepted(4)
        # Both servers look again meanwhile.
        assert not second.json("GET", "/v1/events?since=now&wait=2")["events"]
        types = ["beacon.low_battery", "beacon.silent", "gateway.offline", "gateway.online"]
        assert sorted(event["type"] for event in receiver.accepted()) == types

        expected = {"low_battery": 1, "silent": 1, "never_heard": 1, "moved": 0, "misplaced": 0}
        seen = metrics(second)
        assert {
            p: seen[f'beacond_beacons_with_problem{{problem="{p}"}}'] for p in expected
        } == expected
        assert seen["beacond_gateways_offline"] == seen["beacond_gateways_unplaced"] == 1


def test_what_a_hook_has_yet_to_deliver_survives_a_backup(server, postgres, tmp_path):
    with Receiver(lambda _: 503) as receiver:
        receiver.subscribe(server)
        run_down(server)
        events = all_events(server)
        beacond(server, "backup", tmp_path / "dump")
        server.stop()
        receiver.answer = lambda _: 200
        with Beacond(database=postgres.new_database()) as restored:
            beacond(restored, "restore", tmp_path / "dump")
            assert receiver.accepted(1) == events == all_events(restored)
