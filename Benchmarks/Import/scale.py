"""Times `beacon import` of a file of sightings, and of one ten times as long."""

import argparse
import os
import random
import statistics
import subprocess
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from servers import ADMIN_KEY, BIN, Beacond, Postgres, eventually

BEACONS = 1_000
HEADINGS = ["Seconds", "Peak MiB", "CPU: beacon", "beacond", "PostgreSQL"]
UUID = "00112233-4455-6677-8899-aabbccddeeff"


def write_sightings(path: Path, count: int) -> None:
    """Beacons 70 m apart, heard in random order from within about 10 m, ten times a second."""
    rng = random.Random(1)
    start = datetime(2024, 1, 1, tzinfo=UTC)
    with path.open("w") as file:
        file.write("uuid,major,minor,latitude,longitude,accuracy,rssi,observed_at\n")
        for row in range(count):
            minor = rng.randrange(BEACONS)
            latitude = 50 + minor // 32 / 1_600 + rng.gauss(0, 5e-5)
            longitude = 10 + minor % 32 / 1_000 + rng.gauss(0, 8e-5)
            heard = (start + timedelta(seconds=row / 10)).isoformat()
            rssi = rng.randint(-95, -55)
            file.write(f"{UUID},1,{minor},{latitude:.7f},{longitude:.7f},5,{rssi},{heard}\n")


def cpu_seconds(pid: int | str) -> float:
    """Of a process, and of its children that have ended."""
    ticks = Path(f"/proc/{pid}/stat").read_text().split()[13:17]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def measure(postgres: Postgres, file: Path, count: int) -> list[float]:
    """The figures under HEADINGS, for an import into an empty registry."""
    database = postgres.new_database()
    postgres.sql("checkpoint")
    postmaster = (postgres.data / "postmaster.pid").read_text().split()[0]
    before = cpu_seconds(postmaster)
    with Beacond(database=database) as server:
        command = [BIN / "beacon", "import", file, "--url", server.url, "--key", ADMIN_KEY]
        start = time.monotonic()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - start
        beacond = cpu_seconds(server.process.pid)
    connected = "select count(*) from pg_stat_activity where datname like 'test%'"
    eventually(lambda: postgres.sql(connected) == "0")
    backends = cpu_seconds(postmaster) - before
    assert status == 0 and int(postgres.sql("select count(*) from sightings", database)) == count
    return [seconds, usage.ru_maxrss / 1_024, usage.ru_utime + usage.ru_stime, beacond, backends]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    runs: dict[int, list[list[float]]] = {100_000: [], 1_000_000: []}
    with tempfile.TemporaryDirectory() as folder, Postgres() as postgres:
        for count in runs:
            write_sightings(Path(folder, f"{count}.csv"), count)
        for count in list(runs) * rounds:
            runs[count].append(measure(postgres, Path(folder, f"{count}.csv"), count))

    small, large = ([statistics.median(c) for c in zip(*r, strict=True)] for r in runs.values())
    ratios = [big / little for big, little in zip(large, small, strict=True)]
    print(" Sightings" + "".join(f"{heading:>13}" for heading in HEADINGS))
    for label, figures in {"100,000": small, "1,000,000": large, "ratio": ratios}.items():
        print(f"{label:>10}" + "".join(f"{figure:13.2f}" for figure in figures))


if __name__ == "__main__":
    main()
