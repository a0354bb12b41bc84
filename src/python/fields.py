"""Validates a record's fields. Every value that the report keeps passes through here."""

from __future__ import annotations

import re
from typing import Any, Dict

Record = Dict[str, Any]

LONGEST_NAME = 256
LONGEST_MESSAGE = 2000
LARGEST_INTEGER = 2**64
LATEST_TIME = 9e9  # Perfetto counts nanoseconds in 63 bits
SURROGATE = re.compile("[\ud800-\udfff]")


class BadRecord(ValueError):
    pass


def clipped(value: str, limit: int = LONGEST_NAME) -> str:
    if len(value) > limit:
        value = value[: limit - 3] + "..."
    return value if value.isascii() else SURROGATE.sub("\ufffd", value)


def require(record: Record, *names: str) -> None:
    for name in names:
        if record.get(name) is None:
            raise BadRecord(f"it has no {name}")


def text(record: Record, name: str, limit: int = LONGEST_NAME) -> str:
    value = record.get(name)
    if value is None:
        return ""
    if type(value) is not str:
        raise BadRecord(f"{name} is not a string")
    return clipped(value, limit)


def integer(record: Record, name: str, least: int = -LARGEST_INTEGER) -> int | None:
    value = record.get(name)
    if value is None:
        return None
    if type(value) is not int:
        raise BadRecord(f"{name} is not an integer")
    if not least <= value <= LARGEST_INTEGER:
        raise BadRecord(f"{name} is out of range")
    return value


def count(record: Record, name: str) -> int:
    return integer(record, name, least=0) or 0


def number(record: Record, name: str, most: float) -> float | None:
    value = record.get(name)
    if value is None:
        return None
    if type(value) not in (int, float):
        raise BadRecord(f"{name} is not a number")
    if not 0 <= value <= most:
        raise BadRecord(f"{name} is out of range")
    return float(value)


def time_of(record: Record) -> float:
    require(record, "time")
    return number(record, "time", LATEST_TIME) or 0.0


def call_time_of(record: Record) -> float:
    """A record can be written long after its call. Older logs say only when it was written."""
    written, made = time_of(record), number(record, "call_time", LATEST_TIME)
    return written if made is None else made


def duration_of(record: Record) -> int:
    return int(number(record, "duration_ns", LARGEST_INTEGER) or 0)


def flag(record: Record, name: str) -> bool:
    value = record.get(name)
    if value is not None and type(value) is not bool:
        raise BadRecord(f"{name} is not true or false")
    return bool(value)


def part(record: Record, name: str) -> Record:
    value = record.get(name)
    if value is None:
        return {}
    if type(value) is not dict:
        raise BadRecord(f"{name} is not an object")
    return value


def kernel_of(record: Record) -> str:
    return text(part(record, "kernel"), "name")


def place_of(record: Record, with_folder: bool = True) -> str:
    frame = part(record, "place")
    function, file, line = text(frame, "function"), text(frame, "file"), count(frame, "line")
    module, offset = text(frame, "module", LONGEST_MESSAGE), count(frame, "offset")
    if not with_folder:
        file = clipped(text(frame, "file", LONGEST_MESSAGE).rpartition("/")[2])
    if file and line:
        return f"{function} {file}:{line}".lstrip()
    return f"{function} {clipped(module.rpartition('/')[2])}+{offset:#x}".lstrip() if module else ""


def is_failure(record: Record) -> bool:
    """A poll that answers "not ready" has not failed, and so has no backtrace."""
    waiting = text(record, "status_name") == "CUDA_ERROR_NOT_READY" and "backtrace" not in record
    return bool(integer(record, "status")) and not waiting


def plain_arguments(record: Record) -> dict[str, int | str]:
    """Keeps sizes and enums, and drops addresses, which mean nothing after the process exits."""
    found: dict[str, int | str] = {}
    for name, value in list(part(record, "args").items())[:32]:
        if type(value) is int and abs(value) <= LARGEST_INTEGER:
            found[clipped(name, 64)] = value
        elif type(value) is str and not value.startswith("0x"):
            found[clipped(name, 64)] = clipped(value, 64)
    return found


def versions_of(record: Record) -> tuple[str, ...]:
    library, device = part(record, "library"), part(record, "device")
    name, gpu, driver = text(library, "name"), text(device, "name"), text(device, "driver")
    found = (
        name and f"{name} {text(library, 'version')}".rstrip(),
        gpu and f"{gpu} ({text(device, 'arch')})",
        driver and f"driver for CUDA {driver}",
    )
    return tuple(filter(None, found))


def _launch_of(call: Record) -> list[str]:
    launch = part(call, "launch")
    return [
        f"{name} {'x'.join(map(str, sizes[:3]))}"
        for name in ("grid", "block")
        if type(sizes := launch.get(name)) is list and all(type(it) is int for it in sizes)
    ]


def _described_operands(record: Record) -> list[str]:
    """cuBLASLt's arguments are opaque descriptors, so this shows the operands instead."""
    operands = record.get("operands")
    if type(operands) is not list or not text(part(record, "call"), "fn").startswith("cublasLt"):
        return []
    return [
        f"{text(it, 'name')} {it.get('type')} {integer(it, 'rows')} x {integer(it, 'cols')}, "
        f"ld {integer(it, 'ld')}"
        for it in operands[:8]
        if type(it) is dict
    ]


def call_of(record: Record) -> str:
    call = part(record, "call")
    listed = ", ".join(f"{name}={value}" for name, value in plain_arguments(call).items())
    status = text(call, "status_name")
    spelled = f"{text(call, 'fn')}({listed})" + (f" = {status}" if status else "")
    whole = "; ".join([spelled, *_launch_of(call), *_described_operands(record)])
    return clipped(whole, LONGEST_MESSAGE) if text(call, "fn") else ""
