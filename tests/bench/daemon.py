"""A jobfs on one host, for the benchmarks that measure nothing else."""
import contextlib
import os
import resource
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import sandbox
from common import build, get, release_mount_point, until


class Daemon:
    def __init__(self, program: Path, folder: Path, *flags: str | Path) -> None:
        self.folder = folder
        self.mount, self.state, self.log = folder / "mount", folder / "state", folder / "log"
        self.jobs = self.mount / "jobs"
        self.command = [program, "mount", self.mount, "--state-dir", self.state, *flags]

    def start(self, *flags: str | Path, soft_descriptors: int = 0) -> None:
        def limit() -> None:
            _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
            resource.setrlimit(resource.RLIMIT_NOFILE, (soft_descriptors, hard))

        with open(self.log, "a") as log:
            self.process = subprocess.Popen([*self.command, *flags], stderr=log,
                                            preexec_fn=limit if soft_descriptors else None)
        self.pid = self.process.pid
        until(lambda: os.path.isdir(self.jobs) or self.process.poll() is not None,
              "the daemon to start", 0.001)
        if self.process.returncode is not None:
            sys.exit(f"the daemon did not start:\n{self.last_words()}")

    def stop(self, number: int = signal.SIGTERM) -> None:
        self.process.send_signal(number)
        self.process.wait()

    def last_words(self) -> str:
        return get(self.log)[-1500:]

    def write(self, path: str, text: str) -> None:
        (self.jobs / path).write_text(text)

    def status(self, field: str) -> int:
        """A number from its /proc/PID/status."""
        lines = get(f"/proc/{self.pid}/status").splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith(f"{field}:"))

    def n_descriptors(self) -> int:
        return len(os.listdir(f"/proc/{self.pid}/fd"))

    def task_pids(self, box: sandbox.Sandbox) -> set[int]:
        """Of its tasks and their helpers: all in the sandbox but itself and its nursery."""
        return {pid for pid in box.processes() if pid != self.pid and not is_nursery(pid)}


def is_nursery(pid: int) -> bool:
    try:
        return get(f"/proc/{pid}/cmdline").startswith("jobfs-shim\0nursery\0")
    except (FileNotFoundError, ProcessLookupError):
        return False


@contextlib.contextmanager
def temporary(program: Path, parent: Path) -> Iterator[Daemon]:
    """One that is not started yet, and needs no root. Afterwards its tasks and folder are gone."""
    with tempfile.TemporaryDirectory(prefix="jobfs-bench.", dir=parent) as folder:
        daemon = Daemon(program, Path(folder).resolve())
        try:
            yield daemon
        finally:
            if daemon.log.exists():
                daemon.stop()
                daemon.start("--stop-on-exit")
                daemon.stop()
            release_mount_point(daemon.mount)


def in_sandbox(measure: Callable[[Daemon, sandbox.Sandbox], None]) -> int:
    """For many processes, none of which may outlast the benchmark. Returns an exit status."""
    sandbox.require_root()
    program = build() / "jobfs"

    def inside(box: sandbox.Sandbox) -> None:
        folder = box.folder / "jobfs"
        folder.mkdir()
        daemon = Daemon(program, folder, "--cpu", "1000000000", "--memory", "1000000000",
                        *box.cgroups.jobfs_flags(folder.name))
        try:
            measure(daemon, box)
        except OSError as error:
            error.add_note(daemon.last_words())
            raise

    return sandbox.run(Path(os.environ.get("TMPDIR", "/var/tmp")), inside)
