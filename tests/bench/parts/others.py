"""The same loop under the alternatives, which cannot be switched out"""

import alternatives
import slowdown
from machine import gpu_name
from modes import TIMED_MODES
from parts.gemm import worker_for
from turns import Plan, take_turns


def run(part):
    gpu_name()
    others = alternatives.available()
    modes = [mode for mode in others if mode.slow]
    for _ in slowdown.instances(4):
        modes += [*TIMED_MODES, alternatives.SHIM]
    plan = Plan(slowdown.budget(25), warm_up=2000, lead_in=50, steps=300)
    outcome = take_turns([worker_for(mode) for mode in modes], plan)
    slowdown.report(part, outcome, [*TIMED_MODES, *others], "µs a call", 1e6)
