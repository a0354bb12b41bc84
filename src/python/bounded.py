"""A table that keeps only its lowest keys.

Workers see the records in different orders, but all drop the same (highest) keys. So the data of a
kept key is complete: a process never looks killed because one worker had no room for its summary.
"""

from __future__ import annotations

from typing import Any, Generic, Tuple, TypeVar

Key = TypeVar("Key", bound=Tuple[Any, ...])
Value = TypeVar("Value")


class LowestKeys(Generic[Key, Value]):
    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.kept: dict[Key, Value] = {}
        self.lowest_dropped: Key | None = None

    def admits(self, key: Key) -> bool:
        return self.lowest_dropped is None or key < self.lowest_dropped

    def drop_from(self, key: Key | None) -> list[Value]:
        if key is None or not self.admits(key):
            return []
        self.lowest_dropped = key
        return [self.kept.pop(each) for each in list(self.kept) if each >= key]

    def make_room(self) -> list[Value]:
        """Returns what was dropped."""
        if len(self.kept) <= self.limit:
            return []
        return self.drop_from(sorted(self.kept)[self.limit * 7 // 8])
