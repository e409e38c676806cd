"""Ways to break a test's own PostgreSQL, and the path to it."""

import contextlib
import os
import select
import signal
import socket
import struct
import subprocess
import threading
from pathlib import Path

from servers import Postgres, eventually


def abort(connection):
    """Closes with a reset."""
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    connection.close()


def state(pid):
    """The kernel's letter for a process: T is stopped, and Z is dead."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
    except OSError:
        return "Z"


def signal_all(pids, number):
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)


@contextlib.contextmanager
def stopped(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        eventually(lambda: state(pid) == "T")
        yield
    finally:
        signal_all([pid], signal.SIGCONT)


class FragilePostgres(Postgres):
    """A cluster that, left to itself, would lose its last ten seconds of commits when killed."""

    def __init__(self):
        super().__init__(fsync="off", synchronous_commit="off", wal_writer_delay="10s")

    @contextlib.contextmanager
    def frozen(self):
        """Stops every process of the cluster, and yields their ids."""
        parent = int((self.data / "postmaster.pid").read_text().split()[0])
        with stopped(parent):
            listed = subprocess.check_output(["pgrep", "--parent", str(parent)])
            children = [int(child) for child in listed.split()]
            signal_all(children, signal.SIGSTOP)
            try:
                yield [*children, parent]
            finally:
                signal_all(children, signal.SIGCONT)

    def kill(self):
        with self.frozen() as pids:
            signal_all(pids, signal.SIGKILL)
        eventually(lambda: all(state(pid) == "Z" for pid in pids))
        # Until something reaps the dead server, these would pass for a live one's.
        (self.data / "postmaster.pid").unlink()
        (self.directory / f".s.PGSQL.{self.port}.lock").unlink()

    def administer(self, statement, url=None):
        self.sql(f"set synchronous_commit = on; {statement}", url)

    @contextlib.contextmanager
    def commit_held(self, database, when):
        """Holds a COMMIT "before" or "after" it reaches the log, and in either case unanswered."""
        hold = self.hold_before_log if when == "before" else self.hold_after_log
        with hold(database) as event:
            waiting = (
                f"select from pg_stat_activity where query = 'COMMIT' and wait_event = {event}"
            )
            eventually(lambda: self.sql(f"select exists ({waiting})") == "t")
            yield

    @contextlib.contextmanager
    def hold_before_log(self, database):
        self.administer(
            """
            create table hold ();
            create function linger() returns trigger language plpgsql as $$ begin
              while exists (select from hold) loop perform pg_sleep(0.02); end loop;
              return null;
            end $$;
            create constraint trigger linger after insert on sightings initially deferred
              for each row execute function linger();
            insert into hold default values
            """,
            database,
        )
        yield "'PgSleep'"
        self.administer("delete from hold", database)
        self.administer("drop function linger cascade; drop table hold", database)

    @contextlib.contextmanager
    def hold_after_log(self, _):
        """A commit waits for a standby that does not exist."""
        self.sql("alter system set synchronous_standby_names = absent")
        self.sql("select pg_reload_conf()")
        yield "'SyncRep'"
        self.sql("alter system reset synchronous_standby_names")
        self.sql("select pg_reload_conf()")


class Relay:
    """A loopback port that leads to another, through connections that can be cut."""

    def __init__(self, destination):
        self.destination = ("127.0.0.1", destination)
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        # Given what has just been passed on to the destination, says whether to cut.
        self.cuts_after = lambda _: False
        # Given what the destination has sent, says what to pass on.
        self.answer = lambda data: data
        self.cuts = 0
        self.closing = False
        self.thread = threading.Thread(target=self.run)

    def __enter__(self):
        self.thread.start()
        return self

    def __exit__(self, *_):
        self.closing = True
        self.thread.join()
        self.listener.close()

    def run(self):
        while not self.closing:
            if select.select([self.listener], [], [], 0.05)[0]:
                client, _ = self.listener.accept()
                threading.Thread(target=self.carry, args=(client,), daemon=True).start()

    def carry(self, client):
        with contextlib.suppress(OSError), socket.create_connection(self.destination) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                source = select.select([client, server], [], [])[0][0]
                if not (data := source.recv(1 << 16)):
                    break
                if source is server:
                    client.sendall(self.answer(data))
                    continue
                server.sendall(data)
                if self.cuts_after(data):
                    self.cuts += 1
                    break
        abort(client)
