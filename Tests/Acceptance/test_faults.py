"""Writers and readers run through each fault, and then the audit."""

import contextlib
import json
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from breakage import FragilePostgres, Relay, signal_all, stopped
from receiver import Receiver
from servers import Beacond, eventually
from workload import POINTS, ROUNDS, Workload

REFUSED = [("write", 503), ("read", 503)]


@pytest.fixture(scope="module")
def cluster():
    with FragilePostgres() as running:
        yield running


@pytest.fixture
def database(cluster):
    return cluster.new_database()


@pytest.fixture
def load(database):
    with Beacond(database=database) as server:
        yield Workload(server)


def assert_never_down(load):
    """The one process answered every request, and never refused a stale read."""
    assert {status for _, status in load.outcomes} <= {200, 201, 404, 503}
    assert {status for client, status in load.outcomes if client == "stale"} == {200}


def test_the_audit_notices_damage(cluster, database, load):
    with load:
        load.wait_until_served()
    load.audit(database)
    for damage, complaint in [
        ("update events set data = '{}' where type = 'zone.left'", "did not arrive"),
        ("delete from events where type = 'zone.entered'", "missing or repeated"),
        ("update documents set heard_name = 'unseen'", "index differs"),
        ("update contributions set sightings = sightings + 1", "miscounted"),
        ("delete from sightings where observed_at = to_timestamp(1700000000)", "lost"),
    ]:
        cluster.sql(damage, database)
        with pytest.raises(AssertionError, match=complaint):
            load.audit(database)


@pytest.mark.parametrize("when", ["before", "after"])
def test_server_killed_in_mid_commit(cluster, database, load, when):
    with load:
        for _ in range(ROUNDS):
            load.wait_until_served()
            with cluster.commit_held(database, when):
                load.server.stop(signal.SIGKILL)
            load.server.start()
        load.wait_until_served()
    load.audit(database)


@pytest.mark.parametrize("when", ["before", "after"])
def test_postgres_killed_in_mid_commit(cluster, database, load, when):
    with load:
        for _ in range(ROUNDS):
            load.wait_until_served()
            with cluster.commit_held(database, when):
                cluster.kill()
                load.wait_for(*REFUSED, ("stale", 200))
                cluster.start()
        load.wait_until_served()
    assert_never_down(load)
    load.audit(database)


def test_killed_at_random_moments(cluster, database, load):
    with load:
        for _ in range(ROUNDS):
            load.wait_for(("write", 200), times=load.chance.randint(5, 30))
            cluster.kill()
            cluster.start()
            load.wait_for(("write", 200), times=load.chance.randint(5, 30))
            load.server.stop(signal.SIGKILL)
            load.server.start()
        load.wait_until_served()
    load.audit(database)


def test_every_event_arrives_though_servers_die_and_receivers_fail(database, load):
    """Each of two servers is killed while the receiver keeps it, or the other, waiting."""
    receiver, first = load.wards.receiver, load.server

    def wait_for_attempts(count):
        goal = len(receiver.attempts) + count
        eventually(lambda: len(receiver.attempts) >= goal)

    with Beacond(database=database) as second, Receiver(lambda _: None) as stuck, load:
        stuck.subscribe(first)
        for victim, survivor in [(first, second), (second, first)] * ROUNDS:
            load.server = survivor
            receiver.answer = lambda _: 500
            wait_for_attempts(1)
            receiver.answer = lambda _: None
            eventually(lambda: receiver.attempts[-1].status is None)
            victim.stop(signal.SIGKILL)
            receiver.answer = lambda _: 200
            wait_for_attempts(5)
            victim.start()
            load.wait_until_served()
        assert stuck.attempts and receiver.state(first)["failures"]
    load.audit(database)


def test_private_database_outlives_either_being_killed():
    with Beacond() as server:
        folder = server.home / ".local/share/beacond/postgres"
        with Workload(server) as load:
            for _ in range(ROUNDS):
                load.wait_until_served()
                parent = int((folder / "data/postmaster.pid").read_text().split()[0])
                signal_all([parent], signal.SIGKILL)
                eventually(lambda gone=parent: runs_as_another(folder, gone))
                load.wait_until_served()
                server.stop(signal.SIGKILL)
                server.start()
            load.wait_until_served()
        load.audit((folder / "owner.lock").read_text())


def runs_as_another(folder, parent):
    with contextlib.suppress(FileNotFoundError):
        words = (folder / "data/postmaster.pid").read_text().split()
        return "ready" in words and words[0] != str(parent)


