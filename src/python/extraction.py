"""Extracts records from job output that a launcher, container runtime or log shipper stored."""

from __future__ import annotations

import re
from json.decoder import scanstring  # type: ignore[attr-defined]
from typing import Callable, Iterator

from .lines import ERROR, OPENING
from .reader import CHUNK_BYTES, LARGEST_BLOCK, Block, Source
from .wrappers import Joiner, MessageLeftOut, Stream, pieces_of

START = b'{"v":'
OTHER_LINE = re.compile(rb'\n(?!\{"v":)')
OPENING_IN_TEXT = re.compile(OPENING.pattern.decode())
COLOUR = re.compile(rb"\x1b\[[0-9;?]{0,40}[A-Za-z]")
# A record that another tool has written again, with its fields in another order.
REORDERED = re.compile(rb'\{(?=.*"v" *: *[1-9])(?=.*"type" *: *")(?=.*"pid" *: *\d)')
# Every record contains one of these, even if it is escaped or truncated.
SIGNS = (b'"v', b"severity", b'"MESSAGE"')
MOST_WRAPPERS = 4
LEFT_OUT = "journalctl left its long messages out; give journalctl --all"


def _in_strings(line: bytes, depth: int) -> Iterator[bytes]:
    """A record may be in any string of any JSON, so this decodes from where the record starts."""
    text, end = line.decode("utf-8", "surrogateescape") + '"', 0
    for found in OPENING_IN_TEXT.finditer(text):
        if found.start() < end:
            continue
        try:
            content, end = scanstring(text, found.start(), False)
        except ValueError:
            content = ""
        if len(content) < len(START):  # it was not in a string after all
            yield text[found.start() : -1].encode("utf-8", "surrogateescape")
            return
        for inner in content.encode("utf-8", "surrogatepass").split(b"\n"):
            yield from records_in(COLOUR.sub(b"", inner), depth + 1)


def records_in(line: bytes, depth: int = 0) -> list[bytes]:
    """The parts of a line that start as a record does."""
    if line.startswith(START):
        return [line]
    if not (found := OPENING.search(line)):
        start = line.find(b"{")
        if start >= 0 and REORDERED.match(line, start):
            return [line[start:]]
        return [line] if ERROR.search(line) else []
    if found[1] == b'""':
        return [line[found.start() :].replace(b'""', b'"')]
    if found[1] == b'"' or depth == MOST_WRAPPERS:
        return [line[found.start() :]]
    # Some shippers keep the same message in two fields.
    return list(dict.fromkeys(_in_strings(line, depth)))


def resembles_ours(block: Block) -> bool:
    """Other programs' logs start with a "v" too. A few bytes may be a record that was cut."""
    data = block.data
    return len(data) < 16 or any(form.search(data) for form in (OPENING, ERROR, REORDERED))


def _is_plain(data: bytes) -> bool:
    has_other_lines = not data.startswith(START) or OTHER_LINE.search(data, 0, len(data) - 1)
    return not has_other_lines and b"\x1b" not in data


class Extractor:
    """In a file that starts with a record, any other line is damage, and is passed on as it is."""

    def __init__(self, source: Source, trouble: Callable[[str], None]) -> None:
        self.source, self.trouble = source, trouble
        self.is_log: bool | None = None
        self.joiner = Joiner()
        self.has_left_out = False

    def read(self, block: Block) -> Iterator[Block]:
        if _is_plain(block.data):
            self.is_log = self.is_log is not False
            yield block
        else:
            yield from self.gather(self.records(block), block.data.endswith(b"\n"))

    def finish(self) -> Iterator[Block]:
        yield from self.gather(self.unfinished(), False)

    def records(self, block: Block) -> Iterator[tuple[int, bytes]]:
        data, first = block.data, block.first_line
        if self.is_log is False and not self.joiner.held and not any(it in data for it in SIGNS):
            # Only the last line matters, as it may be a piece that ends with a record's brace.
            start = data.rfind(b"\n", 0, -1) + 1
            data, first = data[start:], first + data.count(b"\n", 0, start)
        for number, line in enumerate(data.split(b"\n"), first):
            if self.is_log is None and (text := line.strip(b"\0 \t\r")):
                self.is_log = records_in(text) == [text]
            if line:
                yield from self.unwrap((), number, line[:-1] if line.endswith(b"\r") else line)

    def unwrap(self, stream: Stream, number: int, line: bytes) -> Iterator[tuple[int, bytes]]:
        try:
            is_bare = line.startswith(START) or len(stream) == MOST_WRAPPERS
            pieces = [] if is_bare else pieces_of(line)
        except MessageLeftOut:
            if not self.has_left_out:
                self.trouble(LEFT_OUT)
            self.has_left_out = True
            return
        for piece in pieces:
            for whole in self.joiner.add((*stream, piece.stream), number, piece):
                yield from self.unwrap(*whole)
        if not pieces:
            found = records_in(COLOUR.sub(b"", line) if b"\x1b" in line else line)
            for text in found or ([line] if self.is_log else []):
                yield number, text

    def unfinished(self) -> Iterator[tuple[int, bytes]]:
        while self.joiner.held:
            yield from self.unwrap(*self.joiner.release(next(iter(self.joiner.held))))

    def gather(self, found: Iterator[tuple[int, bytes]], is_ended: bool) -> Iterator[Block]:
        numbers: list[int] = []
        lines: list[bytes] = []
        size = 0
        for number, line in found:
            if size + len(line) > CHUNK_BYTES and lines:
                yield Block(self.source, 0, b"\n".join([*lines, b""]), tuple(numbers))
                numbers, lines, size = [], [], 0
            numbers.append(number)
            lines.append(line[: LARGEST_BLOCK - 1])
            size += len(line) + 1
        if lines:
            data = b"\n".join(lines) + (b"\n" if is_ended else b"")
            yield Block(self.source, 0, data, tuple(numbers))
