"""The last calls of each thread, from flight records."""

from __future__ import annotations

from typing import NamedTuple

from . import fields
from .bounded import LowestKeys
from .fields import Record
from .processes import Origin, ProcessKey

CALLS_KEPT = 5
MOST_THREADS = 2048


class RecentCall(NamedTuple):
    seq: int
    time: float
    call: str
    phase: str
    returned: bool
    status: int


def _dimensions(launch: Record, name: str) -> str:
    sizes = launch.get(name)
    if type(sizes) is not list or any(type(size) is not int for size in sizes):
        raise fields.BadRecord(f"{name} is not a list of integers")
    return f"{name}=" + "x".join(map(str, sizes[:3]))


def describe_call(record: Record) -> str:
    kernel, launch = fields.kernel_of(record), fields.part(record, "launch")
    words = [fields.clipped(kernel, 160)] if kernel else []
    if launch:
        words += [_dimensions(launch, name) for name in ("grid", "block") if name in launch]
    else:
        words += [f"{name}={value}" for name, value in fields.plain_arguments(record).items()]
    return f"{fields.text(record, 'fn', 80)}({fields.clipped(', '.join(words), 300)})"


def recent_call(record: Record, origin: Origin, time: float) -> RecentCall:
    fields.require(record, "tid", "seq", "fn")
    status, call = fields.integer(record, "status"), describe_call(record)
    seq = fields.count(record, "seq")
    return RecentCall(seq, time, call, origin.phase, status is not None, status or 0)


class Threads:
    def __init__(self) -> None:
        self.table: LowestKeys[tuple[ProcessKey, int], list[RecentCall]] = LowestKeys(MOST_THREADS)

    def add(self, key: tuple[ProcessKey, int], calls: list[RecentCall]) -> None:
        if not self.table.admits(key):
            return
        # Of two copies of one call, the one that has returned sorts later, and wins.
        by_seq = {call.seq: call for call in sorted(self.table.kept.get(key, []) + calls)}
        self.table.kept[key] = list(by_seq.values())[-CALLS_KEPT:]
        self.table.make_room()

    def merge(self, other: Threads) -> None:
        self.table.drop_from(other.table.lowest_dropped)
        for key, calls in other.table.kept.items():
            self.add(key, calls)
