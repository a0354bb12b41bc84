"""What is added to a successful call, in all threads, by callgrind on the stand-ins"""

import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

from machine import CORES, PROGRAMS, STANDINS
from modes import BARE, CUWHY_MODES, DEFAULT, METRICS, TRACE, Instance
from results import Skip, fall_short, judge, table

GEMMS = ("cublasSgemm_v2", "cublasGemmStridedBatchedEx", "cublasLtMatmul")
FUNCTIONS = (*GEMMS, "cuLaunchKernel")
TARGETS = {DEFAULT: 300, METRICS: 500, TRACE: 4500}
# Both are past the first traced calls, which cuwhy writes in another way.
SHORT, LONG = 3000, 9000
CALLGRIND = ["valgrind", "--tool=callgrind", "--quiet", "--fair-sched=yes"]
CALLGRIND += ["--collect-bus=yes", "--collect-systime=yes"]


def count_events(function, mode, calls):
    instance = Instance(mode, [PROGRAMS / "calls", function, 4], STANDINS | {"STANDIN_IDLE": "1"})
    profile = instance.folder / "profile"
    command = [*CALLGRIND, f"--callgrind-out-file={profile}", *instance.command]
    options = {"env": instance.environment, "stdout": subprocess.DEVNULL, "check": True}
    subprocess.run(command, input=b"%d\n" % calls, **options)
    instance.require_output()
    if mode == TRACE and (instance.summary() or {}).get("dropped"):
        fall_short(f"instructions, {function}, --trace: dropped records make the count too low")
    text = profile.read_text(errors="replace")
    names, totals = (re.search(f"^{key}: (.*)", text, re.M)[1] for key in ("events", "totals"))
    # callgrind leaves out the zeros at the end of a line.
    counts = dict(zip(names.split(), map(int, totals.split()), strict=False))
    return {name: counts.get(name, 0) for name in names.split()}


def events_per_call(function, mode):
    short, long = (count_events(function, mode, calls) for calls in (SHORT, LONG))
    return {event: (long[event] - short[event]) / (LONG - SHORT) for event in long}


def run(part):
    if not shutil.which("valgrind"):
        raise Skip("valgrind is not installed")
    with ThreadPoolExecutor(len(CORES)) as pool:
        runs = {
            (function, mode): pool.submit(events_per_call, function, mode)
            for function in FUNCTIONS
            for mode in (BARE, *CUWHY_MODES)
        }

    def show(title, event, digits, target_of):
        def cell(function, mode):
            added = runs[function, mode].result()[event] - runs[function, BARE].result()[event]
            what, form = f"{title}, {function}, {mode.name}", f"{{:.{digits}f}}"
            return judge(what, round(added, digits) or 0, target_of(function, mode), form)

        rows = [[f"`{f}`", *(cell(f, mode) for mode in CUWHY_MODES)] for f in FUNCTIONS]
        table([title, *(mode.name for mode in CUWHY_MODES)], rows)

    def none_by_default(function, mode):
        return 0 if mode == DEFAULT else None

    # To know a matmul's shape, cuwhy has to ask cuBLASLt for each size in its descriptors.
    def target(function, mode):
        return TARGETS[mode] if function in GEMMS or mode == DEFAULT else None

    show(part, "Ir", 0, target)
    show("locked instructions", "Ge", 2, none_by_default)
    show("system calls", "sysCount", 2, none_by_default)
