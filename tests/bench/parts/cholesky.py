"""PyTorch's Cholesky of a 16 x 16 matrix, where fetching `info` weighs most"""

import slowdown
import switched
from modes import DEFAULT
from parts.training import pytorch_workers
from turns import Plan


def run(part):
    plan = Plan(slowdown.budget(22), warm_up=200, lead_in=0, steps=200)
    switched.run(
        part, pytorch_workers("small_cholesky.py"), plan, {DEFAULT: 1.25}, "us a call", 1e6
    )
