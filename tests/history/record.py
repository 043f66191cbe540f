"""Races guarded writes to one job through several mounts, and appends what happens to a history.

    record.py HISTORY SPEC NAME=JOB_FOLDER...

The writers scale between 3 and 5, and register whatever the file SPEC holds at the time. On SIGTERM
each goes on until a `count@REV` of its own is accepted. That shows its last read to be the latest
state, so a write that was lost before cannot pass for one that is merely not yet seen.
"""
import contextlib
import errno
import os
import random
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal

from history import ACCEPTED, Operation, Read, Write, encode

BEAT_S = 0.15
BLANKS = " \t"
MARK = "\n# written as "


class Race:
    """What the writers share."""

    def __init__(self, history: Path, spec: Path) -> None:
        self.history = os.open(history, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o644)
        self.spec = spec
        self.newest_revision = 0
        self.news = threading.Condition()
        self.ending = threading.Event()

    def record(self, operation: Operation) -> None:
        os.write(self.history, f"{encode(operation)}\n".encode())

    def announce(self, revision: int) -> None:
        with self.news:
            self.newest_revision = max(self.newest_revision, revision)
            self.news.notify_all()

    def revision_after(self, revision: int) -> int:
        """A later one, the moment that any mount shows it, if that is within a beat."""
        with self.news:
            self.news.wait_for(lambda: self.newest_revision > revision, BEAT_S)
            return self.newest_revision


class Writer:
    def __init__(self, race: Race, mount: str, job: Path) -> None:
        self.race, self.mount, self.job = race, mount, job

    def read(self) -> Read | None:
        """None if the job changed meanwhile, or the mount is gone."""
        invoked = time.monotonic()
        try:
            before, count, spec, after = [(self.job / name).read_text()
                                          for name in ("revision", "count", "spec", "revision")]
        except OSError as error:
            if error.errno in (errno.ENOTCONN, errno.ECONNABORTED, errno.ENOENT):
                return None
            raise
        if before != after:
            return None
        read = Read(self.mount, self.mount, invoked, time.monotonic(), int(before), count,
                    spec.partition(MARK)[2].strip())
        self.race.record(read)
        self.race.announce(read.revision)
        return read

    def write(self, file: Literal["count", "spec"], guard: int, value: str, text: str) -> bool:
        invoked = time.monotonic()
        try:
            descriptor = os.open(self.job / f"{file}@{guard}", os.O_WRONLY | os.O_TRUNC)
        except OSError:
            return False
        try:
            os.write(descriptor, text.encode())
            outcome = ACCEPTED
        except OSError as error:
            outcome = errno.errorcode[error.errno]
        self.race.record(
            Write(self.mount, self.mount, invoked, time.monotonic(), file, guard, value, outcome))
        with contextlib.suppress(OSError):  # A guard commits in write().
            os.close(descriptor)
        return outcome == ACCEPTED

    def scale(self, guard: int, count: int) -> bool:
        # `count` reads back byte for byte, so blanks tell two writes of one number apart.
        text = f"{count}{''.join(random.choices(BLANKS, k=32))}\n"
        return self.write("count", guard, text, text)

    def register(self, guard: int) -> bool:
        mark = f"{random.getrandbits(48):012x}"
        return self.write("spec", guard, mark, f"{self.race.spec.read_text()}{MARK}{mark}\n")

    def turn(self) -> bool:
        """Whether it was the last."""
        is_ending = self.race.ending.is_set()
        read = self.read()
        # All wake on the same beat, so that their writes do meet.
        time.sleep(BEAT_S - time.monotonic() % BEAT_S)
        if not read:
            return False
        if is_ending:
            return self.scale(read.revision, int(read.count))

        # Another mount may have shown a revision that this one has yet to hear of.
        guard = self.race.revision_after(read.revision) if random.random() < 0.4 else read.revision
        if random.random() < 0.4:
            self.register(guard)
        else:
            self.scale(guard, random.randint(3, 5) if random.random() < 0.3 else int(read.count))
        return False

    def run(self) -> None:
        while not self.turn():
            pass
        self.read()


def main() -> None:
    if len(sys.argv) < 4:
        sys.exit(f"usage: {sys.argv[0]} HISTORY SPEC NAME=JOB_FOLDER...")
    race = Race(Path(sys.argv[1]), Path(sys.argv[2]))
    signal.signal(signal.SIGTERM, lambda *_: race.ending.set())
    writers = [Writer(race, name, Path(job))
               for name, job in (argument.split("=", 1) for argument in sys.argv[3:])]
    with ThreadPoolExecutor(len(writers)) as pool:
        list(pool.map(Writer.run, writers))


if __name__ == "__main__":
    main()
