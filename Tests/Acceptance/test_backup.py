"""`beacond backup`, `restore` and `admin-key`."""

import gzip
import os
import re
import subprocess

import pytest
from breakage import Relay
from operations import (
    PHOTO,
    Load,
    answers,
    beacon_id,
    beacond,
    fill,
    listed_keys,
    report,
    sighting,
    stored_minors,
)
from servers import BIN, CHECKOUT, Beacond, eventually, postgres_program


def assert_keys_and_photo(server, keys):
    statuses = {
        name: server.call("POST", "/v1/sightings", {"sightings": []}, key=keys[name]).status
        for name in ("read", "submit", "admin", "revoked")
    }
    assert statuses == {"read": 403, "submit": 200, "admin": 200, "revoked": 401}
    assert server.call("GET", f"/v1/beacons/{beacon_id(1, 2)}/photo", key=None).body == PHOTO


@pytest.fixture(scope="module")
def sample(postgres, tmp_path_factory):
    """A backup's path, what its server answered, and its keys."""
    path = tmp_path_factory.mktemp("sample") / "sample.dump"
    with Beacond(database=postgres.new_database()) as server:
        keys = fill(server)
        # Enough that the file can be cut in the middle of its rows.
        report(server, [sighting(2, minor, second) for minor in range(50) for second in range(40)])
        beacond(server, "backup", path)
        return path, answers(server), keys


def test_a_backup_under_load_is_one_moment_of_the_private_database(postgres, tmp_path):
    path = tmp_path / "under load.dump"
    with Beacond() as source, Beacond(database=postgres.new_database()) as copy:
        keys = fill(source)
        with Load(source, source, source) as load:
            load.wait_for_more()
            before = set(load.acknowledged)
            beacond(source, "backup", path)
            load.wait_for_more()
        assert not load.failures
        assert path.stat().st_mode & 0o777 == 0o600
        beacond(copy, "restore", path)

        kept = stored_minors(copy, Load.MAJOR)
        assert before <= kept.keys() < set(load.acknowledged)
        # Each beacon of the load is written once, so the source's feed says what it held then.
        reached = copy.json("GET", "/places")["update_seq"]
        feed = source.json("GET", "/places/_changes")["results"]
        later = {change["id"] for change in feed if change["seq"] > reached}
        assert later == {beacon_id(Load.MAJOR, minor) for minor in load.acknowledged - kept.keys()}
        for minor in kept:
            raw = copy.json("GET", f"/v1/beacons/{beacon_id(Load.MAJOR, minor)}/sightings")
            assert len(raw["sightings"]) == kept[minor] == 3

        # Once the copy has had the same later writes in the same order, nothing differs.
        for change in feed:
            if change["id"] in later:
                minor = int(change["id"].rpartition(":")[2])
                report(copy, [sighting(Load.MAJOR, minor, second) for second in range(3)])
        assert answers(copy) == answers(source)
        assert_keys_and_photo(copy, keys)


def test_a_pipe_fills_a_new_private_database_with_no_server_running(sample):
    path, expected, keys = sample
    server = Beacond(environment={"BEACON_ADMIN_KEY": ""})
    beacond(server, "restore", "-", input=path.read_bytes())
    again = beacond(server, "backup", "-").stdout
    beacond(server, "restore", "--replace", "-", input=again)
    with server:
        assert listed_keys(server, key=keys["admin"]) == expected["/v1/keys"]
        assert_keys_and_photo(server, keys)
        lost = beacond(server, "admin-key").stdout.decode().strip()
        assert server.call("GET", "/v1/keys", key=lost).status == 200
        new = beacond(server, "admin-key").stdout.decode().strip()
        assert [server.call("GET", "/v1/keys", key=key).status for key in (lost, new)] == [401, 200]


def test_a_private_server_s_very_next_read_has_what_was_restored_beside_it(tmp_path):
    with Beacond() as server:
        report(server, [sighting(1, 1)])
        beacond(server, "backup", tmp_path / "one.dump")
        for _ in range(4):
            report(server, [sighting(1, 2)])
            assert stored_minors(server, 1) == {1: 1, 2: 1}
            beacond(server, "restore", "--replace", tmp_path / "one.dump")
            assert stored_minors(server, 1) == {1: 1}


def test_it_needs_no_access_to_the_working_directory(sample, tmp_path):
    # As after `sudo -u`. A directory that is gone is out of reach even for root.
    script = 'mkdir "$0" && cd "$0" && rmdir "$0" && beacond restore "$1" && beacond backup -'
    environment = {"PATH": f"{BIN}:{os.environ['PATH']}", "HOME": tmp_path}
    command = ["sh", "-c", script, tmp_path / "gone", sample[0]]
    assert subprocess.check_output(command, env=environment).startswith(b"PGDMP")


