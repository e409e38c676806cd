"""Times beacond and its peers by turns, on servers of its own. See docs/performance.md."""

import argparse
import contextlib
import functools
from collections.abc import Callable
from pathlib import Path

import dataset
import feeds
import gateways
import hooks
import jobs
import locating
import reads
import searches
import views
from registry import Registry
from servers import Beacond, Postgres
from timing import Timer
from writes import Writer

PARTS = [
    "earlier",
    "feeds",
    "gateways",
    "growth",
    "hooks",
    "jobs",
    "locating",
    "map",
    "peers",
    "searches",
    "writes",
]


def drop_databases(postgres: Postgres) -> None:
    made = "select datname from pg_database where not datistemplate and datname <> 'postgres'"
    for name in postgres.sql(made).split():
        postgres.sql(f'drop database "{name}" with (force)')


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beacons", type=int, default=200_000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=2, help="of each run")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--generator", type=Path, help="a script that makes other data")
    parser.add_argument("--earlier", type=Path, help="another build of beacond, to compare with")
    parser.add_argument("--site", type=float, default=1, help="scales the gateways' site")
    parser.add_argument("--site-seconds", type=int, default=60)
    parser.add_argument("--searched", type=int, default=300_000, help="beacons, in `searches`")
    flags = parser.parse_args()
    timer = Timer(flags.rounds, flags.seconds)

    @functools.cache
    def data(count: int, sizes: tuple[int, ...]) -> dataset.Dataset:
        script = flags.generator
        return dataset.made_by(script, count, sizes) if script else dataset.towns(count, sizes)

    with contextlib.ExitStack() as stack:
        postgres = stack.enter_context(Postgres(shared_buffers="2GB", max_wal_size="8GB"))
        servers = stack.enter_context(contextlib.ExitStack())

        def registry(
            count: int, *sizes: int, private: bool = False, program: Path | None = None
        ) -> Registry:
            print(f"\nRegistering {count:,} beacons", flush=True)
            database = None if private else postgres.new_database()
            server = servers.enter_context(Beacond(database=database, program=program))
            made = Registry(server, data(count, sizes))
            made.fill()
            if database:
                postgres.sql("vacuum analyze", database)
                postgres.sql("checkpoint")
            made.restart()
            return made

        def large(private: bool = False, program: Path | None = None) -> Registry:
            return registry(flags.beacons, *dataset.SIZES, private=private, program=program)

        def against_earlier() -> None:
            earlier = large(program=flags.earlier)
            reads.against_earlier(timer, large(), earlier)
            print("\nThe earlier build's writes:")
            Writer(timer, earlier, postgres).against_database()

        parts: dict[str, Callable[[], None]] = {
            "gateways": lambda: gateways.run(postgres, flags.site, flags.site_seconds),
            "jobs": lambda: jobs.run(registry(300_000, 10), postgres, 1_000_000),
            "hooks": lambda: hooks.run(timer, postgres),
            "feeds": lambda: feeds.run(registry(300_000, 10)),
            "searches": lambda: searches.run(postgres, flags.searched),
            "growth": lambda: reads.growth(timer, registry(100_000, 100), registry(1_000_000, 100)),
            "locating": lambda: locating.run(timer, registry(100_000, 100)),
            "map": lambda: views.run(timer, registry(10_000, 10), large()),
            "peers": lambda: reads.against_peers(timer, large(private=True), postgres),
            "earlier": lambda: against_earlier() if flags.earlier else None,
            "writes": lambda: Writer(timer, large(), postgres).run(),
        }
        for name, run in parts.items():
            if name in flags.only:
                run()
                # What a part leaves behind would be served and vacuumed during the next.
                servers.close()
                drop_databases(postgres)


if __name__ == "__main__":
    main()
