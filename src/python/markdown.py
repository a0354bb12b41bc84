"""The report for a bug tracker. It names no host, and no folder of a place."""

from __future__ import annotations

import re
from typing import Iterator

from . import sentences
from .document import Document
from .text import wrapped
from .words import counted, printable


def _fenced(lines: list[str]) -> list[str]:
    """Text from a log goes only in code fences, where it cannot become markup or an @mention."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", " ".join(lines)))])
    return ["", f"{fence}text", *lines, fence]


def _entry(entry: sentences.Entry) -> list[str]:
    lines = wrapped(f"{entry.title}: {entry.message}", "", "  ")
    for label, text in entry.details:
        lines += wrapped(text, f"  {label:6}", " " * 8)
    return _fenced(lines)


def _public(group: Document) -> Document:
    return {**group, "hosts": [], "place": group["short_place"]}


def _finding(group: Document) -> sentences.Entry:
    entry = sentences.finding(_public(group))
    call = [("call", group["call"])] if group["call"] else []
    return entry._replace(details=call + entry.details)


def _section(title: str, entries: list[sentences.Entry], top: int) -> Iterator[str]:
    if entries:
        yield from ("", f"#### {title}")
    for entry in entries[:top]:
        yield from _entry(entry)
    if entries[top:]:
        yield from ("", f"And {len(entries) - top:,} more.")


def render(document: Document, top: int, version: str) -> str:
    findings = [it for it in document["findings"] if not it["muted"]]
    groups = [*findings, *document["repairs"]]
    versions = sorted({each for group in groups for each in group["versions"]})
    endings = [
        sentences.ending({**process, "host": None}, threads_shown=2, calls_shown=3)
        for process in sentences.ended_badly(document)
    ]
    # The finding below has the place, without its folders.
    suspects = [
        sentences.out_of_memory({**it, "host": None, "place": None})
        for it in document["out_of_memory"]
    ]
    lines = [
        "### cuwhy report",
        "",
        f"{sentences.headline(document)}.",
        *_fenced([f"cuwhy {version}", *map(printable, versions)]),
        *_section("Out of memory", suspects, top),
        *_section("Findings", [_finding(it) for it in findings], top),
        *_section("Repairs", [sentences.repair(_public(it)) for it in document["repairs"]], top),
        *_section(sentences.BAD_ENDINGS, endings, top),
    ]
    if missing := document["input"]["bad_line_count"] + document["totals"]["dropped"]:
        lines += ["", f"{counted(missing, 'record was', 'records were')} dropped or unreadable."]
    return "\n".join(lines) + "\n"
