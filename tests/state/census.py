"""Asks the copy of cuwhy that census.c is linked into what it has recorded."""

import ctypes as C

KINDS = ("context", "green", "stream", "event", "module", "kernel", "handle", "allocation")
CUWHY = C.CDLL(None)


def census(inherited=False):
    counts = {name: CUWHY.census_count(kind, inherited) for kind, name in enumerate(KINDS, 1)}
    return {name: count for name, count in counts.items() if count}


def since(before):
    now = census()
    changes = {name: now.get(name, 0) - before.get(name, 0) for name in KINDS}
    return {name: change for name, change in changes.items() if change}


def record(kind, handle):
    """(thread, context, bytes), or None."""
    facts = (C.c_uint64 * 3)()
    found = CUWHY.census_describe(KINDS.index(kind) + 1, C.c_void_p(handle), facts)
    return tuple(facts) if found else None


def resident_mib():
    with open("/proc/self/statm") as file:
        return int(file.read().split()[1]) / 256
