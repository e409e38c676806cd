"""Debian's Mosquitto on loopback, gateways that publish to it, and `beacon listen`."""

import getpass
import json
import os
import re
import shutil
import signal
import socket
import struct
import subprocess
import tempfile
from pathlib import Path

from servers import ADMIN_KEY, BIN, eventually, free_port

FLEET = "b9407f30-f5f8-466e-aff9-25556b57fe6d"


def theengs(gateway, major, minor, rssi=-70, **more):
    """The topic and payload of one hearing."""
    mac = f"C2000000{minor:04X}"
    reading = {"id": ":".join(re.findall("..", mac)), "rssi": rssi, "model_id": "IBEACON"}
    reading |= {"mfid": "4c00", "uuid": FLEET.replace("-", ""), "major": major, "minor": minor}
    return f"home/{gateway}/BTtoMQTT/{mac}", json.dumps(reading | {"txpower": -59} | more)


class Mosquitto:
    """Use it in a `with`. `settings` are lines of its configuration."""

    def __init__(self, *settings, login=None):
        self.folder = Path(tempfile.mkdtemp(prefix="beacon-broker-"))
        self.port = free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        lines = [f"user {getpass.getuser()}", "max_queued_messages 100000"]
        lines += [f"listener {self.port} 127.0.0.1", *settings]
        if login:
            passwords = self.folder / "passwords"
            subprocess.run(["mosquitto_passwd", "-c", "-b", passwords, *login], check=True)
        lines.append(f"password_file {passwords}" if login else "allow_anonymous true")
        (self.folder / "conf").write_text("\n".join(lines) + "\n")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.folder)

    def start(self):
        with (self.folder / "log").open("w") as log:
            command = ["/usr/sbin/mosquitto", "-c", self.folder / "conf"]
            self.process = subprocess.Popen(command, stderr=log)

        def runs():
            text = (self.folder / "log").read_text()
            assert self.process.poll() is None, text
            return " running" in text

        eventually(runs)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def publish(self, *messages, retain=False):
        with Publisher(self.port) as publisher:
            publisher.send(messages, retain=retain)


def field(text):
    data = text if isinstance(text, bytes) else text.encode()
    return struct.pack(">H", len(data)) + data


def packet(kind, body):
    length, digits = len(body), []
    while length > 127:
        length, digit = divmod(length, 128)
        digits.append(digit | 128)
    return bytes([kind, *digits, length]) + body


def publication(topic, payload, retain=False):
    data = payload if isinstance(payload, bytes) else payload.encode()
    return packet(0x30 | retain, field(topic) + data)


class Publisher:
    """A gateway's connection. mosquitto_pub keeps to one topic, so it is too slow for a site."""

    def __init__(self, port, will=None):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=60)
        # A clean session with no keep-alive, and perhaps a retained will.
        flags, last = (0x26, field(will[0]) + field(will[1])) if will else (0x02, b"")
        self.socket.sendall(packet(0x10, field("MQTT") + bytes([4, flags, 0, 0, 0, 0]) + last))
        assert self.socket.recv(4) == b"\x20\x02\0\0"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        """Leaves with no goodbye, so the broker publishes the will."""
        self.socket.close()

    def send(self, messages, retain=False):
        """Returns once the broker has taken them, as its answer to a ping shows."""
        packets = [publication(*message, retain) for message in messages]
        self.socket.sendall(b"".join(packets) + b"\xc0\0")
        assert self.socket.recv(2) == b"\xd0\0"


class Listener:
    """`beacon listen` for a `Beacond`, which may be stopped. Use it in a `with`."""

    def __init__(self, server, *arguments, key=ADMIN_KEY, **environment):
        self.home = Path(tempfile.mkdtemp(prefix="beacon-listener-"))
        self.command = [BIN / "beacon", "listen", *map(str, arguments)]
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(self.home)}
        self.environment |= {"BEACON_URL": server.url, "BEACON_KEY": key} | environment

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop(signal.SIGKILL)
        shutil.rmtree(self.home)

    @property
    def log(self):
        return (self.home / "log").read_text()

    def start(self):
        with (self.home / "log").open("w") as log:
            self.process = subprocess.Popen(self.command, env=self.environment, stderr=log)

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(30)

    def says(self, text="Listening to", times=1):
        def has_said():
            assert self.process.poll() is None, self.log
            return self.log.count(text) >= times

        try:
            eventually(has_said)
        except AssertionError as error:
            raise AssertionError(f"{text!r} is not in {self.log}") from error

    def waiting(self):
        """How many sightings are in its outbox."""
        try:
            return sum(file.read_text().count('"uuid"') for file in self.home.rglob("*.jsonl"))
        except FileNotFoundError:
            return self.waiting()
