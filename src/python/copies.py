"""Drops the second copy of a record that is both in a log and in that log's FILE.first."""

from __future__ import annotations

import re
from collections import OrderedDict

from . import lines
from .reader import Block, Source

MARK = re.compile(rb'"kept": ?true')
MOST_REMEMBERED = 1 << 16


class Copies:
    def __init__(self) -> None:
        # A log's files are read one after the other, so the oldest can be forgotten.
        self.seen: OrderedDict[int, None] = OrderedDict()
        self.sources: set[int] = set()  # the files that had a duplicate

    def is_new(self, record: bytes, source: Source) -> bool:
        if not MARK.search(record):
            return True
        if hash(record) in self.seen:
            self.sources.add(source.order)
            return False
        self.seen[hash(record)] = None
        if len(self.seen) > MOST_REMEMBERED:
            self.seen.popitem(last=False)
        return True

    def removed_from(self, block: Block) -> Block:
        """Replaces each duplicate with a blank line, so that line numbers do not change."""
        if block.data.rfind(b'"kept":') < 0:  # twice as fast as searching forwards
            return block
        left = [
            b"".join(it for it in lines.split(line) if self.is_new(it, block.source))
            if b'"kept"' in line
            else line
            for line in block.data.split(b"\n")
        ]
        return block._replace(data=b"\n".join(left))
