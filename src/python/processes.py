"""What is known of each process."""

from __future__ import annotations

import math
from typing import NamedTuple, Tuple

from . import fields
from .fields import Record

# The pid, the host, and for a record without a host, the log that it is in.
ProcessKey = Tuple[int, str, int]

UNLISTED: ProcessKey = (-1, "", -1)
MOST_LOGS = 4
# Exit handlers make calls after the summary. Much later, it is a new process with the same pid.
EXIT_SECONDS = 10


class Origin(NamedTuple):
    key: ProcessKey
    rank: int | None
    phase: str
    log: int


def origin_of(record: Record, log: int) -> Origin:
    fields.require(record, "pid")
    host = fields.text(record, "host")
    key = fields.count(record, "pid"), host, -1 if host else log
    return Origin(key, fields.integer(record, "rank", least=0), fields.text(record, "phase"), log)


class Counts(NamedTuple):
    calls: int = 0
    failed: int = 0
    fixed: int = 0
    errors: int = 0
    dropped: int = 0
    dropped_traces: int = 0

    def plus(self, other: Counts) -> Counts:
        return Counts(*map(int.__add__, self, other))


class Ending(NamedTuple):
    time: float
    aborted: bool
    exit_status: int


class Failure(NamedTuple):
    time: float
    key: ProcessKey
    rank: int | None
    rule: str
    message: str
    place: str
    phase: str


def earlier(one: Failure | None, other: Failure | None) -> Failure | None:
    if one is None or other is None:
        return one or other
    return other if other[:2] < one[:2] else one


def later(one: Failure | None, other: Failure | None) -> Failure | None:
    return (other or one) if earlier(one, other) is one else (one or other)


class Process:
    __slots__ = (
        "rank",
        "program",
        "logs",
        "first",
        "last",
        "first_error",
        "first_error_is_kept",
        "first_out_of_memory",
        "last_out_of_memory",
        "has_log",
        "fault",
        "ending",
        "bad_ending",
        "recorded",
        "summarised",
    )

    def __init__(self) -> None:
        self.rank: int | None = None
        self.program = ""
        self.logs: tuple[int, ...] = ()
        self.first, self.last, self.first_error = math.inf, -math.inf, math.inf
        self.first_error_is_kept = False  # in FILE.first, so that no rotation has lost it
        self.first_out_of_memory: Failure | None = None
        self.last_out_of_memory: Failure | None = None
        self.has_log = False  # and not just a flight record
        self.fault = ""  # from its flight record
        self.ending: Ending | None = None
        self.bad_ending: Ending | None = None
        self.recorded = self.summarised = Counts()

    def seen(self, origin: Origin, first: float, last: float) -> None:
        self.first, self.last = min(self.first, first), max(self.last, last)
        if self.rank is None:
            self.rank = origin.rank
        if origin.log not in self.logs and len(self.logs) < MOST_LOGS:
            self.logs += (origin.log,)

    def end(self, ending: Ending | None) -> None:
        if ending and (not self.ending or ending > self.ending):
            self.ending = ending
        if ending and (ending.aborted or ending.exit_status):
            self.bad_ending = max(ending, self.bad_ending or ending)

    def ran_out_of_memory(self, first: Failure | None, last: Failure | None) -> None:
        self.first_out_of_memory = earlier(self.first_out_of_memory, first)
        self.last_out_of_memory = later(self.last_out_of_memory, last)

    def merge(self, other: Process) -> None:
        self.rank = other.rank if self.rank is None else self.rank
        self.program = self.program or other.program
        self.logs = tuple(sorted({*self.logs, *other.logs})[:MOST_LOGS])
        self.first, self.last = min(self.first, other.first), max(self.last, other.last)
        self.first_error = min(self.first_error, other.first_error)
        self.first_error_is_kept |= other.first_error_is_kept
        self.ran_out_of_memory(other.first_out_of_memory, other.last_out_of_memory)
        self.has_log |= other.has_log
        self.fault = self.fault or other.fault
        self.end(other.ending)
        self.end(other.bad_ending)
        self.recorded = self.recorded.plus(other.recorded)
        self.summarised = self.summarised.plus(other.summarised)

    def counts(self) -> Counts:
        """A summary also counts what was never traced, was dropped, or was rotated away."""
        return Counts(*map(max, self.recorded, self.summarised))

    def may_have_failed_earlier(self) -> bool:
        if self.first_error == math.inf:
            return self.counts().errors > 0
        return self.summarised.errors > self.recorded.errors and not self.first_error_is_kept

    def final_ending(self) -> Ending | None:
        if self.ending and self.last <= self.ending.time + EXIT_SECONDS:
            return self.ending
        return None


def hosts_of_old_records(
    processes: dict[ProcessKey, Process],
) -> dict[ProcessKey, list[ProcessKey]]:
    """In older logs only failures name the host, so match other records by pid and log file."""
    found: dict[ProcessKey, list[ProcessKey]] = {}
    for key, process in processes.items():
        for log in process.logs if key[1] else ():
            if (key[0], "", log) in processes:
                found.setdefault((key[0], "", log), []).append(key)
    return found
