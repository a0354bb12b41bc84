"""A PyTorch training step"""

import importlib.util
import os
import sys

import slowdown
import switched
from machine import REHEARSING, SOURCES, gpu_name
from modes import DEFAULT
from results import Skip
from turns import Plan
from workers import Worker


def pytorch_workers(program, *arguments):
    """Returns what makes a mode's worker."""
    gpu_name()
    if not importlib.util.find_spec("torch"):
        raise Skip(f"{sys.executable} has no PyTorch; PYTHON= names another interpreter")
    command = [sys.executable, SOURCES / program, "cpu" if REHEARSING else "cuda", *arguments]
    variables = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    return lambda mode: Worker(mode, command, variables)


def run(part):
    workers = pytorch_workers("training_step.py", os.environ.get("BATCH") or 32)
    plan = Plan(slowdown.budget(70), warm_up=8, lead_in=0, steps=1)
    switched.run(part, workers, plan, {DEFAULT: 1.02}, "ms a step", 1e3)
