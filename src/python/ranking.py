"""The shapes that are used most, in a table of bounded size."""

from __future__ import annotations

from .shapes import Shape

MOST_SHAPES = 8192
SURVIVORS = 1024


class Usage:
    __slots__ = ("calls", "flops", "nanoseconds", "misaligned")

    def __init__(self, calls: int, flops: float, nanoseconds: float, misaligned: bool) -> None:
        self.calls, self.flops, self.nanoseconds = calls, flops, nanoseconds
        self.misaligned = misaligned


class Ranking:
    def __init__(self) -> None:
        self.table: dict[Shape, Usage] = {}
        self.approximate = False

    def add(self, shape: Shape, usage: Usage) -> None:
        known = self.table.setdefault(shape, usage)
        if known is not usage:
            known.calls += usage.calls
            known.flops += usage.flops
            known.nanoseconds += usage.nanoseconds
        elif len(self.table) > MOST_SHAPES:
            self.approximate = True
            lists = self.by_count, self.by_flops, self.misaligned, self.kernels
            self.table = dict(entry for ranking in lists for entry in ranking()[:SURVIVORS])

    def merge(self, other: Ranking) -> None:
        self.approximate |= other.approximate
        for shape, usage in other.table.items():
            self.add(shape, usage)

    def by_count(self) -> list[tuple[Shape, Usage]]:
        sized = (entry for entry in self.table.items() if not entry[0].kernel)
        return sorted(sized, key=lambda entry: (-entry[1].calls, -entry[1].flops, entry[0]))

    def by_flops(self) -> list[tuple[Shape, Usage]]:
        working = (entry for entry in self.table.items() if entry[1].flops)
        return sorted(working, key=lambda entry: (-entry[1].flops, entry[0]))

    def misaligned(self) -> list[tuple[Shape, Usage]]:
        missing = (entry for entry in self.table.items() if entry[1].misaligned)
        return sorted(missing, key=lambda entry: (-entry[1].flops, entry[0]))

    def kernels(self) -> list[tuple[Shape, Usage]]:
        launched = (entry for entry in self.table.items() if entry[0].kernel)
        return sorted(launched, key=lambda entry: (-entry[1].calls, entry[0]))
