"""A file's content, unpacked where it is compressed with gzip, xz or bzip2."""

from __future__ import annotations

import gzip
import io
import zlib
from typing import TYPE_CHECKING, BinaryIO, Callable, Iterator, NamedTuple, cast

if TYPE_CHECKING:
    from bz2 import BZ2Decompressor
    from lzma import LZMADecompressor

FREELY_UNPACKED = 32 << 20
SHORTEST_LINE = 64  # a shorter line costs as much to process, so it counts as this long
# When a decompressor meets damage, what it has unpacked in the same call is lost.
PACKED_AT_ONCE, UNPACKED_AT_ONCE = 512, 1 << 16
XZ_MEMORY = 80 << 20  # xz -9 needs 65 MiB


class Unreadable(Exception):
    pass


class Packed:
    """A compressed file's bytes, counted as they are read, since a pipe cannot tell its size."""

    def __init__(self, file: io.BufferedReader) -> None:
        self.file, self.bytes_read = file, 0

    def read(self, size: int) -> bytes:
        data = self.file.read(min(size, PACKED_AT_ONCE))
        self.bytes_read += len(data)
        return data


def _gzip(packed: Packed) -> Iterator[bytes]:
    content = gzip.GzipFile(fileobj=cast(BinaryIO, packed), mode="rb")
    try:
        while data := content.read1(UNPACKED_AT_ONCE):
            yield data
    except (zlib.error, gzip.BadGzipFile) as error:
        raise Unreadable("is damaged") from error


def _streams(
    packed: Packed, start: Callable[[], BZ2Decompressor | LZMADecompressor]
) -> Iterator[bytes]:
    """Reads every stream. lzma.open and bz2.open silently stop at one with a damaged header."""
    data = b""
    while data or (data := packed.read(PACKED_AT_ONCE)):
        if not (data := data.lstrip(b"\0")):
            continue
        stream = start()
        while not stream.eof:
            if stream.needs_input and not (data := data or packed.read(PACKED_AT_ONCE)):
                raise EOFError
            yield stream.decompress(data, UNPACKED_AT_ONCE)
            data = b""
        data = stream.unused_data


# Python is often built without these two modules, and other logs must be read all the same.
def _xz(packed: Packed) -> Iterator[bytes]:
    import lzma

    try:
        yield from _streams(packed, lambda: lzma.LZMADecompressor(lzma.FORMAT_XZ, XZ_MEMORY))
    except lzma.LZMAError as error:
        raise Unreadable("is damaged, or needs more memory than xz -9 does") from error


def _bzip2(packed: Packed) -> Iterator[bytes]:
    import bz2

    try:
        yield from _streams(packed, bz2.BZ2Decompressor)
    except OSError as error:
        if error.errno:
            raise
        raise Unreadable("is damaged") from error


class Format(NamedTuple):
    name: str
    magic: bytes
    tool: str
    largest_ratio: int
    unpack: Callable[[Packed], Iterator[bytes]]


# The ratio limits allow for the most compressible real log: one failure, repeated.
FORMATS = (
    Format("gzip", b"\x1f\x8b", "zcat", 200, _gzip),
    Format("xz", b"\xfd7zXZ\0", "xzcat", 2000, _xz),
    Format("bzip2", b"BZh", "bzcat", 2000, _bzip2),
)


def _bounded(file: io.BufferedReader, kind: Format) -> Iterator[bytes]:
    packed, work = Packed(file), 0
    came_before = "what came before was read"
    use_tool = f"{kind.tool} can feed it all to stdin"
    try:
        for data in kind.unpack(packed):
            work += max(len(data), SHORTEST_LINE * data.count(b"\n"))
            if work > FREELY_UNPACKED + kind.largest_ratio * packed.bytes_read:
                break
            yield data
        else:
            return
        why = f"unpacks to more than {kind.largest_ratio} times its size; {came_before}"
        why += f", and {use_tool}"
    except ImportError as error:
        why = f"cannot be read, as this python3 has no {error.name} module; {use_tool}"
    except EOFError:
        why = f"is cut short; {came_before}"
    except Unreadable as error:
        why = f"{error}; {came_before}"
    raise Unreadable(f"its {kind.name} data {why}")


def unpacked(file: io.BufferedReader, size: int, trouble: Callable[[str], None]) -> Iterator[bytes]:
    """Yields chunks of `size` bytes, and then a shorter one, which may be empty."""
    held = bytearray()
    try:
        start = file.peek(6)
        kind = next((it for it in FORMATS if start.startswith(it.magic)), None)
        for piece in _bounded(file, kind) if kind else iter(lambda: file.read1(size), b""):
            if len(piece) == size and not held:
                yield piece
                continue
            held += piece
            while len(held) >= size:
                yield bytes(held[:size])
                del held[:size]
    except Unreadable as error:
        trouble(str(error))
    except OSError as error:
        trouble(f"it could not be read to its end: {error.strerror}")
    yield bytes(held)
