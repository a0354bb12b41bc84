"""Writes one output format to a file or to stdout."""

from __future__ import annotations

import os
import stat
import sys

from .options import STDOUT, UsageError
from .sources import Identity, Inputs, identity
from .words import printable


def say(message: str) -> None:
    print(f"cuwhy: {printable(message)}", file=sys.stderr)


class Output:
    """Does not truncate an existing file until there is new content to write."""

    def __init__(self, name: str, inputs: Inputs, taken: set[Identity]) -> None:
        self.name = "stdout" if name == STDOUT else name
        self.encoding = getattr(sys.stdout, "encoding", "utf-8") if name == STDOUT else "utf-8"
        self.reader_left = False
        try:
            if name == STDOUT or os.path.exists(name):
                self.refuse(os.fstat(1) if name == STDOUT else os.stat(name), inputs, taken)
            self.file = 1 if name == STDOUT else os.open(name, os.O_WRONLY | os.O_CREAT, 0o666)
            status = os.fstat(self.file)
        except OSError as error:
            raise UsageError(f"cannot write {self.name}: {error.strerror}") from error
        taken.add(identity(status))
        self.stale = name != STDOUT and stat.S_ISREG(status.st_mode)

    def refuse(self, status: os.stat_result, inputs: Inputs, taken: set[Identity]) -> None:
        if stat.S_ISREG(status.st_mode) and not inputs.give_up_for_output(identity(status)):
            raise UsageError(f"will not write {self.name}: it is one of the logs")
        if stat.S_ISREG(status.st_mode) and identity(status) in taken:
            raise UsageError(f"will not write two formats to {self.name}")

    def write(self, text: str) -> None:
        data = memoryview(text.encode(self.encoding, "backslashreplace"))
        try:
            if self.stale:
                os.ftruncate(self.file, 0)
                self.stale = False
            while data and not self.reader_left:
                data = data[os.write(self.file, data) :]
        except BrokenPipeError:
            self.reader_left = True  # the other formats and the exit status are still wanted
        except OSError as error:
            raise UsageError(f"cannot write {self.name}: {error.strerror}") from error
