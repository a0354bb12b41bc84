"""A loop of 32³ cublasSgemm"""

import slowdown
import switched
from machine import PROGRAMS, REAL_LIBRARIES, REHEARSING, STANDINS, gpu_name
from turns import Plan
from workers import Worker


def worker_for(mode):
    command = [PROGRAMS / "calls", "cublasSgemm_v2", 32]
    return Worker(mode, command, STANDINS if REHEARSING else REAL_LIBRARIES)


def run(part):
    gpu_name()
    plan = Plan(slowdown.budget(30), warm_up=2000, lead_in=40, steps=40)
    switched.run(part, worker_for, plan, {}, "µs a call", 1e6)
