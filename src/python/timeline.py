"""Counts by process, kind and time, in buckets that widen so that there are never too many."""

from __future__ import annotations

import math
from bisect import bisect_left
from typing import Callable

from .processes import ProcessKey

MOST_BUCKETS = 256
MOST_CELLS = 1 << 15
WIDEST = 2.0**34


class Timeline:
    def __init__(self) -> None:
        # A power of two, counted from 1970, so that two timelines merge exactly.
        self.width = 2.0**-16
        self.first, self.last = math.inf, -math.inf
        self.cells: dict[tuple[ProcessKey, str, int], int] = {}

    def add(self, key: ProcessKey, kind: str, times: list[float], weight: int = 1) -> None:
        """The times are sorted."""
        self.cover(times[0], times[-1])
        start = 0
        while start < len(times):
            bucket = int(times[start] / self.width)
            end = bisect_left(times, (bucket + 1) * self.width, start)
            cell = key, kind, bucket
            self.cells[cell] = self.cells.get(cell, 0) + (end - start) * weight
            start = end
        self.shrink()

    def merge(self, other: Timeline) -> None:
        if not other.cells:
            return
        self.cover(other.first, other.last)
        self.widen(other.width)
        other.widen(self.width)
        for cell, count in other.cells.items():
            self.cells[cell] = self.cells.get(cell, 0) + count
        self.shrink()

    def cover(self, first: float, last: float) -> None:
        if first >= self.first and last <= self.last:
            return
        self.first, self.last = min(self.first, first), max(self.last, last)
        width = self.width
        while int(self.last / width) - int(self.first / width) >= MOST_BUCKETS:
            width *= 2
        self.widen(width)

    def shrink(self) -> None:
        while len(self.cells) > MOST_CELLS and self.width < WIDEST:
            self.widen(self.width * 2)

    def widen(self, width: float) -> None:
        if width > self.width:
            self.regroup(lambda key: key, int(width / self.width))
            self.width = width

    def regroup(self, renamed: Callable[[ProcessKey], ProcessKey], factor: int = 1) -> None:
        cells: dict[tuple[ProcessKey, str, int], int] = {}
        for (key, kind, bucket), count in self.cells.items():
            cell = renamed(key), kind, bucket // factor
            cells[cell] = cells.get(cell, 0) + count
        self.cells = cells
