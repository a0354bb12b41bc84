"""The report for a terminal."""

from __future__ import annotations

import textwrap
from typing import Iterator

from . import sentences
from .document import Document
from .words import counted, printable, span

WIDTH = 100
THREADS_SHOWN = 4
CALLS_SHOWN = 3


def wrapped(text: str, first: str, rest: str) -> list[str]:
    return textwrap.wrap(
        printable(text),
        WIDTH,
        initial_indent=first,
        subsequent_indent=rest,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _entry(entry: sentences.Entry) -> Iterator[str]:
    yield ""
    yield from wrapped(f"{entry.title}: {entry.message}", "", "  ")
    for label, text in entry.details:
        yield from wrapped(text, f"  {label:6}", " " * (8 if label else 10))


def _problems(document: Document, top: int) -> Iterator[str]:
    if document["first_failure"] and document["totals"]["processes"] > 1:
        yield from _entry(sentences.first_failure(document))
    for suspect in document["out_of_memory"][:top]:
        yield from _entry(sentences.out_of_memory(suspect))
    if rest := document["out_of_memory"][top:]:
        yield ""
        yield sentences.more_out_of_memory(rest)
    for name, describe in (("findings", sentences.finding), ("repairs", sentences.repair)):
        for group in document[name][:top]:
            yield from _entry(describe(group))
        if rest := document[name][top:]:
            yield ""
            yield f"and {counted(len(rest), 'more group')} of {name}; --top shows more"
    endings = sentences.ended_badly(document)
    for process in endings[:top]:
        yield from _entry(sentences.ending(process, THREADS_SHOWN, CALLS_SHOWN))
    if endings[top:]:
        yield ""
        yield sentences.more_endings(endings[top:])


def _shapes(document: Document) -> Iterator[str]:
    shapes = document["shapes"]
    titles = {
        "by_count": "top shapes by count",
        "by_flops": "top shapes by FLOPs",
        "misaligned": "shapes that miss tensor-core alignment: "
        + sentences.misalignment(document["totals"]),
        "kernels": "top kernels by launches",
    }
    for name, title in titles.items():
        if shapes[name]:
            yield ""
            yield title + (" (approximate)" if shapes["approximate"] else "")
        for entry in shapes[name]:
            work = "" if name == "kernels" else f"{sentences.flops(entry['flops']):>10}  "
            yield f"  {entry['calls']:>11,}  {work}{printable(sentences.shape(entry))}"
            if name == "misaligned":
                yield f"{'':29}{sentences.padding(entry)}"


def _phases(phases: list[Document], top: int) -> Iterator[str]:
    if phases:
        yield ""
        yield f"phases{'calls':>7}  {'FLOPs':>10}  {'errors':>6}  {'span':>8}"
    for phase in phases[:top]:
        work, length = sentences.flops(phase["flops"]), span(phase["last"] - phase["first"])
        numbers = f"{phase['calls']:>11,}  {work:>10}  {phase['errors']:>6,}  {length:>8}"
        yield f"  {numbers}  {printable(phase['name'])}"
    if phases[top:]:
        yield f"  and {counted(len(phases) - top, 'more phase')}"


def render(document: Document, top: int) -> str:
    lines = [
        *wrapped(sentences.headline(document), "", "  "),
        *_problems(document, top),
        *_shapes(document),
        *_phases(document["phases"], top),
    ]
    if caveats := sentences.caveats(document):
        lines += ["", *map(printable, caveats)]
    return "\n".join(lines) + "\n"
