"""The table of a GPU workload: each mode's time against bare."""

import operator
import os

import paired
from machine import gpu_name
from modes import BARE, TRACE
from results import fall_short, judge, paragraph, table

FEWEST_ROUNDS = 5


def budget(default):
    return float(os.environ.get("BUDGET") or default)


def instances(default):
    return range(int(os.environ.get("INSTANCES") or default))


def report(part, outcome, modes, unit, units_in_a_second):
    bare = outcome.times(BARE)
    paragraph(f"On {gpu_name()}, process against process.")
    rows = []
    for mode in modes:
        times, failure = outcome.times(mode), outcome.failures.get(mode)
        if not times:
            failure = failure or "the time ran out in the first round; raise BUDGET"
            rows.append([mode.name, 0, 0, "", f"no figure: {failure}"])
        else:
            ratio = ""
            if bare and mode != BARE:
                figure, interval = paired.estimate(times, bare, operator.truediv)
                ratio = judge(f"{part}, {mode.name}", figure, None, "{:.4f}", interval)
                if len(times[0]) < FEWEST_ROUNDS:
                    ratio += " (too few rounds to trust the interval)"
            step = f"{paired.typical(times) * units_in_a_second:.3f}"
            rows.append([mode.name, len(times), len(times[0]), step, ratio])
        if failure and not mode.alternative:
            fall_short(f"{part}, {mode.name}: {failure}")
    table(["mode", "processes", "rounds", unit, "against bare [95%]"], rows)
    report_calls(part, outcome.of(TRACE))


def report_calls(part, traced):
    if not traced or not traced[0].output.exists():
        return
    start, end, steps = traced[0].first_window
    calls = traced[0].calls_traced_between(start, end) / steps
    summaries = list(filter(None, (worker.summary() for worker in traced)))
    dropped = sum(summary["dropped"] for summary in summaries)
    paragraph(
        f"Outermost calls that cuwhy traced in a step: {calls:.1f}. Records dropped: "
        + (f"{dropped}." if summaries else "unknown, as no process wrote a summary.")
    )
    if dropped:
        fall_short(f"{part}, --trace: {dropped} records were dropped")
