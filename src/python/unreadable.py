"""Says why a file gave no record."""

from __future__ import annotations

import re
from typing import NamedTuple

from .lines import ERROR, OPENING

ARCHIVES = {
    b"\x28\xb5\x2f\xfd": "it is compressed with zstd; zstdcat can feed it to stdin",
    b"\x04\x22\x4d\x18": "it is compressed with lz4; lz4cat can feed it to stdin",
    b"\x1f\x9d": "it is compressed with compress; zcat can feed it to stdin",
    b"7z\xbc\xaf\x27\x1c": "it is a 7z archive; unpack it first",
    b"LPKSHHRH": "it is a systemd journal; journalctl --all --file can feed it to stdin",
}
INDENTED = re.compile(rb'\n[ \t]+"v": \d+,\r?\n[ \t]+"type": "')
PRINTED_ERROR = re.compile(rb"cuwhy: (?:(?:\x1b|\\u001b)\[[0-9;]{0,20}m)?error\[")


class Why(NamedTuple):
    text: str
    may_hide_errors: bool


NO_RECORD = Why("it holds no record", False)
EMPTY = Why("it is empty", False)
NOT_TEXT = Why("it is not text, and was not searched", False)
NOT_A_FILE = Why("it is not a regular file", False)
GONE = Why("it is a link to nothing, or has just been removed", False)
ALL_BAD = Why("none of its records can be read", True)


def by_error(error: OSError) -> Why:
    return Why(f"it cannot be read: {error.strerror}", True)


def by_start(name: str, start: bytes) -> Why | None:
    """Recognizes, by its first bytes, a file format that cannot be searched for records."""
    # Checkpoints of PyTorch and NumPy are zip files too, so the name must agree.
    if start.startswith(b"PK\3\4") and name.lower().endswith(".zip"):
        return Why("it is a zip archive; unzip -p can feed it to stdin", True)
    return next((Why(it, True) for magic, it in ARCHIVES.items() if start.startswith(magic)), None)


def is_binary(start: bytes) -> bool:
    """NULs alone prove nothing: logrotate and NFS leave runs of them in text."""
    if b"\0" not in start or OPENING.search(start):
        return False
    undecodable = len(start) - len(start.decode(errors="ignore").encode())
    return undecodable * 20 > len(start) - start.count(0)


def by_text(data: bytes) -> Why | None:
    if INDENTED.search(data):
        return Why("its records are spread over several lines; jq -c . puts each on one", True)
    if PRINTED_ERROR.search(data):
        return Why("it holds errors that cuwhy printed, but no record; run with --log", True)
    return ALL_BAD if ERROR.search(data) else None
