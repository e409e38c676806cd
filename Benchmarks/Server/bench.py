"""Times beacond and its peers by turns, on servers of its own. See docs/performance.md."""

import argparse
import contextlib
from pathlib import Path

import dataset
import feeds
import gateways
import hooks
import locating
import reads
import views
from registry import Registry
from servers import Beacond, Postgres
from timing import Timer
from writes import Writer

PARTS = ["feeds", "gateways", "growth", "hooks", "locating", "map", "peers", "writes"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beacons", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=2, help="of each run")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--generator", type=Path, help="a script that makes other data")
    parser.add_argument("--site", type=float, default=1, help="scales the gateways' site")
    parser.add_argument("--site-seconds", type=int, default=60)
    flags = parser.parse_args()
    if flags.beacons < 400_000 and not flags.generator:
        parser.error("with under 400,000 beacons, no town holds a box of 1,000")
    timer = Timer(flags.rounds, flags.seconds)

    with contextlib.ExitStack() as stack:
        postgres = stack.enter_context(Postgres(shared_buffers="2GB", max_wal_size="8GB"))

        def registry(count: int, *sizes: int) -> Registry:
            print(f"\nRegistering {count:,} beacons", flush=True)
            script = flags.generator
            data = dataset.made_by(script, count, sizes) if script else dataset.towns(count, sizes)
            made = Registry(stack.enter_context(Beacond(database=postgres.new_database())), data)
            made.fill()
            postgres.sql("vacuum analyze", made.server.environment["DATABASE_URL"])
            postgres.sql("checkpoint")
            made.restart()
            return made

        if "gateways" in flags.only:
            gateways.run(postgres, flags.site, flags.site_seconds)
        if "hooks" in flags.only:
            hooks.run(timer, postgres)
        if "feeds" in flags.only:
            feeds.run(registry(300_000, 10))
        if set(flags.only) <= {"feeds", "gateways", "hooks"}:
            return
        large = registry(flags.beacons, *dataset.SIZES)
        if "growth" in flags.only:
            reads.growth(timer, registry(flags.beacons // 10, 100), large)
        if "locating" in flags.only:
            locating.run(timer, registry(100_000, 100))
        if "map" in flags.only:
            views.run(timer, registry(10_000, 10), large)
        if "peers" in flags.only:
            reads.against_peers(timer, large, postgres)
        if "writes" in flags.only:
            Writer(timer, large, postgres).run()


if __name__ == "__main__":
    main()
