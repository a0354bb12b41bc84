"""A command of your choice"""

import functools
import os
import re
import shlex

import slowdown
import switched
from machine import gpu_name
from modes import TIMED_MODES
from results import Skip
from turns import Plan, take_turns
from workers import PausedCommand, WholeCommand


def regex_from(variable):
    return re.compile(os.environ[variable], re.M) if os.environ.get(variable) else None


def run(part):
    command = shlex.split(os.environ.get("COMMAND", ""))
    step, own_time = regex_from("STEP_REGEX"), regex_from("TIME_REGEX")
    if not command:
        raise Skip("no COMMAND='PROGRAM ARGS...' was given")
    if step and own_time:
        raise ValueError("give STEP_REGEX or TIME_REGEX, not both")
    gpu_name()
    plan = Plan(slowdown.budget(70), warm_up=2, lead_in=0, steps=1)
    if step:
        worker_for = functools.partial(PausedCommand, command=command, step_pattern=step)
        return switched.run(part, worker_for, plan, {}, "ms a step", 1e3)
    outcome = take_turns([WholeCommand(mode, command, own_time) for mode in TIMED_MODES], plan)
    unit = ("its own time", 1) if own_time else ("ms a run", 1e3)
    return slowdown.report(part, outcome, TIMED_MODES, *unit)
