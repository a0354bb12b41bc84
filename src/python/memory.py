"""Tells which processes may have died of running out of memory.

A failed allocation is logged as a note, because allocators free their caches and try again. Only
how the process ended shows whether it got past it, and a bad end may still have another cause.
"""

from __future__ import annotations

from typing import NamedTuple

from . import fields
from .fields import Record
from .processes import Ending, Failure, Process

RULES = ("memory.exhausted", "memory.handle")
STATUSES = ("_OUT_OF_MEMORY", "_ALLOC_FAILED", "cudaErrorMemoryAllocation")


class Suspect(NamedTuple):
    failure: Failure
    ending: Ending | None


def is_out_of_memory(record: Record) -> bool:
    status = fields.text(fields.part(record, "call"), "status_name")
    return record["rule"] in RULES or status.endswith(STATUSES)


def suspect(process: Process) -> Suspect | None:
    """A restarted container has its old host and pid, so a later good end does not clear it."""
    first, last, bad = process.first_out_of_memory, process.last_out_of_memory, process.bad_ending
    if not first:
        return None
    last = last or first
    if bad and first.time <= bad.time:
        return Suspect(last if last.time <= bad.time else first, bad)
    if process.final_ending() or (process.ending and last.time <= process.ending.time):
        return None
    return Suspect(last, None)
