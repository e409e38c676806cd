"""What the map's page asks for: how long the world takes, and how large any view gets."""

import json
import math

from registry import Registry
from timing import Timer, http, judge

# The page's own bounds.
MOST_CELLS, MOST_ROWS = 600, 300


def view_bytes(registry: Registry, x: float, y: float, zoom: int) -> int:
    """The replies for a view of 1920 by 1080 pixels."""
    wide = math.ldexp(960 * 360 / 256, -zoom)
    high = wide * 9 / 16 * math.cos(math.radians(y))
    box = max(x - wide, -180), max(y - high, -90), min(x + wide, 180), min(y + high, 90)

    def cells(level: int) -> float:
        cell = math.ldexp(90, -level)
        return ((box[2] - box[0]) / cell + 2) * ((box[3] - box[1]) / cell + 2)

    def get(route: str) -> bytes:
        reply = registry.server.call("GET", f"{route}&brief=true&bbox={','.join(map(str, box))}")
        assert reply.status == 200, reply.body
        return bytes(reply.body)

    level = max(level for level in range(zoom + 1) if cells(level) <= MOST_CELLS)
    clusters = get(f"/v1/clusters?zoom={level}")
    few = json.loads(clusters)["count"] <= MOST_ROWS
    pages = [get(f"/v1/beacons?limit={limit}") for limit in ([100, MOST_ROWS] if few else [100])]
    return len(clusters) + sum(map(len, pages))


def run(timer: Timer, tiny: Registry, large: Registry) -> None:
    rivals = {}
    for registry in (tiny, large):
        load = http(registry.server.port, ["/v1/clusters?bbox=-180,-90,180,90&zoom=2&brief=true"])
        load.connections = 1
        rivals[f"{len(registry.data.beacons):,} beacons"] = load.run
    few, many = timer.compare("The map's world view", rivals)
    judge("growth of the time taken", few / many, most=5)

    centres = large.data.beacons[:: len(large.data.beacons) // 20]
    sizes = [view_bytes(large, x, y, zoom) for _, _, x, y in centres for zoom in range(1, 21)]
    judge(f"largest of {len(sizes):,} views, in kB", max(sizes) / 1000, most=1000)
