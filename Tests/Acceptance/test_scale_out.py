"""Many servers on one database, failover, PgBouncer and Citus."""

import contextlib
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from operations import (
    SPATIAL,
    Load,
    answers,
    beacon_id,
    beacond,
    fill,
    listening,
    report,
    run_suite,
    sighting,
    stored_minors,
)
from servers import ADMIN_KEY, CHECKOUT, Beacond, Postgres, eventually, free_port
from usage import metrics
from workload import Workload


@pytest.fixture
def pair(server):
    with Beacond(database=server.environment["DATABASE_URL"]) as second:
        yield server, second


def test_a_write_on_one_server_is_in_the_next_read_on_another(pair):
    with Load(*pair):
        for minor in range(60):
            writer, reader = pair if minor % 2 else reversed(pair)
            report(writer, [sighting(1, minor)])
            assert reader.call("GET", f"/v1/beacons/{beacon_id(1, minor)}").status == 200
            if minor % 3 == 0:
                reader.json("DELETE", f"/v1/beacons/{beacon_id(1, minor)}")
                assert minor not in stored_minors(writer, 1)


def test_rows_come_in_one_order_however_a_server_learnt_of_them(pair):
    fill(pair[0])
    with Load(*pair, *pair) as load:
        load.wait_for_more(300)
    with Beacond(database=pair[0].environment["DATABASE_URL"]) as newcomer:
        servers = [*pair, newcomer]
        assert answers(pair[0]) == answers(pair[1]) == answers(newcomer)
        everything = newcomer.json("GET", f"{SPATIAL}?bbox=0,-10,50,50")["rows"]
        pages = [
            servers[page % 3].json("GET", f"{SPATIAL}?bbox=0,-10,50,50&limit=40&skip={page * 40}")
            for page in range(len(everything) // 40 + 1)
        ]
    assert [row for page in pages for row in page["rows"]] == everything


def test_a_feed_on_one_server_wakes_for_a_write_on_another(pair):
    with ThreadPoolExecutor() as threads:
        feed = threads.submit(pair[0].json, "GET", "/v1/changes?since=0&wait=50")
        eventually(lambda: metrics(pair[0])["beacond_waiting_feeds"] == 1)
        report(pair[1], [sighting(1, 1)])
        assert [row["id"] for row in feed.result()["rows"]] == [beacon_id(1, 1)]


def test_a_key_starts_and_stops_working_everywhere_at_once(pair):
    for maker, other in (pair, reversed(pair)):
        key = maker.json("POST", "/v1/keys", {"name": "phone", "role": "submit"})
        assert report(other, [sighting(1, key["id"])], key=key["key"])["accepted"] == 1
        maker.json("DELETE", f"/v1/keys/{key['id']}")
        assert other.call("GET", "/v1/count", key=key["key"]).status == 401
        assert other.call("POST", "/v1/sightings", {"sightings": []}, key=key["key"]).status == 401


def test_simultaneous_first_starts_migrate_once_and_make_one_key(postgres):
    database = postgres.new_database()
    servers = [Beacond(database=database, environment={"BEACON_ADMIN_KEY": ""}) for _ in range(6)]
    with contextlib.ExitStack() as running:
        with ThreadPoolExecutor(len(servers)) as threads:
            list(threads.map(running.enter_context, servers))
        (saved,) = [file for server in servers for file in server.home.rglob("admin*.key")]
        for server in servers:
            assert len(server.json("GET", "/v1/keys", key=saved.read_text().strip())["keys"]) == 1
    applied = postgres.sql("select name from migrations order by version", database).split()
    assert applied == sorted(file.name for file in (CHECKOUT / "sql").glob("*.sql"))


@pytest.fixture
def replicated():
    """A primary, its synchronous standby, and an address that names both."""
    with Postgres(fsync="off") as primary:
        standby = Postgres(fsync="off")
        primary.run("pg_basebackup", "-d", primary.url(), "-D", standby.data, "-RN", "-c", "fast")
        hosts = f"postgres://postgres@127.0.0.1:{standby.port},127.0.0.1:{primary.port}/postgres"
        with standby:
            primary.sql("alter system set synchronous_standby_names = '*'")
            primary.sql("select pg_reload_conf()")
            eventually(lambda: primary.sql("select sync_state from pg_stat_replication") == "sync")
            yield primary, standby, hosts


def test_failover_to_a_synchronous_standby_loses_nothing_acknowledged(replicated):
    primary, standby, hosts = replicated
    with Beacond(database=hosts) as first, Beacond(database=hosts) as second:
        with Load(first, second, first, second) as load:
            load.wait_for_more()
            position = first.json("GET", "/v1/changes?since=0")
            # The index moves only on a poll or on a read such as this one.
            indexed = stored_minors(first, Load.MAJOR)
            primary.stop("immediate")
            eventually(lambda: load.failures)
            assert first.call("GET", "/ready").status == 503
            rows = first.json("GET", f"{SPATIAL}?stale=ok")["rows"]
            assert indexed and indexed.keys() <= {row["value"]["minor"] for row in rows}
            standby.run("pg_ctl", "-D", standby.data, "promote")
            load.wait_for_more()

        assert set(load.failures) == {503}
        for server in (first, second):
            kept = stored_minors(server, Load.MAJOR)
            assert set(load.acknowledged) <= kept.keys()
            assert set(kept.values()) == {3}
        since = f"since={position['update_seq']}&epoch={position['epoch']}"
        assert not second.json("GET", f"/v1/changes?{since}")["reset"]


def test_tags_and_hooks_across_a_failover(replicated):
    primary, standby, hosts = replicated
    with Beacond(database=hosts) as server:
        with Workload(server) as load:
            load.wait_until_served()
            primary.stop("immediate")
            load.wait_for(("write", 503), ("walk", 503))
            standby.run("pg_ctl", "-D", standby.data, "promote")
            load.wait_until_served()
        load.audit(standby.url())


@pytest.fixture
def pooled(postgres):
    """A new database's address through PgBouncer, with fewer connections than one server opens."""
    port, direct = free_port(), postgres.new_database()
    settings = postgres.directory / f"pgbouncer-{port}.ini"
    settings.write_text(
        f"[databases]\n* = host=127.0.0.1 port={postgres.port} user=postgres\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        "auth_type = any\npool_mode = transaction\ndefault_pool_size = 3\nserver_round_robin = 1\n"
    )
    program = shutil.which("pgbouncer", path=os.environ["PATH"] + ":/usr/sbin") or "pgbouncer"
    with listening([program, "--quiet", settings], port, user=postgres.owner):
        yield direct.replace(f":{postgres.port}/", f":{port}/"), direct


def test_pgbouncer_in_transaction_mode(pooled, tmp_path):
    database, direct = pooled
    with Beacond(database=database) as first, Beacond(database=database) as second:
        with Load(first, second, first, second) as load:
            fill(first)
            run_suite(second.url, ADMIN_KEY)
        assert not load.failures
        assert stored_minors(first, Load.MAJOR) == dict.fromkeys(load.acknowledged, 3)
        expected = answers(first)

        path = tmp_path / "pooled.dump"
        assert "PgBouncer" in beacond(first, "backup", path, check=False).stderr
        beacond(first, "backup", path, "--database-url", direct)
        report(first, [sighting(2, 1)])
        beacond(first, "restore", "--replace", path)
        assert answers(second) == expected


def test_tags_and_hooks_on_two_servers_behind_pgbouncer(pooled):
    database, direct = pooled
    with Beacond(database=database) as first, Beacond(database=database) as second:
        with Workload(first) as load:
            for server in first, second, first:
                load.server = server
                load.wait_until_served()
        load.audit(direct)


DISTRIBUTE = "select create_distributed_table('sightings', 'beacon')"


@pytest.fixture
def citus(postgres):
    """CITUS_URL names a coordinator with two workers, where this makes and drops a schema."""
    if not (database := os.environ.get("CITUS_URL")):
        pytest.skip("CITUS_URL is not set")
    postgres.sql("create schema beacon_test", database)
    yield database + ("&" if "?" in database else "?") + "options=-csearch_path%3Dbeacon_test"
    postgres.sql("drop schema beacon_test cascade", database)


def test_citus(postgres, citus, tmp_path):
    assert DISTRIBUTE in (CHECKOUT / "docs/scaling.md").read_text()

    def workers_with_sightings():
        counts = "run_command_on_shards('sightings', 'select count(*) from %s')"
        query = (
            f"select count(distinct groupid) from {counts} join pg_dist_placement using (shardid)"
        )
        return int(postgres.sql(f"{query} where result <> '0'", citus))

    with Beacond(database=citus) as server:
        fill(server)
        before = answers(server)
        postgres.sql(DISTRIBUTE, citus)
        assert answers(server) == before
        with Load(server, server) as load:
            run_suite(server.url, ADMIN_KEY)
        assert not load.failures
        assert stored_minors(server, Load.MAJOR) == dict.fromkeys(load.acknowledged, 3)

        before = answers(server)
        beacond(server, "backup", tmp_path / "citus.dump")
        beacond(server, "restore", "--replace", tmp_path / "citus.dump")
        assert answers(server) == before
        assert workers_with_sightings() >= 2

    with Beacond("--keep-sightings", 1, database=citus) as server:
        eventually(lambda: "prune" in server.log)
        assert workers_with_sightings() == 0, server.log
        assert report(server, [sighting(1, 1)])["accepted"] == 0


def test_tags_and_hooks_on_citus(postgres, citus):
    with Beacond(database=citus) as server:
        postgres.sql(DISTRIBUTE, citus)
        with Workload(server) as load:
            for _ in range(10):
                load.wait_until_served()
        load.audit(citus)
