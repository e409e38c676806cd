"""Box queries against the peers, and how costs grow with the number of beacons."""

import contextlib
import statistics

from dataset import SIZES
from peers import Redis, Table, constant
from registry import Registry, ids, query, v1_query
from servers import Postgres
from timing import Timer, http, judge

# To Redis, a constant reply and PostgreSQL.
TARGETS = {10: (1.2, 0.45, 1.2), 100: (2, 0.4, 2), 1000: (3, 0.7, 4)}


def check_answers(registry: Registry, redis: Redis, table: Table, size: int) -> None:
    rows = strays = 0
    for box in registry.data.boxes[size][:20]:
        ours = registry.rows(box)
        assert ids(ours) == {each.id for each in registry.data.beacons if each.lies_in(box)}, box
        assert sorted(table.rows(box)) == sorted(ours), box
        rows += len(ours)
        strays += len(set(redis.rows(box)) ^ set(ours))
    # Redis rounds positions and measures boxes in metres, so it differs at the very edge.
    assert strays <= 0.03 * rows, (strays, rows)


def against_peers(timer: Timer, registry: Registry, postgres: Postgres) -> None:
    with contextlib.ExitStack() as stack:
        rows = registry.rows((-180, -90, 180, 90))
        redis, table = Redis(rows, stack), Table(rows, postgres)
        for size in SIZES:
            check_answers(registry, redis, table, size)
            boxes = registry.data.boxes[size]
            replies = (registry.server.call("GET", query(box)).body for box in boxes[:200])
            length = round(statistics.mean(map(len, replies)))
            with constant(length) as port:
                peers = {
                    "Redis GEOSEARCH": redis.load(boxes).run,
                    "a constant reply": http(port, map(query, boxes)).run,
                    "PostgreSQL": table.load(boxes).run,
                }
                title = f"Box queries of {size:,} rows, {length:,} bytes"
                rivals = {"beacond": registry.reads(size).run} | peers
                ours, *theirs = timer.fine.compare(title, rivals)
            for name, rate, target in zip(peers, theirs, TARGETS[size], strict=True):
                judge(f"ratio to {name}", ours / rate, least=target)


def against_earlier(timer: Timer, ours: Registry, earlier: Registry) -> None:
    """Both are on an external database."""
    for target in (query, v1_query):
        for size in SIZES:
            rivals = {"now": ours.reads(size, target).run}
            rivals["earlier"] = earlier.reads(size, target).run
            now, before = timer.fine.compare(f"{size:,} rows of {target(())}", rivals)
            judge("ratio", now / before, least=1.25)
    starts = [(ours.restart(), earlier.restart()) for _ in range(2 * timer.rounds)]
    now, before = (statistics.median(column) for column in zip(*starts, strict=True))
    print(f"\nIt starts in {now:.2f} s, and the earlier build in {before:.2f} s")
    judge("times as fast", before / now, least=2)
    print(f"  Resident: {ours.resident_bytes():,} and {earlier.resident_bytes():,} bytes")


def growth(timer: Timer, small: Registry, large: Registry) -> None:
    rivals = {f"{len(each.data.beacons):,} beacons": each for each in (small, large)}
    starts = [statistics.median(each.restart() for _ in range(3)) for each in (small, large)]
    loads = {name: each.reads(100).run for name, each in rivals.items()}
    before, after = timer.compare("Box queries of 100 rows as the registry grows", loads)
    for (name, each), seconds in zip(rivals.items(), starts, strict=True):
        now, peak = each.resident_bytes() / 1e6, each.resident_bytes("VmHWM") / 1e6
        print(f"  {name}: starts in {seconds:.2f} s, {now:.0f} MB resident, {peak:.0f} MB at most")
    judge("share of the rate kept", after / before, least=0.67)
    judge("growth of start-up", starts[1] / starts[0], most=12)
    judge("growth of memory", large.resident_bytes() / small.resident_bytes(), most=12)
    judge("bytes a beacon", large.resident_bytes() / len(large.data.beacons), most=450)
