"""Reads the files on the command line as blocks of records, and reports any that it skips."""

from __future__ import annotations

import os
import re
import stat
from typing import Callable, Iterator, Tuple

from . import reader, unreadable
from .copies import Copies
from .options import UsageError
from .reader import Block, Source
from .reading import Reading
from .unreadable import Why

Identity = Tuple[int, int]
BadLine = Callable[[Source, int, str], None]

DEEPEST_FOLDER = 100
ROTATION = re.compile(r"(?P<first>\.first)?(\.(?P<age>\d{1,3})|-\d{8,10})?(\.gz|\.xz|\.bz2)?$")


def identity(status: os.stat_result) -> Identity:
    return status.st_dev, status.st_ino


def _oldest_first(source: Source) -> tuple[int, bool, int]:
    """Orders rotated logs so that a finding follows its call, even across a rotation."""
    found = ROTATION.search(source.name)
    assert found  # all of it is optional
    age = int(found["age"] or 0)
    # FILE.first.1 is older than FILE.first.2, but FILE.1 is newer than FILE.2.
    return (source.log, False, age or 1000) if found["first"] else (source.log, True, -age)


class Inputs:
    """Raises OSError for a name that does not exist."""

    def __init__(self, names: list[str]) -> None:
        self.files: dict[Identity, Reading] = {}
        self.passed_over: list[tuple[str, Why]] = []
        self.folders: set[Identity] = set()
        self.logs: dict[str, int] = {}
        self.copies = Copies()
        for name in names:
            status = os.fstat(0) if name == "-" else os.stat(name)
            if stat.S_ISDIR(status.st_mode) and name != "-":
                self.search(name)
            else:
                self.add(name, status).is_named = True

    def add(self, name: str, status: os.stat_result) -> Reading:
        if identity(status) not in self.files:
            # log.0 and log.1 are rotations where there is a log, and otherwise two ranks.
            stem = ROTATION.sub("", name, count=1)
            family = os.path.abspath(stem if os.path.exists(stem) else name)
            source = Source(len(self.files), name, self.logs.setdefault(family, len(self.logs)))
            self.files[identity(status)] = Reading(source)
        return self.files[identity(status)]

    def search(self, top: str) -> None:
        for folder, folders, files in os.walk(top, onerror=self.cannot_read, followlinks=True):
            here = identity(os.stat(folder))
            if here in self.folders:
                folders.clear()
                continue
            self.folders.add(here)
            folders.sort()
            if folders and os.path.relpath(folder, top).count("/") + 1 >= DEEPEST_FOLDER:
                why = Why(f"folders more than {DEEPEST_FOLDER} deep are skipped", True)
                self.passed_over.append((folder, why))
                folders.clear()
            for name in sorted(files):
                self.consider(os.path.join(folder, name))

    def consider(self, name: str) -> None:
        try:
            status = os.stat(name)
        except FileNotFoundError:
            self.passed_over.append((name, unreadable.GONE))
        except OSError as error:
            self.cannot_read(error)
        else:
            if stat.S_ISREG(status.st_mode):
                self.add(name, status)
            else:
                self.passed_over.append((name, unreadable.NOT_A_FILE))

    def cannot_read(self, error: OSError) -> None:
        self.passed_over.append((error.filename, unreadable.by_error(error)))

    def give_up_for_output(self, file: Identity) -> bool:
        """False for a log. Any other file in a folder, such as the last report, may be replaced."""
        if reading := self.files.get(file):
            probe = Reading(reading.source)
            if reading.is_named or any(probe.blocks()) or probe.troubles:
                return False
            del self.files[file]
        return True

    def blocks(self, bad_line: BadLine) -> Iterator[Block]:
        for reading in sorted(self.files.values(), key=lambda it: _oldest_first(it.source)):
            for block in reading.blocks():
                yield self.copies.removed_from(block)
            # Do not report long lines in a file that is not a log.
            for line in reading.long_lines if reading.has_candidates or reading.is_named else ():
                bad_line(reading.source, line, reader.TOO_LONG)

    def problems(self, with_records: set[int]) -> list[tuple[str, Why]]:
        """Once all is read: each file that gave no record, or that was not read whole."""
        found, used = list(self.passed_over), with_records | self.copies.sources
        for reading in self.files.values():
            is_used = reading.source.order in used
            for why in reading.troubles or ([] if is_used else [reading.why_no_record]):
                found.append((reading.source.name, why))
        return found


def find_inputs(names: list[str]) -> Inputs:
    try:
        inputs = Inputs(names)
    except OSError as error:
        name = "stdin" if error.filename is None else error.filename
        raise UsageError(f"cannot read {name}: {error.strerror}") from error
    if not inputs.files and not inputs.passed_over:
        raise UsageError(f"no logs were found in {', '.join(names)}")
    return inputs
