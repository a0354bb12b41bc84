"""Pieces of HTML. Everything from a log goes through escape()."""

from __future__ import annotations

import html

from .sentences import Entry
from .words import printable


def escape(text: str) -> str:
    return html.escape(printable(text))


def card(entry: Entry) -> str:
    details = "".join(f"<dt>{label}</dt><dd>{escape(text)}</dd>" for label, text in entry.details)
    lead = f"<p><b>{escape(entry.title)}</b>: {escape(entry.message)}</p>"
    return f'<article class="{entry.kind}">{lead}<dl>{details}</dl></article>\n'


def aside(text: str) -> str:
    return f'<p class="aside">{escape(text)}</p>\n'


def section(title: str, body: str) -> str:
    return f"<h2>{title}</h2>\n{body}" if body else ""


def bar(value: float, largest: float, kind: str = "calls") -> str:
    share = value / largest if largest else 0
    return f'<div class="bar {kind}" style="width:{share:.1%}"></div>'


def table(labels: list[str], numbers: list[str], rows: list[tuple[list[str], str]]) -> str:
    """Each row is its cells, under the labels and then the numbers, and a bar."""
    if not rows:
        return ""
    styles = [""] * len(labels) + [' class="number"'] * len(numbers)

    def cells(tag: str, texts: list[str]) -> str:
        return "".join(f"<{tag}{style}>{escape(it)}</{tag}>" for style, it in zip(styles, texts))

    head = f'<tr>{cells("th", labels + numbers)}<td class="chart"></td></tr>\n'
    body = "".join(f"<tr>{cells('td', texts)}<td>{chart}</td></tr>\n" for texts, chart in rows)
    return f'<div class="wide"><table>\n{head}{body}</table></div>\n'
