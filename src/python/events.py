"""Converts records to Chrome trace events. perfetto.py adds the pid, which must be unique."""

from __future__ import annotations

import json
from typing import Any

from . import fields
from .fields import LONGEST_MESSAGE, Record
from .processes import Origin, origin_of

ENCODE = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def microseconds(time: float) -> int:
    return round(time * 1e6)


def instant(name: str, category: str, time: float, tid: int, details: Record) -> Record:
    at = microseconds(time)
    return dict(tid=tid, ph="i", s="t", ts=at, name=name, cat=category, args=details)


def _present(record: Record, *names: str) -> Record:
    found = {}
    for name in names:
        value = record.get(name)
        if type(value) is str:
            found[name] = fields.clipped(value, LONGEST_MESSAGE)
        elif type(value) in (bool, int, float) and abs(record[name]) < 1e80:
            found[name] = record[name]
    return found


def _slice(record: Record, time: float, tid: int) -> Record:
    details: Record = _present(record, "status_name", "phase", "flops", "sampled", "duration_ns")
    details.update(fields.plain_arguments(record))
    details.update(fields.plain_arguments({"args": record.get("shape")}))
    name, kernel = fields.text(record, "fn"), fields.kernel_of(record)
    if kernel:
        details["fn"] = name
    # Whole microseconds, as the times are: a slice that overlapped the last would be dropped.
    end = microseconds(time)
    length = min(fields.duration_of(record) // 1000, end)
    category = "failed" if record["status"] and fields.is_failure(record) else "call"
    name = kernel or name
    return dict(tid=tid, ph="X", ts=end - length, dur=length, name=name, cat=category, args=details)


def _event(record: Record) -> Record | None:
    kind, time, tid = record["type"], fields.call_time_of(record), record.get("tid")
    if type(tid) is not int or not 0 < tid < 2**31:
        tid = record["pid"] % 2**31
    if kind == "call":
        return _slice(record, time, tid)
    details = _present(record, "message", "advice", "muted", "injected", "exact", "status", "phase")
    if kind in ("finding", "fix", "repeats") and (place := fields.place_of(record)):
        details["place"] = place
    if kind == "finding":
        name = f"{record['severity']}[{fields.text(record, 'rule')}]"
        return instant(name, "finding", time, tid, details)
    if kind == "repeats":
        name = f"{record['severity']}[{fields.text(record, 'rule')}] repeated"
        return instant(name, "finding", time, tid, {**details, **_present(record, "fn", "count")})
    if kind == "fix":
        name = f"{'unfixed' if record['status'] else 'fixed'}[{fields.text(record, 'rewrite')}]"
        return instant(name, "fix", time, tid, details)
    if kind == "summary":
        details = _present(record, "calls", "failed", "fixed", "dropped", "aborted", "exit_status")
        return instant("exit", "summary", time, tid, details)
    return None


class Events:
    def __init__(self) -> None:
        self.by_process: dict[tuple[Any, ...], tuple[Origin, list[str]]] = {}

    def add(self, record: Record, log: int) -> None:
        """The record is already counted, so this must not raise and turn it into a bad line."""
        try:
            event = _event(record)
        except fields.BadRecord:
            return
        if event:
            key = record["pid"], record.get("host")
            if key not in self.by_process:
                self.by_process[key] = origin_of(record, log), []
            self.by_process[key][1].append(ENCODE(event)[1:])
