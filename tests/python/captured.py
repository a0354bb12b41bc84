"""Prints logs as a launcher, a container runtime or a log shipper would have stored them.

Usage: captured.py [FORM LOG...]. Each log is one process's output. Alone, it lists the forms.
"""

import csv
import io
import itertools
import json
import sys
from pathlib import Path

TIME = "2027-01-15T08:00:00.123456789Z"


def cut(line, size):
    """The pieces of a line and its newline."""
    data = (line + "\n").encode("utf-8", "surrogateescape")
    pieces = (data[at : at + size] for at in range(0, len(data), size))
    return [it.decode("utf-8", "surrogateescape") for it in pieces]


def compact(value):
    return json.dumps(value, separators=(",", ":")) + "\n"


def stream(rank):
    return ("stdout", "stderr")[rank]


def prefixed(template):
    return lambda rank, line: [template.format(rank=rank, line=line, time=TIME) + "\n"]


def cri(rank, line):
    *partial, last = cut(line, 16384)
    start = f"{TIME} {stream(rank)}"
    return [*(f"{start} P {it}\n" for it in partial), f"{start} F {last}"]


def docker(rank, line):
    return [compact({"log": it, "stream": stream(rank), "time": TIME}) for it in cut(line, 16384)]


def shipped_docker(rank, line):
    return [
        compact({"date": 1.5, "log": it.rstrip("\n"), "stream": stream(rank)})
        for it in cut(line, 16384)
    ]


def srun(rank, line):
    return [f"{rank:2}: {it}" + "\n" * (it[-1] != "\n") for it in cut(line, 1024)]


def mpirun(rank, line):
    return [f"Fri Jan 15 08:00:00 2027[1,{rank}]<stdout>:{it}" for it in cut(line, 4096)]


def journal(rank, line, encode=str):
    *partial, last = cut(line, 16384)
    entries = [{"MESSAGE": encode(it), "_LINE_BREAK": "line-max"} for it in partial]
    return [compact({"_PID": str(rank)} | it) for it in [*entries, {"MESSAGE": encode(last[:-1])}]]


def as_csv(rank, line):
    csv.writer(text := io.StringIO()).writerow([TIME, line, rank])
    return [text.getvalue()]


def inside(outer, inner):
    return lambda rank, line: [it for each in inner(rank, line) for it in outer(rank, each[:-1])]


def shipped(_, line):
    return [compact({"time": TIME, "message": line, "event": {"original": line}})]


RAY = prefixed("\x1b[36m(Worker pid={rank})\x1b[0m {line}\x1b[32m [repeated 2x]\x1b[0m")
FORMS = {
    "plain": prefixed("{line}"),
    "kubectl": prefixed("[pod/train-{rank}/main] {time} {line}"),
    "compose": prefixed("train-{rank}  | {line}\r"),
    "torchrun": prefixed("[default{rank}]:{line}"),
    "syslog": prefixed("Jan 15 08:00:00 node python[{rank}]: {line}"),
    "progress": prefixed("\r 10%|\u2588  | {{'loss': 1}}\r 20%|\u2588\u2588 |{line}"),
    "ray": RAY,
    "cri": cri,
    "docker": docker,
    "shipped-docker": shipped_docker,
    "srun": srun,
    "mpirun": mpirun,
    "journal": journal,
    "journal-bytes": inside(lambda *both: journal(*both, lambda it: list(it.encode())), RAY),
    "csv": as_csv,
    "logfmt": lambda rank, line: [f"level=info msg={json.dumps(line)} rank={rank}\n"],
    "shipped": shipped,
    "shipped-twice": inside(shipped, shipped),
    "ray-in-docker": inside(docker, RAY),
    "srun-in-cri": inside(cri, srun),
}


def main():
    if len(sys.argv) == 1:
        print(*FORMS)
        return
    outputs = []
    for rank, name in enumerate(sys.argv[2:]):
        records = Path(name).read_text("utf-8").splitlines()
        lines = [it for record in records for it in ('step {"loss": 0.5}', record)]
        outputs.append([piece for line in lines for piece in FORMS[sys.argv[1]](rank, line)])
    # The processes take turns, so one's pieces come between another's.
    for turn in itertools.zip_longest(*outputs, fillvalue=""):
        sys.stdout.buffer.write("".join(turn).encode("utf-8", "surrogateescape"))


if __name__ == "__main__":
    main()
