"""Successful calls, which are nearly all of a large log.

Most of them repeat. So they are counted by their raw values, which are validated and decoded only
the first time that they occur.
"""

from __future__ import annotations

from typing import Any, List, Tuple

from . import fields
from .fields import LARGEST_INTEGER, LATEST_TIME, Record
from .processes import Counts, Origin, origin_of
from .ranking import Usage
from .shapes import SHAPE_FIELDS, flops_of, is_misaligned, shape_of
from .tally import Tally

MOST_PENDING_BYTES = 1 << 21
NOTHING: Record = {}


def weight_of(record: Record) -> int:
    return fields.integer(record, "sampled", least=1) or 1


class Alike:
    __slots__ = ("shape", "flops", "weight", "phase", "records", "nanoseconds")

    def __init__(self, record: Record) -> None:
        self.shape = shape_of(record)
        self.flops = flops_of(record, self.shape)
        self.weight = weight_of(record)
        self.phase = fields.text(record, "phase")
        self.records = self.nanoseconds = 0


Slot = Tuple[List[float], Alike]  # where a record's time goes, and where it is counted


class Traces:
    def __init__(self, tally: Tally) -> None:
        self.tally = tally
        self.alike: dict[tuple[Any, ...], Alike] = {}
        self.pending_bytes = self.flushes = 0
        self.times: dict[tuple[Any, ...], tuple[list[float], Origin, int]] = {}

    def add(self, record: Record, log: int, size: int) -> Slot | None:
        get = record.get
        time, nanoseconds = get("time"), get("duration_ns", 0)
        if type(time) is not float or not 0.0 <= time <= LATEST_TIME:
            time = fields.time_of(record)
        if type(nanoseconds) is not int or not 0 <= nanoseconds <= LARGEST_INTEGER:
            nanoseconds = fields.duration_of(record)
        phase, sampled = get("phase"), get("sampled")
        sender = get("pid"), get("host"), get("rank"), phase, sampled, log
        try:
            values = get("shape") or get("args", NOTHING)
            if "n" in values:
                detail = tuple(map(values.get, SHAPE_FIELDS))
            else:
                detail = get("kernel", NOTHING).get("name"), type(values)
            key = get("fn"), get("flops"), phase, sampled, detail
            alike, sent = self.alike.get(key), self.times.get(sender)
        except (TypeError, AttributeError):
            self.add_unusual(record, log, time, nanoseconds)
            return None
        if sent is None:
            sent = self.times[sender] = [], origin_of(record, log), weight_of(record)
            self.pending_bytes += size
        if alike is None:
            alike = self.alike[key] = Alike(record)
            self.pending_bytes += size
        alike.records += 1
        alike.nanoseconds += nanoseconds
        sent[0].append(time)
        return sent[0], alike

    def add_unusual(self, record: Record, log: int, time: float, nanoseconds: int) -> None:
        origin, alike = origin_of(record, log), Alike(record)
        alike.records, alike.nanoseconds = 1, nanoseconds
        self.tally.note(origin, [time], "calls", Counts(calls=alike.weight))
        self.settle(alike)

    def end_block(self) -> None:
        for times, origin, weight in self.times.values():
            if times:
                times.sort()
                self.tally.note(origin, times, "calls", Counts(calls=len(times) * weight))
                times.clear()
        if self.pending_bytes > MOST_PENDING_BYTES:
            self.flush()

    def flush(self) -> None:
        for alike in self.alike.values():
            self.settle(alike)
        self.alike.clear()
        self.times.clear()
        self.flushes += 1
        self.pending_bytes = 0

    def settle(self, alike: Alike) -> None:
        tally, calls = self.tally, alike.records * alike.weight
        flops = alike.flops * calls
        tally.flops += flops
        if alike.phase:
            tally.phase(alike.phase).flops += flops
        if not alike.shape:
            return
        misaligned = is_misaligned(alike.shape)
        if misaligned:
            tally.counts["misaligned_calls"] += calls
            tally.misaligned_flops += flops
        nanoseconds = alike.nanoseconds * alike.weight
        tally.shapes.add(alike.shape, Usage(calls, flops, nanoseconds, misaligned))
