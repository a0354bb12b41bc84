"""The report as one HTML page. It has no script, and its policy lets it load nothing."""

from __future__ import annotations

from collections import Counter
from pathlib import Path

from . import lanes, sentences
from .document import Document
from .flight import CALLS_KEPT
from .markup import aside, bar, card, escape, section, table
from .words import counted, period, span, who

PROCESSES_SHOWN = 256
ENDINGS_SHOWN = 32
THREADS_SHOWN = 32

HEAD = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>cuwhy report</title>
"""


def _findings(findings: list[Document]) -> str:
    entries = [sentences.finding(group) for group in findings]
    by_rule: Counter[tuple[str, str]] = Counter()
    for entry, group in zip(entries, findings):
        by_rule[entry.title, entry.kind] += group["count"]
    rows = [
        ([title, f"{count:,}"], bar(count, max(by_rule.values()), kind))
        for (title, kind), count in by_rule.most_common(20)
    ]
    return (table(["cause"], ["count"], rows) if len(rows) > 1 else "") + "".join(
        map(card, entries)
    )


def _out_of_memory(suspects: list[Document]) -> str:
    shown, rest = suspects[:ENDINGS_SHOWN], suspects[ENDINGS_SHOWN:]
    cards = "".join(card(sentences.out_of_memory(it)) for it in shown)
    return cards + (aside(sentences.more_out_of_memory(rest)) if rest else "")


def _endings(document: Document) -> str:
    endings = sentences.ended_badly(document)
    shown, rest = endings[:ENDINGS_SHOWN], endings[ENDINGS_SHOWN:]
    cards = "".join(card(sentences.ending(it, THREADS_SHOWN, CALLS_KEPT)) for it in shown)
    return cards + (aside(sentences.more_endings(rest)) if rest else "")


def _shapes(entries: list[Document], measure: str, with_padding: bool = False) -> str:
    rows = []
    for entry in entries:
        cells = [sentences.shape(entry), *([sentences.padding(entry)] if with_padding else [])]
        on_host = span(entry["host_seconds"]) if entry["host_seconds"] else "-"
        cells += [f"{entry['calls']:,}", sentences.flops(entry["flops"]), on_host]
        rows.append((cells, bar(entry[measure], entries[0][measure])))
    labels = ["call", "to align it"] if with_padding else ["call"]
    return table(labels, ["calls", "FLOPs", "host time"], rows)


def _phases(phases: list[Document]) -> str:
    most = max((phase["calls"] for phase in phases), default=0)
    rows = []
    for it in phases:
        numbers = [
            sentences.flops(it["flops"]),
            f"{it['errors']:,}",
            span(it["last"] - it["first"]),
        ]
        rows.append(([it["name"], f"{it['calls']:,}", *numbers], bar(it["calls"], most)))
    return table(["phase"], ["calls", "FLOPs", "errors", "span"], rows)


def _processes(processes: list[Document]) -> str:
    counts = ["calls", "failed", "errors", "fixed", "dropped"]
    most = max((process["calls"] for process in processes), default=0)
    worst_first = sorted(processes, key=lambda it: (not it["errors"], it["exit_status"] == 0))
    rows = []
    for process in worst_first[:PROCESSES_SHOWN]:
        cells = [who(process), process["program"] or "", sentences.state(process)]
        rows.append((cells + [f"{process[it]:,}" for it in counts], bar(process["calls"], most)))
    rest = len(processes) - len(rows)
    more = aside(f"and {counted(rest, 'more process', 'more processes')}") if rest else ""
    return table(["process", "program", "end"], counts, rows) + more


def render(document: Document) -> str:
    totals, read, shapes = document["totals"], document["input"], document["shapes"]
    about = (
        f"cuwhy report of {counted(read['records'], 'record')} in {counted(read['files'], 'file')}"
    )
    if totals["first"] is not None:
        about += f". The first is from {period(totals['first'], totals['last'])}."
    failure = document["first_failure"]
    rough = " (approximate)" if shapes["approximate"] else ""
    misaligned = _shapes(shapes["misaligned"], "flops", with_padding=True)
    parts = [
        HEAD,
        f"<style>\n{Path(__file__).with_name('page.css').read_text()}</style>\n",
        f"<h1>{escape(sentences.headline(document))}</h1>\n{aside(about)}",
        card(sentences.first_failure(document)) if failure else "",
        _out_of_memory(document["out_of_memory"]),
        section("Timeline", lanes.render(document)),
        section("Findings", _findings(document["findings"])),
        section(sentences.BAD_ENDINGS, _endings(document)),
        section("Repairs", "".join(card(sentences.repair(it)) for it in document["repairs"])),
        section(f"Top shapes by count{rough}", _shapes(shapes["by_count"], "calls")),
        section(f"Top shapes by FLOPs{rough}", _shapes(shapes["by_flops"], "flops")),
        section(
            f"Shapes that miss tensor-core alignment{rough}",
            misaligned and aside(sentences.misalignment(totals)) + misaligned,
        ),
        section(f"Top kernels by launches{rough}", _shapes(shapes["kernels"], "calls")),
        section("Phases", _phases(document["phases"])),
        section("Processes", _processes(document["processes"])),
        section("What is missing", "".join(map(aside, sentences.caveats(document)))),
    ]
    return "".join(parts) + "</html>\n"
