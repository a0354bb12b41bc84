"""Prints records that a real run cannot give: other hosts, chosen times, damage, great numbers."""

import json
import sys

START = 1_800_000_000


def record(kind, at=0, pid=1, host="a", **fields):
    common = {"v": 1, "type": kind, "time": 0, "pid": pid, "host": host}
    line = json.dumps(common | fields, separators=(",", ":"))
    return line.replace('"time":0', f'"time":{START + at:.6f}', 1)


def trace(fn="cublasSgemm_v2", args=None, **fields):
    print(record("call", **{"tid": 1, "fn": fn, "args": args or {}, "status": 0} | fields))


def gemm(m=16, n=16, k=16, fn="cublasSgemm_v2", args=None, **fields):
    sizes = {"transa": "CUBLAS_OP_N", "transb": "CUBLAS_OP_N", "m": m, "n": n, "k": k}
    trace(fn, sizes | {"lda": m, "ldb": k, "ldc": m} | (args or {}), **fields)


def finding(rule="a.b", severity="error", line=1, **fields):
    place = {"module": "app", "offset": 1, "file": "app.c", "line": line}
    usual = {"tid": 1, "rule": rule, "severity": severity, "message": "it failed", "place": place}
    print(record("finding", **usual | fields))


def repeats(count, rule="a.b", severity="error", line=1, **fields):
    place = {"module": "app", "offset": 1, "file": "app.c", "line": line}
    usual = {"rule": rule, "severity": severity, "fn": "f", "place": place, "count": count}
    print(record("repeats", **usual | fields))


def summary(**fields):
    print(record("summary", **{"calls": 1, "aborted": False, "exit_status": 0} | fields))


def slot(line="", torn=False):
    """One line of a flight record."""
    sys.stdout.write(("\0" + line[1:] if torn else line).ljust(1023) + "\n")


def recent(seq, tid=1, fn="cublasSgemm_v2", torn=False, **fields):
    slot(record("recent", at=seq, tid=tid, seq=seq, fn=fn, **fields), torn)
