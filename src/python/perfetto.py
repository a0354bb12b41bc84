"""Streams Chrome's JSON trace format, which Perfetto opens."""

from __future__ import annotations

import zlib
from typing import Callable

from .document import Document
from .events import ENCODE, Events, instant
from .processes import Origin
from .words import printable, who

MOST_TRACKS = 1 << 14
FIRST_SPARE_PID = 1 << 22  # above any that Linux gives
FIRST_HASHED_PID = 1 << 24


class Track:
    __slots__ = ("number", "pid", "host", "rank")

    def __init__(self, number: int, pid: int) -> None:
        self.number, self.pid, self.host = number, pid, ""
        self.rank: int | None = None


class Trace:
    def __init__(self, write: Callable[[str], None]) -> None:
        self.write = write
        self.separator = "\n"
        self.tracks: dict[int, Track] = {}
        self.by_host: dict[tuple[int, str], Track] = {}
        self.by_log: dict[tuple[int, int], Track] = {}
        write('{"displayTimeUnit":"ms","traceEvents":[')

    def number(self, origin: Origin) -> int:
        """The pid, unless a process on another host has it."""
        pid, host, _ = origin.key
        track, neighbour = self.by_host.get((pid, host)), self.by_log.get((pid, origin.log))
        # In older logs only some of a process's records name its host.
        if not track and neighbour and not (host and neighbour.host):
            track = neighbour
        if not track and len(self.tracks) >= MOST_TRACKS:
            return FIRST_HASHED_PID + zlib.crc32(repr(origin.key).encode()) % (1 << 30)
        if not track:
            free = 0 < pid < FIRST_SPARE_PID and pid not in self.tracks
            track = Track(pid if free else FIRST_SPARE_PID + len(self.tracks), pid)
            self.tracks[track.number] = track
        if host:
            track.host = host
            self.by_host[pid, host] = track
        if origin.rank is not None:
            track.rank = origin.rank
        if len(self.by_log) < 2 * MOST_TRACKS:
            self.by_log.setdefault((pid, origin.log), track)
        return track.number

    def put(self, number: int, events: list[str]) -> None:
        start = f'{{"pid":{number},'
        self.write(self.separator + start + f",\n{start}".join(events))
        self.separator = ",\n"

    def add(self, events: Events) -> None:
        for origin, encoded in events.by_process.values():
            self.put(self.number(origin), encoded)

    def add_last_calls(self, process: Document) -> None:
        origin = Origin((process["pid"], process["host"] or "", -1), process["rank"], "", -1)
        for thread in process["threads"]:
            for call in thread["last_calls"]:
                what = "in progress" if call["status"] is None else "recent"
                name = f"{what}: {call['call'].partition('(')[0]}"
                details = {name: value for name, value in call.items() if value is not None}
                event = instant(name, "flight", call["time"], thread["tid"] % 2**31, details)
                self.put(self.number(origin), [ENCODE(event)[1:]])

    def finish(self, document: Document) -> None:
        programs = {}
        for process in document["processes"]:
            programs[process["pid"], process["host"] or ""] = process["program"]
            self.add_last_calls(process)
        for track in self.tracks.values():
            name = who(dict(pid=track.pid, host=track.host, rank=track.rank))
            if program := programs.get((track.pid, track.host)):
                name += f", {program}"
            event = dict(ph="M", name="process_name", args={"name": printable(name)})
            self.put(track.number, [ENCODE(event)[1:]])
        self.write("\n]}\n")
