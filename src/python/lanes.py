"""The page's timeline, as SVG."""

from __future__ import annotations

import math
from typing import Iterator

from .document import Document
from .markup import aside, escape
from .words import counted, moment, span, who

WIDTH, LABEL_WIDTH, PLOT_WIDTH, LANE_HEIGHT, AXIS_HEIGHT = 1120, 250, 840, 28, 22
LONGEST_LABEL = 34
# Shapes differ as well as colours. Later ones are drawn on top.
MARKS = {
    "note": ("\u25cf", "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0z"),
    "repair": ("\u25a0", "m-4-4h8v8h-8z"),
    "warning": ("\u25b2", "m0-6l6 11h-12z"),
    "error": ("\u25c6", "m0-7l7 7l-7 7l-7-7z"),
}
UNFINISHED = "\u00d7"


def _axis(seconds: float, height: int) -> Iterator[str]:
    unit = next((size for size in (86400, 3600, 60) if seconds >= 5 * size), 1)
    power = unit * 10 ** math.floor(math.log10(seconds / unit / 8))
    step = next(power * factor for factor in (1, 2, 5, 10) if seconds / (power * factor) <= 8)
    name = {86400: "d", 3600: "h", 60: "min", 1: "s"}[unit]
    for tick in range(int(seconds / step) + 1):
        x = LABEL_WIDTH + tick * step / seconds * PLOT_WIDTH
        label = f"{tick * step / unit:g} {name}" if step >= 1 else span(tick * step)
        yield f'<line x1="{x:.1f}" x2="{x:.1f}" y1="{AXIS_HEIGHT - 4}" y2="{height}"/>'
        yield f'<text class="tick" x="{x:.1f}" y="12" text-anchor="middle">'
        yield f"{label if tick else 0}</text>"


def _life(timeline: Document, process: Document) -> Iterator[str]:
    step = PLOT_WIDTH / timeline["buckets"]
    first, last = (
        int((process[end] - timeline["start"]) / timeline["bucket_seconds"])
        for end in ("first", "last")
    )
    x, width = LABEL_WIDTH + first * step, (last - first + 1) * step
    yield f'<rect class="life" x="{x:.1f}" y="2" width="{width:.1f}" height="{LANE_HEIGHT - 4}"/>'
    if process["state"] == "unfinished":
        yield f'<text x="{x + width + 7:.1f}" y="20" style="font-size:20px">{UNFINISHED}</text>'


def _lane(document: Document, lane: Document, busiest: int) -> Iterator[str]:
    timeline, name = document["timeline"], "all other processes"
    step = PLOT_WIDTH / timeline["buckets"]
    if lane["process"] is not None:
        process = document["processes"][lane["process"]]
        name = who(process)
        yield from _life(timeline, process)
    label = name if len(name) <= LONGEST_LABEL else name[: LONGEST_LABEL - 3] + "..."
    yield f'<text y="18">{escape(label)}<title>{escape(name)}</title></text>'

    def tip(count: int, noun: str, bucket: int) -> str:
        when = span(bucket * timeline["bucket_seconds"])
        return f"<title>{counted(count, noun)} at {when}</title>"

    for bucket, count in enumerate(lane.get("calls", ())):
        if count:
            height = max(1.5, (LANE_HEIGHT - 6) * count / busiest)
            x, y = LABEL_WIDTH + bucket * step, LANE_HEIGHT - 2 - height
            yield f'<rect x="{x:.1f}" y="{y:.1f}" width="{step:.1f}" height="{height:.1f}">'
            yield f"{tip(count, 'call', bucket)}</rect>"
    for kind, (_, outline) in MARKS.items():
        for bucket, count in enumerate(lane.get(kind, ())):
            if count:
                x = LABEL_WIDTH + (bucket + 0.5) * step
                yield f'<path class="{kind}" d="M{x:.1f} {LANE_HEIGHT // 2}{outline}">'
                yield f"{tip(count, kind, bucket)}</path>"


def render(document: Document) -> str:
    timeline = document["timeline"]
    if not timeline:
        return ""
    lanes = timeline["lanes"]
    height = AXIS_HEIGHT + LANE_HEIGHT * len(lanes)
    peaks = [max(lane.get("calls", [0])) for lane in lanes]
    busiest = max((peak for peak, it in zip(peaks, lanes) if it["process"] is not None), default=0)
    parts = list(_axis(timeline["buckets"] * timeline["bucket_seconds"], height))
    for row, lane in enumerate(lanes):
        parts.append(
            f'\n<g class="calls" transform="translate(0 {AXIS_HEIGHT + row * LANE_HEIGHT})">'
        )
        parts += _lane(document, lane, max(busiest, peaks[row]))
        parts.append("</g>")
    legend = '<span class="calls"><b>\u2587</b> recorded calls</span>'
    for kind, (sign, _) in reversed(MARKS.items()):
        legend += f' <span class="{kind}"><b>{sign}</b> {kind}</span>'
    legend += f" <span>{UNFINISHED} no summary</span>"
    scale = f"From {moment(timeline['start'])}, in steps of {span(timeline['bucket_seconds'])}."
    return (
        f'<p class="legend">{legend}</p>\n<div class="wide"><svg viewBox="0 0 {WIDTH} {height}" '
        f'role="img" aria-label="Calls and findings over time">{"".join(parts)}</svg></div>\n'
        + aside(scale + (f" A full bar is {counted(busiest, 'call')}." if busiest else ""))
    )
