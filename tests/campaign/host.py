"""The imitated machine: the daemon, the other processes, their cgroups, and the boot id.

The campaign is the first process of its pid namespace, so every other one descends from it."""

import contextlib
import os
import signal
import subprocess
import threading
import time
import uuid
from pathlib import Path
from typing import NamedTuple, Optional

from disk import Disk
from verdict import eventually, require


class Process(NamedTuple):
    pid: int
    name: str
    state: str
    parent: int


def process_of(pid: int) -> Optional[Process]:
    try:
        with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
            head, tail = file.read(512).decode().rsplit(") ", 1)
    except (OSError, ValueError):
        return None
    state, parent = tail.split()[:2]
    return Process(pid, head.split("(", 1)[1], state, int(parent))


def processes() -> list[Process]:
    pids = [int(name) for name in os.listdir("/proc") if name.isdigit() and name != "1"]
    return [process for process in map(process_of, pids) if process]


def strings(pid: int, name: str) -> list[str]:
    try:
        return Path(f"/proc/{pid}/{name}").read_text().split("\0")[:-1]
    except OSError:
        return []


def is_alive(pid: int) -> bool:
    process = process_of(pid)
    return process is not None and process.state not in "ZX"


def send(pid: int, number: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, number)


def tasks(job: str) -> dict[Process, dict[str, str]]:
    """Each process of the job's tasks, with its environment."""
    found = {
        process: dict(line.split("=", 1) for line in strings(process.pid, "environ") if "=" in line)
        for process in processes() if process.name == "campaign-task"
    }
    return {process: env for process, env in found.items() if env.get("NOMAD_JOB_NAME") == job}


class Host:
    def __init__(self, build: Path, work: Path) -> None:
        assert os.getpid() == 1, "start the campaign with tests/campaign/run"
        self.build, self.work = build, work
        self.disk = Disk(work)
        self.state = self.disk.top / "lib/jobfs"
        self.mount = work / "mount"
        self.log = work / "daemon.log"
        self.cgroups = os.environ["CGROUPS"].split()
        self.daemon = 0
        self._exits: dict[int, int] = {}
        self._boot_id = work / "boot_id"
        self._boot()
        subprocess.run(["mount", "--bind", self._boot_id, "/proc/sys/kernel/random/boot_id"],
                       check=True)
        threading.Thread(target=self._reap, daemon=True).start()

    def _reap(self) -> None:
        while True:
            try:
                pid, status = os.wait()
                self._exits[pid] = os.waitstatus_to_exitcode(status)
            except ChildProcessError:
                time.sleep(0.005)

    def _boot(self) -> None:
        self._boot_id.write_text(f"{uuid.uuid4()}\n")

    def spawn(self) -> None:
        argv = [f"{self.build}/jobfs", "mount", str(self.mount), "--state-dir", str(self.state),
                "--cpu", "1000000", "--memory", "1000000"]
        if len(self.cgroups) == 1:
            argv += ["--cgroup-parent", self.cgroups[0]]
        env = {
            "PATH": os.environ["PATH"],
            "CAMPAIGN": str(self.work),
            "LD_PRELOAD": f"{self.build}/tests/campaign/libcampaign-preload.so",
            "ASAN_OPTIONS": "verify_asan_link_order=0",
            "DOCKER_HOST": f"unix://{self.work}/no-engine",
        }
        log = (os.POSIX_SPAWN_OPEN, 2, str(self.log), os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        self._exits.clear()
        self.daemon = os.posix_spawn(argv[0], argv, env, file_actions=[log], setsid=True)

    def require_daemon(self) -> None:
        status = self._exits.get(self.daemon)
        require(status is None, f"the daemon has ended by itself, with {status}")

    def is_mounted(self) -> bool:
        """Unlike a look at a name, statvfs is never answered from the kernel's cache."""
        self.require_daemon()
        try:
            os.statvfs(self.mount / "jobs")
        except OSError:
            return False
        return True

    def end_daemon(self, number: int = signal.SIGKILL) -> None:
        send(self.daemon, number)
        self._await_daemon(-number if number == signal.SIGKILL else 0)

    def _await_daemon(self, expected: int) -> None:
        eventually(lambda: None if self.daemon in self._exits else "the daemon lives on", 0.001)
        status, self.daemon = self._exits[self.daemon], 0
        require(status == expected, f"the daemon has ended with {status}")

    def shims(self) -> list[int]:
        return [process.pid for process in processes()
                if process.name == "jobfs-shim" and strings(process.pid, "cmdline")[1:2] == ["run"]]

    def task_cgroups(self) -> list[str]:
        return [f"{folder}/{name}" for top in self.cgroups
                for folder, names, _ in os.walk(top, topdown=False) for name in names]

    def halt(self) -> None:
        """Ends every process, and boots anew. All stop first, so that none sees another die."""
        send(self.daemon, signal.SIGSTOP)
        stopped: set[int] = set()
        while running := {process.pid for process in processes()} - stopped:
            for pid in running:
                send(pid, signal.SIGSTOP)
            stopped |= running
        eventually(self._kill_round, 0.001)
        self._await_daemon(-signal.SIGKILL)
        eventually(self._cgroups_round)
        self._boot()

    def _kill_round(self) -> Optional[str]:
        left = processes()
        for process in left:
            send(process.pid, signal.SIGKILL)
        return f"SIGKILL has not ended {left}" if left else None

    def _cgroups_round(self) -> Optional[str]:
        try:
            for folder in self.task_cgroups():
                os.rmdir(folder)
        except OSError as error:
            return f"a cgroup without processes stays: {error}"
        return None

    def leftovers(self) -> Optional[str]:
        """What there is besides the daemon and its one nursery."""
        left = [(process.pid, strings(process.pid, "cmdline")) for process in processes()
                if process.pid != self.daemon]
        if len(left) == 1 and left[0][1][:2] == ["jobfs-shim", "nursery"]:
            left = []
        for kind, found in (("processes", left), ("cgroups", self.task_cgroups())):
            if found:
                return f"{kind} are left over: {found}"
        return None
