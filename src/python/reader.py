"""Splits a file into blocks of whole lines, in UTF-8."""

from __future__ import annotations

import codecs
import io
from typing import Callable, Iterator, NamedTuple

from .compression import unpacked
from .lines import LONGEST_OPENING, OPENING

CHUNK_BYTES = 1 << 19
LONGEST_LINE = 1 << 20
LARGEST_BLOCK = 2 * (LONGEST_LINE + CHUNK_BYTES)
TOO_LONG = f"it is longer than {LONGEST_LINE >> 20} MiB"


class Source(NamedTuple):
    order: int
    name: str
    log: int  # the same for a file and its rotations


class Block(NamedTuple):
    source: Source
    first_line: int
    data: bytes
    numbers: tuple[int, ...] = ()  # each line's in the file, where they are not consecutive

    def line_number(self, index: int) -> int:
        return self.numbers[index] if self.numbers else self.first_line + index


def chunks(file: io.BufferedReader, size: int, trouble: Callable[[str], None]) -> Iterator[bytes]:
    rest = unpacked(file, size, trouble)
    first = next(rest)
    if first[:2] not in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        yield first[3:] if first.startswith(codecs.BOM_UTF8) else first
        yield from rest
        return
    # A lone surrogate comes out as invalid UTF-8, and so spoils only its own line.
    decoder = codecs.getincrementaldecoder("utf-16")("surrogatepass")
    yield decoder.decode(first).encode("utf-8", "surrogatepass")
    for chunk in rest:
        yield decoder.decode(chunk).encode("utf-8", "surrogatepass")


def _last_opening(text: bytes) -> int:
    return max((it.start() for it in OPENING.finditer(text)), default=0)


def blocks(
    source: Source, content: Iterator[bytes], too_long: Callable[[int], None]
) -> Iterator[Block]:
    """Only the last block can end without a newline.

    A progress bar makes a line of any length, and a record may follow on it. So a line that is too
    long is cut where a record starts, and only a part that is still too long is dropped.
    """
    line, partial, dropping = 1, b"", False
    for chunk in content:
        end = chunk.find(b"\n")
        head = end if end >= 0 else len(chunk)
        if dropping or len(partial) + head > LONGEST_LINE:
            partial, chunk = partial + chunk[:head], chunk[head:]
            # A flight record's unwritten part is one long run of NULs.
            partial = b"\0" + partial.lstrip(b"\0") if partial[0] == 0 else partial.rstrip(b"\0")
            if dropping and (found := OPENING.search(partial)):
                partial, dropping = partial[found.start() :], False
            elif len(partial) > LONGEST_LINE and (start := _last_opening(partial)):
                yield Block(source, line, partial[:start] + b"\n")
                partial = partial[start:]
            if len(partial) > LONGEST_LINE:
                too_long(line)
                dropping = True
            if dropping:
                partial = partial[-LONGEST_OPENING:] if end < 0 else b""
        if end < 0:
            partial += chunk
            continue
        last = chunk.rfind(b"\n") + 1
        yield Block(source, line, partial + memoryview(chunk)[:last])
        line += len(chunk) - len(chunk.replace(b"\n", b""))  # several times as fast as count
        partial, dropping = chunk[last:], False
    if partial and not dropping:
        yield Block(source, line, partial)
