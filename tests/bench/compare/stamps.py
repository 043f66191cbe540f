"""The times at which tasks began, as they themselves (task.c) write them to a FIFO."""
import os
import select
import struct
from pathlib import Path
from typing import NamedTuple

RECORD = struct.Struct("qii")
PATIENCE_S = 120


class Stamp(NamedTuple):
    began_ns: int
    pid: int
    tag: int


class Stamps:
    def __init__(self, path: Path) -> None:
        os.mkfifo(path)
        self.path = path
        self.fifo = os.open(path, os.O_RDWR)
        self.pids: set[int] = set()

    def take(self, count: int, tag: int) -> Stamp:
        """Waits for that many tasks, and returns the one that began last."""
        stamps: list[Stamp] = []
        while missing := count - len(stamps):
            if not select.select([self.fifo], [], [], PATIENCE_S)[0]:
                raise TimeoutError(f"{missing} of {count} tasks did not start")
            data = os.read(self.fifo, missing * RECORD.size)
            stamps += map(Stamp._make, RECORD.iter_unpack(data))
        if any(stamp.tag != tag for stamp in stamps):
            raise RuntimeError("a task started that was not asked for")
        self.pids.update(stamp.pid for stamp in stamps)
        return max(stamps)
