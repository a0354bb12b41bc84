"""How numbers, times and a log's own text are shown."""

from __future__ import annotations

import time
from typing import Any


def printable(text: str) -> str:
    """Escapes what a terminal or a browser would interpret: controls, bidi marks, surrogates."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def scaled(value: float, unit: str) -> str:
    for prefix in ("", "k", "M", "G", "T", "P", "E"):
        if value < 999.5 or prefix == "E":
            break
        value /= 1000
    return f"{value:.3g} {prefix}{unit}"


def span(seconds: float) -> str:
    for unit, size in (("d", 86400), ("h", 3600), ("min", 60), ("s", 1), ("ms", 1e-3)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} us"


def moment(seconds: float) -> str:
    whole, thousandths = divmod(round(seconds * 1e6) // 1000, 1000)
    return time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(whole)) + f".{thousandths:03} UTC"


def period(first: float, last: float, end: str = "the last") -> str:
    return moment(first) + (f"; {end} came {span(last - first)} later" if last > first else "")


def runs(numbers: list[int]) -> list[str]:
    """[0, 1, 2, 5] as ["0-2", "5"]."""
    found: list[list[int]] = []
    for each in numbers:
        if found and found[-1][1] == each - 1:
            found[-1][1] = each
        else:
            found.append([each, each])
    return [f"{low}-{high}" if high > low else str(low) for low, high in found]


def some(names: list[str], more: bool, limit: int = 8) -> str:
    return ", ".join(names[:limit]) + (" and more" if more or len(names) > limit else "")


def who(process: dict[str, Any]) -> str:
    """rank 2 on node7 (pid 4242)"""
    host = f" on {process['host']}" if process["host"] else ""
    if process["rank"] is None:
        return f"pid {process['pid']}{host}"
    return f"rank {process['rank']}{host} (pid {process['pid']})"
