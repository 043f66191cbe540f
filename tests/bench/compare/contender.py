"""What the trials ask of a system that runs tasks."""
import contextlib
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from common import get, until
from compare.stamps import Stamps
from sandbox import Sandbox

# What is timed. Whatever can be made ready beforehand is done by the method that returns it.
Action = Callable[[], object]


@dataclass
class Site:
    build: Path
    box: Sandbox


@dataclass(frozen=True)
class Job:
    name: str
    count: int
    tag: int = 0  # An argument of the task, so another tag is another version.


class Contender:
    """One instance, with a fresh folder. Those methods may be missing that its rows do not need."""

    name: str
    program: str | None = None  # Looked for on PATH.
    rows: frozenset[str]
    is_slow = False  # Gets fewer rounds.
    quiet_s = 0.03  # For what follows one round to end before the next.
    restarts_after_s = 0.03  # How long a task must have run not to count as flapping.

    def __init__(self, site: Site) -> None:
        self.site = site
        self.folder = Path(tempfile.mkdtemp(prefix="", dir=site.box.folder))
        self.stamps = Stamps(self.folder / "stamps")
        self.children: list[subprocess.Popen[bytes]] = []

    @classmethod
    @contextlib.contextmanager
    def running(cls, site: Site) -> Iterator[Self]:
        """At its end, every process in the sandbox is killed."""
        self = cls(site)
        try:
            self.start()
            self.commit_journal()
            yield self
        except Exception as error:
            with contextlib.suppress(OSError):
                error.add_note(get(self.folder / "log")[-1500:])
            raise
        finally:
            self.close()
            site.box.clear(self.children)
            os.close(self.stamps.fifo)

    def commit_journal(self) -> None:
        """Or this contender's first sync would pay for the files of the one before."""
        with open(self.folder / "log", "a") as log:
            os.fsync(log)

    def command(self, job: Job) -> list[str]:
        return [f"{self.site.build}/tests/bench/bench-task", str(self.stamps.path), str(job.tag)]

    def launch(self, command: list[str | Path], is_ready: Action) -> None:
        with open(self.folder / "log", "a") as log:
            daemon = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                                      cwd=self.folder)
        self.children.append(daemon)

        def has_started() -> object:
            if daemon.poll() is not None:
                raise RuntimeError(f"{self.name} exited with status {daemon.returncode}")
            with contextlib.suppress(OSError):
                return is_ready()
            return False

        until(has_started, f"{self.name} to start", 0.1 if self.is_slow else 0.001)

    def start(self) -> None:
        raise NotImplementedError

    def close(self) -> None:
        """Releases what the benchmark's own process holds for it."""

    def describe(self) -> str:
        """Its version, and what a reader must know of how it ran."""
        raise NotImplementedError

    def become_client(self) -> None:
        """In a new process, which must not share its parent's connection."""

    def submit(self, job: Job) -> Action:
        raise NotImplementedError

    def update(self, job: Job) -> Action:
        """A new version of a job that exists, rolled out one task at a time."""
        raise NotImplementedError

    def settle(self, job: Job) -> None:
        """Returns once it has no more to do for a job whose tasks have all begun."""

    def status(self, job: Job) -> Action:
        raise NotImplementedError

    def remove(self, job: Job) -> None:
        raise NotImplementedError

    def notice_death(self, job: Job) -> None:
        """For a contender that is no daemon, and so cannot by itself."""
