"""The aggregate of all records read. Its size is bounded, and two can be merged."""

from __future__ import annotations

import math
from collections import Counter
from typing import NamedTuple

from . import fields
from .bounded import LowestKeys
from .flight import Threads
from .groups import OTHER, Groups
from .processes import UNLISTED, Counts, Failure, Origin, Process, ProcessKey, earlier
from .ranking import Ranking
from .reader import Source
from .timeline import Timeline

MOST_PROCESSES = 8192
MOST_PHASES = 256
MOST_NAMED = 20


class BadLine(NamedTuple):
    order: int
    line: int
    file: str
    reason: str


class Phase:
    def __init__(self) -> None:
        self.first, self.last = math.inf, -math.inf
        self.calls = self.failed = self.errors = 0
        self.flops = 0.0

    def merge(self, other: Phase) -> None:
        self.first, self.last = min(self.first, other.first), max(self.last, other.last)
        self.calls += other.calls
        self.failed += other.failed
        self.errors += other.errors
        self.flops += other.flops


class Tally:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.flops = self.misaligned_flops = 0.0
        self.bad_lines: list[BadLine] = []
        self.sources: set[int] = set()  # those that had a record
        self.processes: LowestKeys[ProcessKey, Process] = LowestKeys(MOST_PROCESSES)
        self.unlisted = Process()
        self.first_failure: Failure | None = None
        self.phases: dict[str, Phase] = {}
        self.findings, self.repairs = Groups(), Groups()
        self.shapes = Ranking()
        self.threads = Threads()
        self.timeline = Timeline()

    def bad_line(self, source: Source, line: int, reason: str) -> None:
        self.counts["bad_lines"] += 1
        if len(self.bad_lines) < MOST_NAMED or (source.order, line) < self.bad_lines[-1][:2]:
            bad = BadLine(source.order, line, fields.clipped(source.name, 4096), reason)
            self.bad_lines = sorted([*self.bad_lines, bad])[:MOST_NAMED]

    def records_seen(self) -> int:
        return sum(self.counts[it] for it in ("records", "newer_records", "unknown_records"))

    def phase(self, name: str) -> Phase:
        if name not in self.phases and len(self.phases) >= MOST_PHASES:
            name = OTHER
        return self.phases.get(name) or self.phases.setdefault(name, Phase())

    def process(self, key: ProcessKey) -> Process:
        if key not in self.processes.kept and self.processes.admits(key):
            self.processes.kept[key] = Process()
            self.unlist(self.processes.make_room())
        return self.processes.kept.get(key, self.unlisted)

    def unlist(self, dropped: list[Process]) -> None:
        for process in dropped:
            self.unlisted.merge(process)
        if dropped:
            self.timeline.regroup(self.lane)

    def lane(self, key: ProcessKey) -> ProcessKey:
        return key if self.processes.admits(key) else UNLISTED

    def note(
        self, origin: Origin, times: list[float], kind: str = "", counts: Counts | None = None
    ) -> Process:
        """Takes in one record for each of the sorted times; `counts` is for all of them."""
        self.counts["records"] += len(times)
        process = self.process(origin.key)
        process.seen(origin, times[0], times[-1])
        if kind:
            weight = counts.calls // len(times) if counts and counts.calls else 1
            self.timeline.add(self.lane(origin.key), kind, times, weight)
        if counts:
            process.has_log = True
            process.recorded = process.recorded.plus(counts)
        if counts and origin.phase:
            phase = self.phase(origin.phase)
            phase.first, phase.last = min(phase.first, times[0]), max(phase.last, times[-1])
            phase.calls += counts.calls
            phase.failed += counts.failed
            phase.errors += counts.errors
        return process

    def merge(self, other: Tally) -> None:
        self.counts.update(other.counts)
        self.flops += other.flops
        self.misaligned_flops += other.misaligned_flops
        self.bad_lines = sorted(self.bad_lines + other.bad_lines)[:MOST_NAMED]
        self.sources |= other.sources
        self.first_failure = earlier(self.first_failure, other.first_failure)
        self.unlist(self.processes.drop_from(other.processes.lowest_dropped))
        self.unlisted.merge(other.unlisted)
        for key, process in other.processes.kept.items():
            self.process(key).merge(process)
        for name, phase in other.phases.items():
            self.phase(name).merge(phase)
        self.findings.merge(other.findings)
        self.repairs.merge(other.repairs)
        self.shapes.merge(other.shapes)
        self.threads.merge(other.threads)
        other.timeline.regroup(self.lane)
        self.timeline.merge(other.timeline)
