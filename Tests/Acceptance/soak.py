"""One server through load and faults for BEACON_SOAK_SECONDS. Only `make soak` runs it."""

import gzip
import os
import statistics
import time

from breakage import FragilePostgres
from crowd import MOMENTS, SMALL_QUERY, Crowd, read_reply
from servers import Beacond, eventually
from usage import Usage, metrics
from workload import Workload

SECONDS = float(os.environ.get("BEACON_SOAK_SECONDS", "600"))


def one_round(cluster, server, load):
    crowd = Crowd(server)
    with load:
        load.wait_until_served()
        readers = crowd.join(50)
        for _ in range(40):
            for connection in readers:
                connection.sendall(SMALL_QUERY)
            assert {read_reply(connection).status for connection in readers} == {200}
        for sent in MOMENTS:
            crowd.join(10, sending=sent)
        for _ in range(20):
            zipped = {"Content-Encoding": "gzip"}
            reply = server.call("POST", "/v1/sightings", gzip.compress(b"[" * 999), headers=zipped)
            assert reply.status == 400
            assert server.call("GET", "/v1/clusters?zoom=9").status == 200
            assert server.call("GET", "/metrics").status == 200
        cluster.kill()
        load.wait_for(("write", 503), ("read", 503))
        cluster.start()
        load.wait_until_served()
        crowd.vanish()
    # The one that remains is the question's own.
    eventually(lambda: metrics(server)["beacond_open_connections"] == 1)


def test_nothing_grows():
    """The number of beacons is fixed, so the server has no reason to hold more as time passes."""
    with FragilePostgres() as cluster, Beacond(database=cluster.url()) as server:
        load, usage, samples = Workload(server), Usage(server), []
        end = time.monotonic() + SECONDS
        while time.monotonic() < end or len(samples) < 12:
            one_round(cluster, server, load)
            # The pool's connections are bounded, but how many are open is a matter of chance.
            pooled = metrics(server)["beacond_pool_open_connections"]
            samples.append((usage.memory, usage.descriptors - pooled))
        load.audit(cluster.url())
        requests = server.log.count("\n")

    size = len(samples) // 4
    quarters = [samples[size * number :][:size] for number in range(4)]
    memory = [round(statistics.median(each for each, _ in part), 1) for part in quarters]
    descriptors = [statistics.median(each for _, each in part) for part in quarters]
    print(f"\n{len(samples)} rounds and {requests} requests. By quarter:")
    print(f"MiB {memory}, descriptors {descriptors}")
    # The first quarter warms up. The connection that asked for metrics may not be closed yet.
    assert memory[3] <= memory[1] * 1.05
    assert descriptors[3] <= descriptors[1] + 1
