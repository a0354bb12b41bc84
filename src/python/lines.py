"""Parses one line of a log into records."""

from __future__ import annotations

import json
import re
from typing import Any, NoReturn

from .fields import BadRecord, Record

# How cuwhy starts every record. The group is the quote, as a JSON string or CSV may escape it.
OPENING = re.compile(rb'\{ ?(\\{0,15}"|"")v\1 ?: ?\d{1,9} ?, ?\1type\1')
LONGEST_OPENING = 96
# Matches a truncated error record, but not a JSON report, where "muted" follows.
ERROR = re.compile(rb'"rule": ?"[\w-]+\.[\w.-]+",\s*"severity": ?"error"(?!,\s*"muted")')
DEEPEST = 32
TOO_DEEP = "it is nested too deeply"


def _refuse_constant(name: str) -> NoReturn:
    raise BadRecord(f"{name} is not JSON")


DECODER = json.JSONDecoder(parse_constant=_refuse_constant)


def _too_deep(record: Record) -> bool:
    level: list[Any] = [record]
    for _ in range(DEEPEST):
        level = [
            inner
            for outer in level
            for inner in (outer.values() if type(outer) is dict else outer)
            if type(inner) in (dict, list)
        ]
        if not level:
            return False
    return True


def parse(line: bytes) -> Record | None:
    """None for a line that holds nothing. Raises ValueError for a bad one."""
    # A flight record's line has NUL for its brace while it is being written.
    if line[:1] == b"\0" and not line.lstrip(b"\0").startswith(b'{"v"'):
        return None
    text = line.decode().strip("\0 \t\r\ufeff")
    if not text:
        return None
    try:
        record, end = DECODER.raw_decode(text)
    except RecursionError:
        raise BadRecord(TOO_DEEP) from None
    if end != len(text):
        raise BadRecord("there is more after its first value")
    if type(record) is not dict:
        raise BadRecord("it is not an object")
    # Python's own limit depends on its version, and on how deep its stack is at each later use.
    if line.count(b"{") + line.count(b"[") > DEEPEST and _too_deep(record):
        raise BadRecord(TOO_DEEP)
    return record


def _first_value(part: bytes) -> bytes:
    text = part.decode("latin-1")  # so that string indexes equal byte offsets
    try:
        return part[: DECODER.raw_decode(text)[1]] if OPENING.match(part) else part
    except (ValueError, RecursionError):
        return part


def split(line: bytes) -> list[bytes]:
    """A line's records, whole or not, each without the text that follows it.

    Log shippers add text after a record, and a kill can leave the next record on the same line.
    """
    starts = [it.start() for it in OPENING.finditer(line, 1) if it[1] == b'"']
    return [_first_value(line[a:b]) for a, b in zip([0, *starts], [*starts, len(line)])]


def reason(error: ValueError, at_end: bool) -> str:
    if isinstance(error, BadRecord):
        return str(error)
    if at_end:
        return "it is cut short"
    return "it is not UTF-8" if isinstance(error, UnicodeDecodeError) else "it is not JSON"
