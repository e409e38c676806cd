"""Real servers for tests that treat the registry as a black box."""

import http.client
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("BEACON_BIN", CHECKOUT / ".build/debug")).resolve()
ADMIN_KEY = "an-admin-key-for-the-tests"
GIVEN_PORTS = set()

# Otherwise the servers would outlive a test or benchmark that is told to end.
signal.signal(signal.SIGTERM, signal.default_int_handler)


def eventually(condition, seconds=60):
    """Returns the first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"nothing within {seconds} s"
        time.sleep(0.02)
    return value


def free_port():
    """Never the same one twice, since its taker may not be listening yet."""
    while True:
        with socket.socket() as listener:
            listener.bind(("127.0.0.1", 0))
            port = listener.getsockname()[1]
        if port not in GIVEN_PORTS:
            GIVEN_PORTS.add(port)
            return port


def postgres_program(name):
    folder = subprocess.check_output(["pg_config", "--bindir"], text=True).strip()
    return f"{folder}/{name}"


class Postgres:
    """A throwaway cluster on a loopback port. Use it in a `with`."""

    # PostgreSQL refuses to run as root.
    owner = "postgres" if os.geteuid() == 0 else None

    def __init__(self, **settings):
        self.directory = Path(tempfile.mkdtemp(prefix="beacon-postgres-"))
        if self.owner:
            shutil.chown(self.directory, self.owner)
        self.data = self.directory / "data"
        self.port = free_port()
        self.settings = settings
        self.databases = 0

    def __enter__(self):
        if not self.data.exists():
            self.run("initdb", "-D", self.data, "-U", "postgres", "-E", "UTF8", "--no-locale", "-N")
        self.start()
        return self

    def __exit__(self, *_):
        if (self.data / "postmaster.pid").exists():
            self.run("pg_ctl", "-D", self.data, "-m", "immediate", "stop", check=False)
        shutil.rmtree(self.directory)

    def run(self, program, *arguments, check=True):
        command = [postgres_program(program), *map(str, arguments)]
        done = subprocess.run(
            command,
            user=self.owner,
            cwd=self.directory,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0 or not check, done.stderr
        return done.stdout

    def start(self):
        place = {"port": self.port, "unix_socket_directories": self.directory}
        options = " ".join(f"-c {name}={value}" for name, value in (place | self.settings).items())
        self.run("pg_ctl", "-D", self.data, "-l", self.directory / "log", "-o", options, "start")

    def stop(self, mode="fast"):
        self.run("pg_ctl", "-D", self.data, "-m", mode, "stop")

    def url(self, database="postgres"):
        return f"postgres://postgres@127.0.0.1:{self.port}/{database}"

    def sql(self, statement, url=None):
        return self.run("psql", "-XAt", "-c", statement, url or self.url()).strip()

    def new_database(self):
        self.databases += 1
        self.sql(f"create database test_{self.databases}")
        return self.url(f"test_{self.databases}")


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Beacond:
    """`beacond serve` on a loopback port; with no `database`, on its own. Use it in a `with`."""

    def __init__(self, *flags, database=None, port=0, environment=None, program=None):
        self.program = program or BIN / "beacond"
        self.home = Path(tempfile.mkdtemp(prefix="beacon-home-"))
        self.flags = flags
        self.port = port
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.home),
            "BEACON_ADMIN_KEY": ADMIN_KEY,
            "BEACON_TILE_URL": "none",
            "BEACON_HOOK_ALLOW": "127.0.0.1",
            "DATABASE_URL": database or "",
        } | (environment or {})
        self.environment |= {name: os.environ[name] for name in os.environ if "SAN_OPTIONS" in name}

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.home)

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def log(self):
        return (self.home / "log").read_text()

    def start(self):
        command = [self.program, "serve", "--port", str(self.port), *map(str, self.flags)]
        with (self.home / "log").open("w") as log:
            self.process = subprocess.Popen(command, env=self.environment, stderr=log)

        def announced():
            assert self.process.poll() is None, self.log
            return re.search(r"listening on \S+:(\d+)", self.log)

        self.port = int(eventually(announced)[1])

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(60)

    def call(self, method, target, body=None, key=ADMIN_KEY, headers=None, timeout=60):
        """Sends bytes as they are, and any other body as JSON."""
        sent = {"Accept": "application/json", "Content-Type": "application/json"}
        sent |= {"Authorization": f"Bearer {key}"} if key else {}
        payload = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=timeout)
        try:
            connection.request(method, target, payload, sent | (headers or {}))
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())
        finally:
            connection.close()

    def json(self, method, target, body=None, **options):
        """The JSON of a request that must succeed."""
        reply = self.call(method, target, body, **options)
        assert 200 <= reply.status < 300, reply.body
        return reply.json

    def beacon(self, *arguments, check=True, **options):
        """Runs the `beacon` command against this server with the admin key."""
        environment = self.environment | {"BEACON_URL": self.url, "BEACON_KEY": ADMIN_KEY}
        command = [BIN / "beacon", *map(str, arguments)]
        done = subprocess.run(
            command, env=environment, capture_output=True, text=True, check=False, **options
        )
        assert done.returncode == 0 or not check, done.stderr
        return done