def test_connections_cut(cluster, database):
    relay = Relay(cluster.port)
    detour = database.replace(f":{cluster.port}/", f":{relay.port}/")
    with relay, Beacond(database=detour) as server:
        with Workload(server) as load:
            for _ in range(ROUNDS):
                load.wait_until_served()
                relay.cuts_after = lambda sent: b"COMMIT\0" in sent
                load.wait_for(("write", 503), ("edit", 503), times=3)
                relay.cuts_after = lambda _: load.chance.random() < 0.05
                eventually(lambda goal=relay.cuts + 25: relay.cuts >= goal)
                relay.cuts_after = lambda _: False
            load.wait_until_served()
        assert_never_down(load)
        load.audit(database)


def test_frozen_database(cluster, database, load):
    with load:
        load.wait_until_served()
        with cluster.frozen():
            load.wait_for(*REFUSED, ("edit", 503), ("stale", 200))
            assert load.server.call("GET", "/health").status == 200
        load.wait_until_served()
    print("seconds until 503:", dict(load.longest_refusal))
    assert_never_down(load)
    load.audit(database)


def test_full_disk(monkeypatch):
    cluster = FragilePostgres()
    library, full = cluster.directory / "full_disk.so", cluster.directory / "full"
    source = Path(__file__).with_name("full_disk.c")
    subprocess.run(["clang", "-shared", "-fPIC", "-o", library, source, "-ldl"], check=True)
    monkeypatch.setenv("LD_PRELOAD", str(library))
    monkeypatch.setenv("FULL_DISK_FLAG", str(full))

    with cluster, Beacond(database=cluster.url()) as server:
        with Workload(server) as load:
            for _ in range(ROUNDS):
                load.wait_until_served()
                full.touch()
                load.wait_for(("write", 503), ("read", 200), times=10)
                full.unlink()
            load.wait_until_served()

            # With no room for its next log file, PostgreSQL itself goes down.
            full.touch()
            cluster.run("psql", "-c", "select pg_switch_wal()", cluster.url(), check=False)
            load.wait_for(*REFUSED, ("stale", 200))
            eventually(lambda: not (cluster.data / "postmaster.pid").exists())
            full.unlink()
            cluster.start()
            load.wait_until_served()
        assert "No space left on device" in server.log
        assert_never_down(load)
        load.audit(cluster.url())


def back_up_by_dump(cluster, database):
    dump = cluster.directory / "dump"
    cluster.run("pg_dump", "--format=custom", "--file", dump, database)
    return lambda: cluster.run("pg_restore", "--clean", "--dbname", database, dump)


def back_up_files(cluster, _):
    copy = cluster.directory / "copy"
    cluster.run("pg_basebackup", "-D", copy, "--checkpoint=fast", "-N", "-d", cluster.url())

    def restore():
        cluster.stop("immediate")
        shutil.rmtree(cluster.data)
        copy.rename(cluster.data)
        cluster.start()

    return restore


@pytest.mark.parametrize("back_up", [back_up_by_dump, back_up_files])
def test_database_restored_to_an_earlier_state(cluster, database, load, back_up):
    """One server sees the numbers go back. Another sleeps until they have passed its own."""
    with load:
        load.wait_until_served()
    restore, earlier = back_up(cluster, database), load.checkpoint()
    with load:
        load.wait_until_served()
    load.server.json("PUT", "/places/lost", {"loc": [5, 5]})
    load.server.json("PUT", f"/v1/beacons/{'d' * 32}:1:1", {"latitude": 5, "longitude": 5})
    load.server.beacon("sync")

    with Beacond(database=database) as sleeper:
        seen = sleeper.json("GET", "/v1/changes?since=0")
        assert "lost" in [row["id"] for row in sleeper.json("GET", POINTS)["rows"]]
        with stopped(sleeper.process.pid):
            restore()
            load.rewind(earlier)
            eventually(lambda: load.server.call("GET", "/ready").status == 200)
            load.audit(database)
            with load:
                eventually(lambda: update_seq(load.server) > seen["update_seq"])
        load.audit(database)
        eventually(lambda: sleeper.call("GET", "/ready").status == 200)
        assert sleeper.json("GET", POINTS) == load.server.json("GET", POINTS)

    resumed = f"/v1/changes?since={seen['update_seq']}&epoch={seen['epoch']}"
    changes = load.server.json("GET", resumed)
    assert changes["reset"]
    assert changes["rows"] == load.server.json("GET", "/v1/changes?since=0")["rows"]

    assert "restored" in load.server.beacon("sync").stderr
    copied = load.server.beacon("query", "--offline", "--format", "json").stdout
    assert json.loads(copied)["rows"] == load.server.json("GET", "/v1/beacons")["rows"]


def update_seq(server):
    return server.json("GET", "/places")["update_seq"]
