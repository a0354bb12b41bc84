"""Runs report and repro on changed copies of some logs, in the current folder.

Usage: logs.py FOLDER_OF_THE_PACKAGE NUMBER ROUNDS LOG...
"""

import bz2
import gzip
import json
import lzma
import os
import random
import signal
import sys
from pathlib import Path

import plain

sys.path[:0] = sys.argv[1], str(Path(__file__).parent.parent / "python")
from captured import FORMS  # noqa: E402
from report import command as report  # noqa: E402
from report import reader  # noqa: E402
from report.repro import command as repro  # noqa: E402

HOSTILE = '*/ planted ??/\n```\n[a](planted)<b planted="\x1b[2J\x9b\u202e\u2028\ud800\\'
NUMBERS = [0, 1, -1, 255, 2**31, -(2**31), 2**63 - 1, -(2**63), 2**64 - 1, 2**64, 10**400]
OTHERS = [0.5, 8.9e9, 1e-9, 1e79, 1e308, None, True, False, "", "0x0", "0x1", "x" * 5000, HOSTILE]
SHAPES = [[], {}, [[]], [{}], [HOSTILE], {HOSTILE: 1}, [-1] * 8]
LATER_FIELDS = [
    {},
    {"call_time": 1.7e9, "kept": True},
    {"rule": "memory.exhausted", "severity": "note"},
    {"type": "repeats", "fn": "f", "count": 5},
]
PACKERS = [lambda data: gzip.compress(data, 1, mtime=0), lzma.compress, bz2.compress]
chance = random.Random(int(sys.argv[2]))


def places(value):
    """Every container and key inside."""
    for key in value if type(value) is dict else range(len(value)) if type(value) is list else ():
        yield value, key
        if key not in ("backtrace", "limits"):
            yield from places(value[key])


def changed_record(line, values):
    record = json.loads(line)
    if record["type"] == "finding":
        record |= chance.choice(LATER_FIELDS)
    found = list(places(record))
    for holder, key in chance.sample(found, min(chance.choice([0, 1, 1, 2, 4]), len(found))):
        if type(holder) is dict and chance.random() < 0.15:
            del holder[key]
        else:
            alike = NUMBERS if type(holder[key]) is int else values.get(key, OTHERS)
            holder[key] = chance.choice(chance.choice([alike, alike, NUMBERS, OTHERS, SHAPES]))
    return json.dumps(record, separators=(",", ":")).encode()


def changed_bytes(data):
    at, length = chance.randrange(len(data)), chance.choice([0, 1, 1, 50])
    piece = chance.choice([b"", b"\0", b"\0" * 99, b"\n", b'"', b"[" * 40, b"\xff", b"\0\xd8"])
    return data[:at] + piece + data[at + length :]


def changed_log(lines, values):
    start = chance.randrange(len(lines))
    chosen = [
        changed_record(it, values) for it in (lines[start:] + lines)[: chance.choice([2, 60])]
    ]
    if chance.random() < 0.4:
        form = chance.choice(list(FORMS.values()))
        pieces = [piece for it in chosen for piece in form(chance.randrange(2), it.decode())]
        chosen = "".join(pieces).encode().split(b"\n")[:-1]
    data = b"\n".join(changed_bytes(it) if chance.random() < 0.05 else it for it in chosen * 2)
    if chance.random() < 0.1:
        data = changed_bytes(data.decode(errors="replace").encode("utf-16"))
    if chance.random() < 0.2:
        data = changed_bytes(chance.choice(PACKERS)(data))
    return data


def run(command, out, *arguments):
    """In a process of its own, as the commands leave their files open."""
    if not (pid := os.fork()):
        for descriptor, name in ((1, out), (2, "err.txt")):
            os.dup2(os.open(name, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), descriptor)
        signal.alarm(60)
        status = command.main("0", [*arguments, "fuzzed"])
        sys.stderr.flush()
        os._exit(status)
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    said = Path("err.txt").read_text().splitlines()
    assert status in (0, 1, 2) and all(it.startswith("cuwhy: ") for it in said), "\n".join(said)
    for name in (out, "err.txt"):
        plain.check(Path(name))
    return status


def try_log():
    formats = dict(json="all.json", html="page.html", markdown="bug.md", perfetto="trace.json")
    status = run(report, "out.txt", *(f"--{kind}={name}" for kind, name in formats.items()))
    for name in formats.values():
        plain.check(Path(name))
    # Without --perfetto, lines that repeat are not parsed; and here the blocks end elsewhere.
    whole, reader.CHUNK_BYTES = reader.CHUNK_BYTES, chance.choice([700, 5000])
    quick_status = run(report, "quick.json", "--json")
    reader.CHUNK_BYTES = whole
    slow, quick = (json.loads(Path(it).read_text()) for it in ("all.json", "quick.json"))
    if not slow["input"]["bad_files"]:
        assert (status, slow["input"]) == (quick_status, quick["input"])
    # The list comes from trying to write each failure's program.
    if run(repro, "list.txt", "--list") != 0:
        return False
    count = sum(line[:3].strip().isdigit() for line in Path("list.txt").read_text().splitlines())
    return run(repro, "repro.c", f"--pick={chance.randint(1, count)}") == 0


def main():
    lines = [
        it for name in sys.argv[4:] for it in Path(name).read_text().splitlines() if it.strip()
    ]
    values = {}
    for line in lines:
        for holder, key in places(json.loads(line)):
            values.setdefault(key, []).append(holder[key])
    repro.program.table.functions()  # read once, and not in each child
    reproduced = 0
    for _ in range(int(sys.argv[3])):
        Path("fuzzed").write_bytes(changed_log(lines, values))
        reproduced += try_log()
    print(reproduced)


main()
