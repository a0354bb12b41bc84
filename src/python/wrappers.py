"""Reassembles long lines that a container runtime or a launcher has split.

They cut it into pieces, put a label on each, and may write other processes' pieces in between. A
failure's record is long enough for all of them to do so.
"""

from __future__ import annotations

import re
from typing import Iterator, NamedTuple, Tuple

from .lines import LONGEST_OPENING, OPENING, parse
from .reader import LONGEST_LINE

Stream = Tuple[object, ...]

CRI = re.compile(rb"\d{4}-\S{15,40} (stdout|stderr) ([PF])\S* ?")
# srun --label, where a heterogeneous job puts the component's number first.
SRUN = re.compile(rb"(?:P\d{1,5} )? {0,9}\d{1,9}: ")
SRUN_PIECE_BYTES = 1024
# Open MPI's --tag-output, with or without --timestamp-output, comes in the middle of lines too.
MPI_TAG = re.compile(rb"(\[[^][\s]{1,80},\d{1,9}\]<std(?:out|err)>:)")
MPI_TIME = re.compile(rb"\w{3} \w{3} [ \d]\d \d\d:\d\d:\d\d \d{4}")
MPI_TIME_BYTES = 24

MOST_STREAMS = 8192
MOST_HELD_BYTES = 16 << 20


class Piece(NamedTuple):
    stream: object
    text: bytes
    ends_line: bool


class MessageLeftOut(Exception):
    pass


def _lines_of(stream: object, data: bytes) -> list[Piece]:
    *whole, rest = data.split(b"\n")
    pieces = [Piece(stream, text, True) for text in whole]
    return [*pieces, Piece(stream, rest, False)] if rest else pieces


def _from_json(line: bytes) -> list[Piece]:
    try:
        entry = parse(line) or {}
    except ValueError:
        return []
    if type(text := entry.get("log")) is str:
        data = text.encode("utf-8", "surrogatepass")
        return _lines_of(str(entry.get("stream"))[:16], data)
    message = entry.get("MESSAGE", False)
    if message is None:
        raise MessageLeftOut
    if type(message) is str:
        data = message.encode("utf-8", "surrogatepass")
    elif type(message) is list and all(type(it) is int and 0 <= it < 256 for it in message):
        data = bytes(message)  # journald's form for text with control characters
    else:
        return []
    sender = [entry.get(it) for it in ("_HOSTNAME", "_PID", "_STREAM_ID", "CONTAINER_ID")]
    cut = entry.get("_LINE_BREAK") == "line-max" or entry.get("CONTAINER_PARTIAL_MESSAGE") == "true"
    return _lines_of(hash(repr(sender)), data if cut else data + b"\n")


def _from_mpirun(line: bytes) -> list[Piece]:
    before, *rest = MPI_TAG.split(line)
    if not rest or OPENING.search(before):
        return []
    tags, texts = rest[::2], rest[1::2]
    if MPI_TIME.fullmatch(before[-MPI_TIME_BYTES:]):
        texts[:-1] = [text[:-MPI_TIME_BYTES] for text in texts[:-1]]
    pieces = [Piece(tag, text, False) for tag, text in zip(tags, texts)]
    return [*pieces[:-1], pieces[-1]._replace(ends_line=True)]


def pieces_of(line: bytes) -> list[Piece]:
    """Empty for a line in none of these forms."""
    if line.startswith(b"{"):
        return _from_json(line) if b'"log"' in line or b'"MESSAGE"' in line else []
    if found := CRI.match(line):
        return [Piece(found[1], line[found.end() :], found[2] == b"F")]
    if found := SRUN.match(line):
        text = line[found.end() :]
        # A piece grows where a later tool has replaced a character that srun cut in two.
        has_grown = len(text) > SRUN_PIECE_BYTES and not text.rstrip().endswith(b"}")
        return [Piece(found[0], text, len(text) != SRUN_PIECE_BYTES and not has_grown)]
    return _from_mpirun(line) if b"]<std" in line else []


class Line(NamedTuple):
    stream: Stream
    number: int  # of the file's line that has its first piece
    text: bytes


class Joiner:
    """Holds each stream's unfinished line."""

    def __init__(self) -> None:
        self.held: dict[Stream, tuple[int, bytearray]] = {}
        self.held_bytes = 0

    def add(self, stream: Stream, number: int, piece: Piece) -> Iterator[Line]:
        """Yields the lines that are now whole, or that there is no room to wait for."""
        # Some log shippers drop Docker's newlines, and a killed process writes none.
        if stream in self.held and OPENING.match(piece.text):
            yield self.release(stream)
        if piece.ends_line and stream not in self.held:
            yield Line(stream, number, piece.text)
            return
        text = self.held.setdefault(stream, (number, bytearray()))[1]
        text += piece.text
        self.held_bytes += len(piece.text)
        if len(text) > LONGEST_LINE:
            # Of a progress bar, only what may be the start of a record is worth holding.
            found = OPENING.search(text)
            start = found.start() if found else len(text) - LONGEST_OPENING
            del text[:start]
            self.held_bytes -= start
        if piece.ends_line or len(text) > LONGEST_LINE:
            yield self.release(stream)
        while len(self.held) > MOST_STREAMS or self.held_bytes > MOST_HELD_BYTES:
            yield self.release(next(iter(self.held)))

    def release(self, stream: Stream) -> Line:
        number, text = self.held.pop(stream)
        self.held_bytes -= len(text)
        return Line(stream, number, bytes(text))
