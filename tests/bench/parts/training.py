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


def run(part):
    gpu_name()
    if not importlib.util.find_spec("torch"):
        raise Skip(f"{sys.executable} has no PyTorch; PYTHON= names another interpreter")
    command = [sys.executable, SOURCES / "training_step.py", "cpu" if REHEARSING else "cuda"]
    command.append(os.environ.get("BATCH") or 32)
    variables = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    plan = Plan(slowdown.budget(70), warm_up=8, lead_in=0, steps=1)
    targets = {DEFAULT: 1.02}
    switched.run(
        part, lambda mode: Worker(mode, command, variables), plan, targets, "ms a step", 1e3
    )
