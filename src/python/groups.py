"""Findings and repairs, grouped."""

from __future__ import annotations

import math
from typing import NamedTuple

from .processes import Origin

MOST_GROUPS = 512
MOST_FOLDED = 128
MOST_HOSTS = 32
MOST_RANKS = 1 << 16
OTHER = "(other)"


class GroupKey(NamedTuple):
    name: str  # the rule or the rewrite
    where: str  # the place of a finding, the function of a repair
    kind: str  # the severity, or how the repair went
    muted: bool = False


class Sample(NamedTuple):
    """One finding of a group. The report shows the minimum: the earliest of the most detailed."""

    terse: bool
    time: float
    message: str
    advice: str = ""
    function: str = ""
    kernel: str = ""
    phase: str = ""
    repair: str = ""
    rule: str = ""
    cause: str = ""
    place: str = ""
    call: str = ""
    short_place: str = ""
    versions: tuple[str, ...] = ()


class Group:
    def __init__(self, origin: Origin, sample: Sample, injected: bool) -> None:
        self.count, self.injected, self.unlogged = 1, int(injected), 0
        self.first = self.last = sample.time
        self.sample = sample
        self.more_ranks = origin.rank is not None and origin.rank >= MOST_RANKS
        self.rank_bits = 0 if origin.rank is None or self.more_ranks else 1 << origin.rank
        self.hosts = {origin.key[1]} - {""}
        self.more_hosts = False

    def stand_for_unlogged(self, count: int) -> None:
        """A repeats record says when its findings were counted, not when they occurred."""
        self.count, self.injected, self.unlogged = count, self.injected * count, count
        self.first, self.last = math.inf, -math.inf

    def period(self) -> tuple[float, float]:
        return (self.first, self.last) if self.count > self.unlogged else (self.sample.time,) * 2

    def merge(self, other: Group) -> None:
        self.count += other.count
        self.unlogged += other.unlogged
        self.injected += other.injected
        self.first, self.last = min(self.first, other.first), max(self.last, other.last)
        self.sample = min(self.sample, other.sample)
        self.rank_bits |= other.rank_bits
        self.more_ranks |= other.more_ranks
        self.hosts |= other.hosts
        self.more_hosts |= other.more_hosts or len(self.hosts) > MOST_HOSTS
        while len(self.hosts) > MOST_HOSTS:
            self.hosts.remove(max(self.hosts))

    def ranks(self) -> list[int]:
        return [rank for rank, bit in enumerate(reversed(bin(self.rank_bits))) if bit == "1"]


class Groups:
    def __init__(self) -> None:
        self.table: dict[GroupKey, Group] = {}
        self.folded = False

    def add(self, key: GroupKey, group: Group) -> None:
        """When the table is full, groups without the place, and then also without the name."""
        if key not in self.table and len(self.table) >= MOST_GROUPS:
            self.folded = True
            key = key._replace(where=OTHER)
            if key not in self.table and len(self.table) >= MOST_GROUPS + MOST_FOLDED:
                key = key._replace(name=OTHER)
        if key in self.table:
            self.table[key].merge(group)
        else:
            self.table[key] = group

    def merge(self, other: Groups) -> None:
        self.folded |= other.folded
        for key, group in other.table.items():
            self.add(key, group)
