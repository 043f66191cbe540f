"""s6, through the FIFOs and files that its own commands use."""
import os
import shlex
import subprocess
from pathlib import Path

from common import put
from compare.contender import Action, Contender, Job
from compare.rows import SUPERVISOR_ROWS


def write_service(folder: Path, command: list[str]) -> None:
    folder.mkdir()
    put(folder / "run", f"#!/bin/sh\nexec {shlex.join(command)} 2>&1\n")
    (folder / "run").chmod(0o755)


def tell(fifo: str, commands: bytes) -> bool:
    """Fails if nobody listens, which is how s6 knows whether a supervisor runs."""
    file = os.open(fifo, os.O_WRONLY | os.O_NONBLOCK)
    if commands:
        os.write(file, commands)
    os.close(file)
    return True


class S6(Contender):
    name = "s6"
    program = "s6-svscan"
    rows = SUPERVISOR_ROWS
    restarts_after_s = 1.5
    has_loggers = True

    def start(self) -> None:
        (self.folder / "scan").mkdir()
        self.control = f"{self.folder}/scan/.s6-svscan/control"
        self.launch(["s6-svscan", "-c", "4096", "scan"], lambda: tell(self.control, b""))

    def describe(self) -> str:
        """No program of s6 tells its version."""
        package = subprocess.run("dpkg-query -Wf '${source:Upstream-Version}' s6", shell=True,
                                 capture_output=True, text=True, check=False)
        logs = "an s6-log for each task" if self.has_loggers else "no loggers"
        return f"{package.stdout or 'of unknown version'}, {logs}"

    def services(self, job: Job) -> list[tuple[str, str]]:
        """Each one's folder, and its link in the scan directory."""
        return [(f"{self.folder}/{job.name}.{slot}", f"{self.folder}/scan/{job.name}.{slot}")
                for slot in range(job.count)]

    def submit(self, job: Job) -> Action:
        services = self.services(job)
        for folder, _ in services:
            write_service(Path(folder), self.command(job))
            if self.has_loggers:
                write_service(Path(folder, "log"), ["s6-log", "./files"])

        def action() -> None:
            for folder, link in services:
                os.symlink(folder, link)
            tell(self.control, b"a")
        return action

    def status(self, job: Job) -> Action:
        supervise = f"{self.services(job)[0][0]}/supervise"

        def action() -> None:
            tell(f"{supervise}/control", b"")
            file = os.open(f"{supervise}/status", os.O_RDONLY)
            os.read(file, 64)
            os.close(file)
        return action

    def remove(self, job: Job) -> None:
        for _, link in self.services(job):
            os.unlink(link)
        tell(self.control, b"an")


class S6WithoutLogs(S6):
    name = "s6-no-logs"
    has_loggers = False
