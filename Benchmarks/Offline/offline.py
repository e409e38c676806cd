"""Measures the offline copy against listing, and against that of a release."""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import dataset
from registry import Registry
from servers import CHECKOUT, Beacond, Postgres
from timing import judge

BUILDS = Path(CHECKOUT, ".build/bench-offline")


def build(name: str, package: Path, *flags: str) -> Path:
    command = ["swift", "build", "-c", "release", "--package-path", str(Path(__file__).parent)]
    command += ["--scratch-path", str(BUILDS / name), *flags]
    subprocess.run(command, env=os.environ | {"BEACON_PACKAGE": str(package)}, check=True)
    return BUILDS / name / "release/OfflineBenchmark"


def build_release(commit: str) -> Path:
    source = BUILDS / f"{commit}-source"
    if not source.exists():
        subprocess.run(["git", "clone", "-q", "--no-checkout", CHECKOUT, source], check=True)
        subprocess.run(["git", "-C", source, "checkout", "-q", commit], check=True)
    return build(commit, source, "-Xswiftc", "-DRELEASED")


def run(program: Path, job: str, registry: Registry, file: Path, box: str = "") -> dict[str, float]:
    figures: dict[str, float] = json.loads(
        subprocess.check_output([program, job, registry.server.url, file, box])
    )
    return figures


def first_syncs(program: Path, registry: Registry, folder: Path) -> None:
    for size, boxes in registry.data.boxes.items():
        times, sizes = [], []
        for number, edges in enumerate(boxes[:15]):
            box, file = ",".join(map(str, edges)), folder / f"{size}-{number}"
            listed, synced = (run(program, job, registry, file, box) for job in ("list", "sync"))
            assert listed["rows"] == synced["rows"] > 0
            times.append((synced["seconds"], listed["seconds"]))
            sizes.append(synced["bytes"] / listed["bytes"])
        sync, listing = (statistics.median(column) for column in zip(*times, strict=True))
        print(f"\nA box of {size}: synced in {sync * 1e3:.1f} ms, listed in {listing * 1e3:.1f} ms")
        judge("ratio of times", sync / listing, most=3)
        judge("ratio of bytes", statistics.median(sizes), most=3)


def whole_copy(program: Path, released: Path, registry: Registry, folder: Path) -> None:
    file, old_file = folder / "all", folder / "old"
    run(program, "sync", registry, file)
    sizes = [file.stat().st_size]
    for name in (None, "Renamed"):
        if name:
            path = f"/v1/beacons/{registry.data.beacons[0].id}"
            registry.server.json("PATCH", path, {"name": name})
        run(program, "sync", registry, file)
        sizes.append(file.stat().st_size)
    idle, one = sizes[1] - sizes[0], sizes[2] - sizes[1]
    print(f"\nThe file has {sizes[0]:,} bytes. A sync adds {idle} for no change, {one} for one")
    judge("one change, percent", 100 * one / sizes[0], most=1)

    run(released, "sync", registry, old_file)
    new, old = run(program, "search", registry, file), run(released, "search", registry, old_file)
    for name, figures in (("Now", new), ("The release", old)):
        print(
            f"{name}: opens in {figures['opening']:.1f} s, takes {figures['memory'] / 1e6:.0f} MB, "
            f"and finds the nearest 20 in {figures['seconds'] * 1e3:.3f} ms"
        )
    judge("times as fast", old["seconds"] / new["seconds"], least=100)
    judge("ratio of memory", new["memory"] / old["memory"], most=0.5)


def download(program: Path, registry: Registry, folder: Path) -> None:
    with (folder / "large").open("wb") as file:
        file.truncate(1 << 30)
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        peaks = [
            run(program, "download", registry, folder / "got", url)["memory"] for _ in range(3)
        ]
        server.shutdown()
    assert (folder / "got").stat().st_size == 1 << 30
    judge("the worst peak of three 1 GiB downloads, in MB", max(peaks) / 1e6, most=50)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", help="the commit to compare with")
    parser.add_argument("--beacons", type=int, nargs="+", default=[200_000, 2_000_000])
    flags = parser.parse_args()
    program, released = build("checkout", CHECKOUT), build_release(flags.release)
    with Postgres(shared_buffers="2GB", max_wal_size="8GB") as postgres:
        for count in flags.beacons:
            print(f"\nRegistering {count:,} beacons", flush=True)
            with (
                Beacond(database=postgres.new_database()) as server,
                tempfile.TemporaryDirectory() as folder,
            ):
                registry = Registry(server, dataset.towns(count, (4, 400), boxes=15))
                registry.fill()
                first_syncs(program, registry, Path(folder))
                if count == flags.beacons[0]:
                    whole_copy(program, released, registry, Path(folder))
                    download(program, registry, Path(folder))


if __name__ == "__main__":
    main()
