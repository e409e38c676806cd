"""What a server's process takes from the machine."""

import os
import resource
from pathlib import Path

from servers import ADMIN_KEY

MIB = 1 << 20
# Sanitizers multiply memory and time, so `make sanitize` leaves those bounds to the plain run.
IS_SANITIZED = "BEACON_SANITIZED" in os.environ


def metrics(server, key=ADMIN_KEY):
    text = server.call("GET", "/metrics", key=key).body.decode()
    samples = (line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#"))
    return {name: float(value) for name, value in samples}


class Usage:
    def __init__(self, server):
        self.pid = server.process.pid
        self.folder = Path(f"/proc/{self.pid}")

    def mebibytes(self, field):
        fields = dict(line.split(":", 1) for line in (self.folder / "status").open())
        return int(fields[field].split()[0]) / 1024

    @property
    def memory(self):
        return self.mebibytes("VmRSS")

    @property
    def descriptors(self):
        return len(os.listdir(self.folder / "fd"))

    @property
    def processor_seconds(self):
        fields = (self.folder / "stat").read_text().rpartition(") ")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


class Cap:
    """Fails unless the server gets through the `with` on that much more memory and processor time.

    Unlike time on the clock, processor time does not depend on what else the machine is doing.
    """

    def __init__(self, server, mebibytes, seconds):
        self.usage = Usage(server)
        self.mebibytes = mebibytes
        self.seconds = seconds

    def __enter__(self):
        # This resets the peak.
        (self.usage.folder / "clear_refs").write_text("5")
        self.before = self.usage.memory, self.usage.processor_seconds
        if not IS_SANITIZED:
            # A runaway dies rather than take the machine with it.
            resource.prlimit(self.usage.pid, resource.RLIMIT_DATA, (4096 * MIB, 4096 * MIB))

    def __exit__(self, failure, *_):
        if failure or IS_SANITIZED:
            return
        memory = self.usage.mebibytes("VmHWM") - self.before[0]
        seconds = self.usage.processor_seconds - self.before[1]
        print(f"the server took {memory:.0f} MiB more at its peak, and {seconds:.2f} s")
        assert memory <= self.mebibytes
        assert seconds <= self.seconds
