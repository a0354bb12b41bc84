"""Counts a trace line without parsing it, where one like it has been parsed before.

Parsing is two thirds of the work, and most lines differ from an earlier one only in their time,
duration and addresses. What is masked here cannot make valid JSON invalid or the reverse, and a
line that does not fit the patterns is simply parsed.
"""

from __future__ import annotations

import re
from typing import Iterator

from .fields import Record
from .traces import Slot, Traces

ADDRESS = re.compile(rb'x(?<="0x)[0-9a-f]+"')
TRACE = re.compile(
    rb'\{"v":1,"type":"call","time":([1-8][0-9]{9}\.[0-9]{6})'
    rb'(?:(,.*),"duration_ns":(0|[1-9][0-9]{0,17})(?![0-9.eE])|(?=,))(.*)'
)
MASKABLE = re.compile(r"""["']0[xX]""")
MOST_KNOWN = 1 << 15
BLOCKS_OF_REST = 3


class Repeats:
    def __init__(self, traces: Traces) -> None:
        self.traces = traces
        self.known: dict[int, Slot] = {}  # by hash, as the lines themselves are too large to keep
        self.flushes = 0
        self.resting = 0
        self.current: tuple[int, float, int] | None = None

    def new_lines(self, data: bytes, log: int) -> Iterator[tuple[int, bytes]]:
        """Counts the lines that are known, and yields the others with their indexes."""
        self.current = None
        if self.resting:
            self.resting -= 1
            yield from enumerate(data.split(b"\n"))
            return
        if self.flushes != self.traces.flushes or len(self.known) > MOST_KNOWN:
            self.flushes = self.traces.flushes
            self.known.clear()
        masked = ADDRESS.sub(b'x"', data).split(b"\n")
        whole: list[bytes] = []
        match, find, misses = TRACE.match, self.known.get, 0
        for index, line in enumerate(masked):
            if found := match(line):
                time, before, duration, after = found.groups()
                key = hash((before, after, log))
                if slot := find(key):
                    times, alike = slot
                    times.append(float(time))
                    alike.records += 1
                    alike.nanoseconds += int(duration or 0)
                    continue
                self.current = key, float(time), int(duration or 0)
            misses += 1
            whole = whole or (data.split(b"\n") if line else [])
            yield index, line and whole[index]
            self.current = None
        # If few lines repeat, the cache costs more than it saves.
        self.resting = BLOCKS_OF_REST if misses > len(masked) * 3 // 4 else 0

    def learn(self, record: Record, slot: Slot) -> None:
        """Caches the line last yielded, unless masking removed a value that the report uses."""
        if not self.current:
            return
        key, time, duration = self.current
        if record["time"] != time or record.get("duration_ns", 0) != duration:
            return
        if not MASKABLE.search(
            repr((record["fn"], record.get("host"), slot[1].phase, slot[1].shape))
        ):
            self.known[key] = slot
