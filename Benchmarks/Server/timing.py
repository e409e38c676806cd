"""Drives the load generator, and prints what it measured."""

import itertools
import statistics
import struct
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

TOOLS = Path(__file__).resolve().parents[2] / ".build/bench"
# Each run that writes gets its own stretch of time, so that no sighting repeats an earlier one.
FIRST_SECONDS = itertools.count(1_400_000_000, 1_000_000)
# The load generator writes a time in place of this.
STAMP = "@" * 20


@dataclass
class Run:
    count: int
    seconds: float
    p99: float | None = None

    @property
    def rate(self) -> float:
        return self.count / self.seconds


@dataclass
class Load:
    """Requests for one server, each of which carries `items` things to count."""

    wire: str
    port: int
    requests: Sequence[bytes]
    connections: int = 16
    greetings: int = 0
    items: int = 1

    @property
    def is_stamped(self) -> bool:
        return STAMP.encode() in self.requests[0]

    def run(self, seconds: float) -> Run:
        with tempfile.NamedTemporaryFile() as file:
            file.writelines(struct.pack("i", len(each)) + each for each in self.requests)
            file.flush()
            words = [TOOLS / "load", self.wire, self.port, self.connections, seconds, file.name]
            words += [self.greetings, next(FIRST_SECONDS) if self.is_stamped else 0]
            count, elapsed, p99 = subprocess.check_output(list(map(str, words))).split()
        return Run(int(count) * self.items, float(elapsed), float(p99))


def http(port: int, targets: Iterable[str]) -> Load:
    requests = [f"GET {target} HTTP/1.1\r\nHost: bench\r\n\r\n".encode() for target in targets]
    return Load("http", port, requests)


@dataclass
class Timer:
    rounds: int
    seconds: float

    @property
    def fine(self) -> "Timer":
        """As long in all, in briefer turns, so that a slow spell falls on all rivals."""
        return Timer(self.rounds * 8, self.seconds / 8)

    def compare(self, title: str, rivals: Mapping[str, Callable[[float], Run]]) -> list[float]:
        """Runs the rivals by turns, prints their rates, and returns the medians."""
        print(f"\n{title}", flush=True)
        for rival in rivals.values():
            rival(self.seconds / 4)
        rounds = [[rival(self.seconds) for rival in rivals.values()] for _ in range(self.rounds)]
        return [show(*pair) for pair in zip(rivals, zip(*rounds, strict=True), strict=True)]


def show(name: str, runs: Sequence[Run]) -> float:
    rates = [run.rate for run in runs]
    tails = [run.p99 for run in runs if run.p99 is not None]
    tail = f"  p99 {statistics.median(tails):.2f} ms" if tails else ""
    median = statistics.median(rates)
    print(f"  {name:<28}{median:>10,.0f}/s  ({min(rates):,.0f} to {max(rates):,.0f}){tail}")
    return median


def judge(name: str, figure: float, least: float | None = None, most: float | None = None) -> None:
    holds = (least is None or figure >= least) and (most is None or figure <= most)
    target = f"at least {least}" if least is not None else f"at most {most}"
    print(f"  => {name}: {figure:,.2f}, target {target}{'' if holds else '  MISSED'}", flush=True)
