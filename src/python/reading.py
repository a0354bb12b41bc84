"""One pass over one file."""

from __future__ import annotations

import io
import itertools
from typing import Iterator

from . import reader, unreadable
from .extraction import Extractor, resembles_ours
from .reader import Block, Source
from .unreadable import Why


def open_input(name: str) -> io.BufferedReader:
    return io.BufferedReader(io.FileIO(0, closefd=False) if name == "-" else io.FileIO(name))


class Reading:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.is_named = False  # on the command line, and not just found in a folder
        self.has_candidates = False
        self.troubles: list[Why] = []
        self.long_lines: list[int] = []
        self.why_no_record = unreadable.NO_RECORD

    def trouble(self, text: str) -> None:
        self.troubles.append(Why(text, True))

    def blocks(self) -> Iterator[Block]:
        try:
            file = open_input(self.source.name)
        except OSError as error:
            self.troubles.append(unreadable.by_error(error))
            return
        with file:
            content = reader.chunks(file, reader.CHUNK_BYTES, self.trouble)
            start = next(content)
            if why := self.refusal(start):
                self.why_no_record = why
                return
            for block in self.extract(itertools.chain([start], content)):
                if not self.has_candidates and resembles_ours(block):
                    self.has_candidates, self.why_no_record = True, unreadable.ALL_BAD
                yield block

    def refusal(self, start: bytes) -> Why | None:
        if why := unreadable.by_start(self.source.name, start):
            return why
        # A folder may hold checkpoints and core dumps of any size.
        if not self.is_named and unreadable.is_binary(start):
            return unreadable.NOT_TEXT
        return None if start else unreadable.EMPTY

    def extract(self, content: Iterator[bytes]) -> Iterator[Block]:
        extractor = Extractor(self.source, self.trouble)
        for block in reader.blocks(self.source, content, self.long_lines.append):
            yield from extractor.read(block)
            if self.why_no_record is unreadable.NO_RECORD:
                self.why_no_record = unreadable.by_text(block.data) or self.why_no_record
        yield from extractor.finish()
