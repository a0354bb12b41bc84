"""Distributes blocks to worker processes, each with its own Tally, and merges the results."""

from __future__ import annotations

import itertools
import mmap
import os
import sys
from typing import TYPE_CHECKING, Callable, Iterator

from .events import Events
from .reader import LARGEST_BLOCK, Block
from .records import Parser
from .tally import Tally

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

MOST_WORKERS = 2  # each may fill a Tally, and the memory limit covers them all
BYTES_READ_ALONE = 1 << 21


class WorkerLost(Exception):
    pass


def _serve(connection: Connection, shared: mmap.mmap, with_events: bool) -> None:
    parser, events = Parser(with_events), Events()
    while task := connection.recv():
        empty, size = task
        block = empty._replace(data=shared[:size])
        # This also says that the next block can be put in place while this one is parsed.
        connection.send(events)
        events = parser.read(block)
    connection.send(events)
    connection.send(parser.finish())


class Worker:
    def __init__(self, with_events: bool, others: list[Worker]) -> None:
        from multiprocessing.connection import Pipe  # slow to import, and small logs do without

        self.shared = mmap.mmap(-1, LARGEST_BLOCK)
        self.connection, theirs = Pipe()
        self.owes_reply = False
        self.pid = os.fork()
        if self.pid == 0:
            try:
                # With no other copy of these open, a worker ends when the command does.
                for worker in (self, *others):
                    worker.connection.close()
                _serve(theirs, self.shared, with_events)
            except (EOFError, OSError):
                pass
            except Exception:
                sys.excepthook(*sys.exc_info())
            finally:
                os._exit(0)
        theirs.close()

    def exchange(self, block: Block | None) -> Events:
        """Hands over a block, or None at the end, and returns the events of an earlier one."""
        try:
            events: Events = self.connection.recv() if self.owes_reply else Events()
            if block:
                self.shared[: len(block.data)] = block.data
            self.connection.send(block and (block._replace(data=b""), len(block.data)))
        except (EOFError, OSError) as error:
            raise WorkerLost from error
        self.owes_reply = True
        return events

    def result(self) -> tuple[Events, Tally]:
        try:
            return self.connection.recv(), self.connection.recv()
        except (EOFError, OSError) as error:
            raise WorkerLost from error
        finally:
            self.connection.close()
            os.waitpid(self.pid, 0)


def _start_workers(with_events: bool) -> list[Worker]:
    workers: list[Worker] = []
    cores = len(os.sched_getaffinity(0))
    try:
        while cores > 1 and len(workers) < min(cores, MOST_WORKERS):
            workers.append(Worker(with_events, workers))
    except OSError:
        pass  # a limit on processes only makes it slower
    return workers


def read_all(parser: Parser, blocks: Iterator[Block], emit: Callable[[Events], None]) -> Tally:
    size = 0
    for block in blocks:
        size += len(block.data)
        if size > BYTES_READ_ALONE:
            break
        emit(parser.read(block))
    else:
        return parser.finish()

    workers, rest = _start_workers(parser.with_events), itertools.chain([block], blocks)
    for turn, block in enumerate(rest):
        emit(workers[turn % len(workers)].exchange(block) if workers else parser.read(block))
    for worker in workers:
        emit(worker.exchange(None))
    tally = parser.finish()
    for worker in workers:
        events, theirs = worker.result()
        emit(events)
        tally.merge(theirs)
        del theirs
    return tally
