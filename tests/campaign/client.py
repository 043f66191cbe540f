"""A user of the mount, who remembers what was acknowledged."""

import contextlib
import errno
import os
import threading
import time
from collections import Counter
from pathlib import Path
from typing import Callable, Iterator, Optional

from verdict import PATIENCE_S, require

DAEMON_GONE = (errno.ENOTCONN, errno.ECONNABORTED)
DISK_FAULTS = (errno.ENOSPC, errno.EIO)
FOLDER = "a folder"


class Mount:
    """Every call is timed, so that another thread can tell when one hangs."""

    def __init__(self, top: Path) -> None:
        self.top = top
        self.slowest_s = 0.0
        self._calls: dict[int, tuple[float, str]] = {}

    @contextlib.contextmanager
    def call(self, path: str) -> Iterator[str]:
        began = time.monotonic()
        self._calls[threading.get_ident()] = (began, path)
        try:
            yield f"{self.top}/jobs/{path}"
        finally:
            del self._calls[threading.get_ident()]
            self.slowest_s = max(self.slowest_s, time.monotonic() - began)

    def hanging(self) -> list[str]:
        limit = time.monotonic() - PATIENCE_S
        return [path for began, path in list(self._calls.values()) if began < limit]

    def get(self, path: str) -> Optional[str]:
        """The file's text, FOLDER, or None."""
        with self.call(path) as full:
            try:
                with open(full) as file:
                    return file.read()
            except IsADirectoryError:
                return FOLDER
            except FileNotFoundError:
                return None

    def put(self, path: str, value: Optional[str]) -> None:
        """Makes get() return that."""
        with self.call(path) as full:
            if value is None:
                (os.unlink if "/" in path else os.rmdir)(full)
            elif value == FOLDER:
                os.mkdir(full)
            else:
                with open(full, "wb", buffering=0) as file:
                    file.write(value.encode())

    def word(self, path: str) -> str:
        return (self.get(path) or "missing").split("\n")[0]


class Client:
    """The only writer of its files, so it knows what each must hold."""

    def __init__(self, mount: Mount) -> None:
        self.mount = mount
        self.files: dict[str, Optional[str]] = {}
        self.counts: Counter[str] = Counter()
        self._in_doubt: dict[str, Optional[str]] = {}

    def attempt(self, write: Callable[[], None]) -> None:
        try:
            write()
        except OSError as error:
            self.counts["refused writes" if error.errno in DISK_FAULTS else "writes cut off"] += 1
            raise
        self.counts["acknowledged writes"] += 1

    def put(self, path: str, value: Optional[str]) -> None:
        """A write that is cut off may have happened. One that is refused may not."""
        if path not in self.files:
            self.files[path] = self.mount.get(path)
        try:
            self.attempt(lambda: self.mount.put(path, value))
        except OSError as error:
            if error.errno in DAEMON_GONE:
                self._in_doubt[path] = value
            raise
        self.files[path] = value

    def tell(self, job: str, verb: str) -> None:
        self.attempt(lambda: self.mount.put(f"{job}/ctl", verb + "\n"))

    def verify(self) -> None:
        for path, value in list(self.files.items()):
            found = self.mount.get(path)
            if path in self._in_doubt and found == self._in_doubt[path]:
                self.files[path] = found
            elif self.files.get(path.split("/")[0]) or "/" not in path:
                require(found == value, f"an acknowledged write is lost, or a refused one is not: "
                                        f"{path} has {found!r} instead of {value!r}")
        self._in_doubt.clear()