def test_replacing_is_asked_for_and_makes_followers_start_over(server, tmp_path):
    path = tmp_path / "earlier.dump"
    keys = fill(server)
    earlier, at_backup = answers(server), server.json("GET", "/v1/changes?since=0")
    beacond(server, "backup", path)
    report(server, [sighting(3, 1)])
    newer_key = server.json("POST", "/v1/keys", {"name": "newer", "role": "read"})["key"]
    later, ahead = answers(server), server.json("GET", "/v1/changes?since=0")

    refused = beacond(server, "restore", path, check=False)
    assert refused.returncode == 1
    assert "add --replace" in refused.stderr
    assert answers(server) == later

    beacond(server, "restore", "--replace", path)
    assert answers(server) == earlier
    assert server.call("GET", "/v1/count", key=newer_key).status == 401
    assert_keys_and_photo(server, keys)
    assert server.json("GET", "/v1/changes?since=0")["epoch"] != at_backup["epoch"]

    # The sequence numbers are used again, and only the epoch tells the two histories apart.
    report(server, [sighting(4, 1), sighting(4, 2)])
    for follower, must_reset in ((ahead, True), (at_backup, False)):
        position = f"since={follower['update_seq']}&epoch={follower['epoch']}"
        assert server.json("GET", f"/v1/changes?{position}")["reset"] is must_reset
    assert server.json("POST", "/v1/keys", {"name": "next", "role": "read"})["id"] == 5


def test_a_restore_under_load_leaves_the_backup_and_whole_later_writes(server, sample):
    path, expected, _ = sample
    with Load(server, server) as load:
        load.wait_for_more()
        discarded = set(load.acknowledged)
        beacond(server, "restore", "--replace", path)
        restored_at = next(load.minors)
        load.wait_for_more()
    assert set(load.failures) <= {503}
    kept = stored_minors(server, Load.MAJOR)
    assert not discarded & kept.keys()
    assert {minor for minor in load.acknowledged if minor > restored_at} <= kept.keys()
    assert listed_keys(server) == expected["/v1/keys"]


def test_a_bad_file_is_explained_and_changes_nothing(server, postgres, sample, tmp_path):
    whole = sample[0].read_bytes()
    fill(server)
    before = answers(server)
    database = server.environment["DATABASE_URL"]

    def dump(*arguments):
        return subprocess.check_output([postgres_program("pg_dump"), *arguments, database])

    postgres.sql("insert into migrations values (1000, 'future')", database)
    future = beacond(server, "backup", "-").stdout
    postgres.sql("delete from migrations where version = 1000", database)
    files = [
        (b"", "not a backup"),
        (dump("--format=plain"), "not a backup"),
        (gzip.compress(whole), "gzip"),
        (dump("-Fc", "--table=keys"), "not of a registry"),
        (dump("-Fc", "--exclude-table=photos"), "lacks the table photos"),
        (future, "upgrade beacond"),
        (whole[:300], "end of file"),
        (whole[:-2000], "end of file"),
        (whole[:-2000] + bytes(100) + whole[-1900:], "pg_restore failed"),
    ]
    for content, cause in files:
        (tmp_path / "bad.dump").write_bytes(content)
        done = beacond(server, "restore", "--replace", tmp_path / "bad.dump", check=False)
        assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
        assert cause in done.stderr
    for path, cause in ((tmp_path / "absent", "No such file"), (tmp_path, "Is a directory")):
        assert cause in beacond(server, "restore", path, check=False).stderr
    assert answers(server) == before
    assert server.json("POST", "/v1/keys", {"name": "next", "role": "read"})["id"] == 5


def test_a_backup_overwrites_only_when_asked_and_only_with_a_whole_one(server, postgres, tmp_path):
    path = tmp_path / "kept.dump"
    path.write_text("precious")
    assert "add --replace" in beacond(server, "backup", path, check=False).stderr
    empty = ["--database-url", postgres.new_database()]
    assert "no registry" in beacond(server, "backup", "--replace", path, *empty, check=False).stderr
    os.mkfifo(tmp_path / "pipe")
    refused = beacond(server, "backup", "--replace", tmp_path / "pipe", check=False)
    assert "not an ordinary file" in refused.stderr
    nowhere = ["--data-dir", tmp_path / "typo"]
    server.environment["DATABASE_URL"], database = "", server.environment["DATABASE_URL"]
    for command in (["backup", "-"], ["admin-key"]):
        assert "no database in" in beacond(server, *command, *nowhere, check=False).stderr
    assert sorted(each.name for each in tmp_path.iterdir()) == ["kept.dump", "pipe"]
    assert path.read_text() == "precious"

    beacond(server, "backup", "--replace", path, "--database-url", database)
    assert path.read_bytes().startswith(b"PGDMP")


