"""Nanoseconds of the calling thread's CPU time added to a GEMM that returns at once"""

import paired
from alternatives import SHIM
from machine import CORES, PROGRAMS
from modes import BARE, CONTROL, CUWHY_MODES, TRACE
from results import judge, paragraph, table
from turns import Plan, take_turns
from workers import Failure, Worker

THREAD_COUNTS = (1, 2, 4, 8, 16)
MODES = (CONTROL, SHIM, *CUWHY_MODES)
PLAN = Plan(seconds=4, warm_up=2000, lead_in=100, steps=50000, traced_steps=1000, pinned=False)


def nanoseconds_more(seconds, bare):
    return (seconds - bare) * 1e9


def measure(threads):
    command = [PROGRAMS / "empty_calls", threads]
    outcome = take_turns([Worker(mode, command) for mode in (BARE, *MODES) * 2], PLAN)
    for mode in (BARE, *MODES):
        if not outcome.times(mode):
            raise Failure(f"{mode.name}: {outcome.failures.get(mode, 'the time ran out')}")
    if not paired.typical(outcome.times(BARE)):
        raise Failure("this system's clock for a thread's CPU time is too coarse")
    summaries = [worker.summary() or {} for worker in outcome.of(TRACE)]
    dropped, calls = (sum(s.get(key, 0) for s in summaries) for key in ("dropped", "calls"))
    added = {
        mode: paired.estimate(outcome.times(mode), outcome.times(BARE), nanoseconds_more)
        for mode in MODES
    }
    return added, f"{dropped / calls:.0%}" if calls else "unknown"


def run(part):
    paragraph(f"On {len(CORES)} cores, which is as many threads as can contend.")
    rows = []
    for threads in THREAD_COUNTS:
        added, dropped = measure(threads)
        cells = [judge(part, value, None, "{:.1f}", interval) for value, interval in added.values()]
        rows.append([threads, *cells, dropped])
    table(["threads", *(mode.name for mode in MODES), "traces dropped"], rows)
