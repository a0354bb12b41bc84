"""Each mode's one process against itself, with cuwhy switched in and out between short turns.

Two processes of one program differ by several per cent for good, which hides a cost of two.
"""

import math
import random
import signal
import statistics
import subprocess
import time

from machine import PROGRAMS, REHEARSING, gpu_name
from modes import CUWHY_MODES, PRELOAD, TRACE
from results import fall_short, judge, paragraph, table
from turns import Outcome, warm_up
from workers import Failure

# A shared host changes speed within some pairs, which gives their ratios long tails.
RESAMPLES, TRIMMED, PATIENCE_SECONDS = 400, 1 / 3, 20
# The mode with a target needs the most turns.
SHARES = dict(zip(CUWHY_MODES, (0.6, 0.22, 0.18), strict=True))
SWITCH_SYMBOLS = ("thunks", "thunk_routes", "bindings")
OUT, IN = signal.SIGUSR1, signal.SIGUSR2


def add_switch(worker):
    listing = subprocess.check_output(["nm", PRELOAD["LD_PRELOAD"]], text=True)
    offsets = {line.split()[-1]: line.split()[0] for line in listing.splitlines()}
    worker.environment["SWITCH_OFFSETS"] = " ".join(offsets[name] for name in SWITCH_SYMBOLS)
    worker.environment["LD_PRELOAD"] += f":{PROGRAMS / 'switch.so'}"
    return worker


def play_rounds(worker, plan, end):
    """Returns the seconds in each state for each round, and the first turn in each state."""
    rounds, windows = [], {}

    def turn(state):
        worker.process.send_signal(state)
        return worker.turn(plan.lead_in, plan.steps, time.monotonic() + PATIENCE_SECONDS)

    worker.place_threads()
    turn(IN)  # The switch searches the process at its first signal.
    while time.monotonic() < end or not rounds:
        seconds = {}
        for state in random.sample((OUT, IN), 2):
            seconds[state] = turn(state)
            windows.setdefault(state, worker.window)
        rounds.append(seconds)
    return rounds, windows


def trimmed_mean(values):
    cut = int(len(values) * TRIMMED)
    return statistics.fmean(sorted(values)[cut : len(values) - cut])


def ratio_of(pairs):
    logs = [math.log(inside / outside) for outside, inside in pairs]
    draw = random.Random(0).choices
    resampled = sorted(trimmed_mean(draw(logs, k=len(logs))) for _ in range(RESAMPLES))
    tail = RESAMPLES // 40
    return math.exp(trimmed_mean(logs)), (math.exp(resampled[tail]), math.exp(resampled[-1 - tail]))


def total_ratio(pairs):
    """Noisier, but it also shows a cost that only a few turns pay."""
    return sum(inside for _, inside in pairs) / sum(outside for outside, _ in pairs)


def report_calls(part, worker, windows):
    """The trace also shows that the switch works."""
    calls = {
        state: worker.calls_traced_between(start, end) / steps
        for state, (start, end, steps) in windows.items()
    }
    dropped = (worker.summary() or {}).get("dropped")
    paragraph(
        f"Calls traced in a step: {calls[IN]:.0f}, and {calls[OUT]:.0f} with cuwhy switched "
        f"out. Records dropped: {'unknown, without a summary' if dropped is None else dropped}."
    )
    if dropped or calls[OUT] >= calls[IN] / 100:
        fall_short(f"{part}: records were dropped, or the switch did not work")


def row_of(part, name, pairs, units_in_a_second, target=None):
    figure, interval = ratio_of(pairs)
    verdict = judge(f"{part}, {name}", figure, target, "{:.4f}", interval)
    step = statistics.median(baseline for baseline, _ in pairs) * units_in_a_second
    return [name, len(pairs), f"{step:.3f}", verdict, f"{total_ratio(pairs):.4f}"]


def run(part, make_worker, plan, targets, unit, units_in_a_second):
    start = time.monotonic()
    workers = [add_switch(make_worker(mode)) for mode in CUWHY_MODES]
    outcome, rows, traced = Outcome(list(workers)), [], None
    try:
        warm_up(outcome, plan, start + plan.seconds)
        seconds_left = start + plan.seconds - time.monotonic()
        for worker in list(outcome.workers):
            try:
                end = time.monotonic() + SHARES[worker.mode] * seconds_left
                rounds, windows = play_rounds(worker, plan, end)
            except Failure as failure:
                outcome.lose(worker, failure)
                continue
            worker.dismiss()
            worker.reap(time.monotonic() + 3)
            worker.require_output()
            traced = (worker, windows) if worker.mode == TRACE else traced
            target = None if REHEARSING else targets.get(worker.mode)
            pairs = [(seconds[OUT], seconds[IN]) for seconds in rounds]
            rows.append(row_of(part, worker.mode.name, pairs, units_in_a_second, target))
    finally:
        for worker in workers:
            worker.kill()
            worker.reap(0)
    paragraph(f"On {gpu_name()}, each process against itself.")
    table(["mode", "pairs of turns", f"{unit}, baseline", "ratio [95%]", "untrimmed"], rows)
    for mode, failure in outcome.failures.items():
        fall_short(f"{part}, {mode.name}: {failure}")
    if traced:
        report_calls(part, *traced)