def test_an_interrupted_backup_leaves_no_file_and_shows_no_password(server, postgres, tmp_path):
    database = server.environment["DATABASE_URL"]
    locker = [postgres_program("psql"), "-X", database]
    with subprocess.Popen(locker, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as psql:
        print("begin; lock photos;", file=psql.stdin, flush=True)
        assert [psql.stdout.readline(), psql.stdout.readline()] == ["BEGIN\n", "LOCK TABLE\n"]
        secret = {"DATABASE_URL": database.replace("@", ":hidden-word@")}
        command = [BIN / "beacond", "backup", tmp_path / "never.dump"]
        with subprocess.Popen(command, env=server.environment | secret) as backup:
            eventually(lambda: postgres.sql("select 1 from pg_locks where not granted"))
            listing = ["ps", "-ww", "-o", "args=", "--ppid", str(backup.pid)]
            children = subprocess.check_output(listing, text=True)
            backup.terminate()
            assert backup.wait(60) == 1
    assert "pg_dump" in children
    assert "hidden-word" not in children
    assert not list(tmp_path.iterdir())


def test_a_restore_needs_no_superuser_and_leaves_neighbours_alone(postgres, sample):
    path, expected, _ = sample
    database = postgres.new_database()
    postgres.sql(
        "create role tenant login; create schema tenant authorization tenant;"
        "create table public.photos as select 'theirs' as owner",
        database,
    )
    with Beacond(database=database.replace("postgres@", "tenant@")) as server:
        beacond(server, "restore", path)
        assert answers(server) == expected
        backup = beacond(server, "backup", "-").stdout
    assert postgres.sql("table public.photos", database) == "theirs"

    # This fails when a migration adds a table that backups would miss.
    contents = subprocess.check_output([postgres_program("pg_restore"), "--list"], input=backup)
    saved = [line.split()[5:7] for line in contents.decode().splitlines() if "TABLE DATA" in line]
    tables = postgres.sql("select tablename from pg_tables where schemaname = 'tenant'", database)
    assert sorted(saved) == [["tenant", table] for table in sorted(tables.split())]


def test_a_private_database_that_the_server_has_left_is_not_taken_for_the_live_one(postgres):
    def saved_minors(*flags):
        backup = beacond(server, "backup", "-", *flags).stdout
        beacond(copy, "restore", "--replace", "-", input=backup)
        return [row["value"]["minor"] for row in copy.json("GET", "/v1/beacons")["rows"]]

    def restart(*flags):
        server.stop()
        server.flags = flags
        server.start()

    external = ("--database-url", postgres.new_database())
    with Beacond() as server, Beacond(database=postgres.new_database()) as copy:
        report(server, [sighting(1, 1)])
        restart(*external)
        report(server, [sighting(1, 2)])
        for command in (["backup", "-"], ["admin-key"]):
            refused = beacond(server, *command, check=False)
            assert (refused.returncode, refused.stdout) == (1, b"")
            assert "last ran with DATABASE_URL" in refused.stderr
        assert saved_minors(*external) == [2]
        assert saved_minors("--old-database") == [1]
        old = beacond(server, "backup", "-", "--old-database").stdout
        assert "DATABASE_URL" in beacond(server, "restore", "--replace", "-", input=old).stderr

        restart()
        server.stop()
        assert saved_minors() == [1]


def test_the_documented_backup_under_systemd_has_the_settings_of_the_unit():
    unit = (CHECKOUT / "scripts/beacond.service").read_text()
    manual = (CHECKOUT / "docs/backup.md").read_text()
    command = re.search(r"systemd-run (.*?) beacond backup", manual, re.S)[1].split()
    spellings = {
        "User": "--uid=",
        "Environment": "--setenv=",
        "EnvironmentFile": "EnvironmentFile=",
    }
    settings = re.findall(r"^(User|Environment\w*)=-?(.*)", unit, re.M)
    assert {name for name, _ in settings} == spellings.keys()
    assert {spellings[name] + value for name, value in settings} <= set(command)


def test_a_proxy_that_invents_process_ids_needs_a_flag(postgres, tmp_path):
    database = postgres.new_database()
    path = tmp_path / "proxied.dump"
    with Beacond(database=database) as server, Relay(postgres.port) as proxy:
        fill(server)
        expected = answers(server)
        # BackendKeyData: its letter, its length, and then the process's id.
        proxy.answer = lambda data: re.sub(rb"(?s)(?<=K\0\0\0\x0c)....", b"fake", data)
        proxied = database.replace(f":{postgres.port}/", f":{proxy.port}/")
        refused = beacond(server, "backup", path, "--database-url", proxied, check=False)
        assert refused.returncode == 1
        assert "--direct" in refused.stderr
        assert not path.exists()
        beacond(server, "backup", path, "--database-url", proxied, "--direct")
        report(server, [sighting(2, 1)])
        beacond(server, "restore", "--replace", path)
        assert answers(server) == expected
