"""Runs a function in namespaces of its own: network, mounts, pids and cgroups.

Nothing inside reaches a network, and when it ends the kernel takes every process and mount with it.
The process that stays outside removes the cgroups and the folder, also after a signal.
"""
import contextlib
import ctypes
import fcntl
import os
import resource
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from cgroups import Cgroups
from common import fork, get, release_mount_point, until

CLONE_NEWNS, CLONE_NEWCGROUP, CLONE_NEWPID, CLONE_NEWNET = 1 << 17, 1 << 25, 1 << 29, 1 << 30
PR_SET_PDEATHSIG = 1
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
ENDING_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT}
DESCRIPTORS = 16384  # supervisord holds five for each task.


@dataclass
class Sandbox:
    folder: Path
    cgroups: Cgroups

    def processes(self) -> list[int]:
        """All but the benchmark's own two."""
        return [pid for pid in map(int, filter(str.isdigit, os.listdir("/proc")))
                if pid not in (1, os.getpid())]

    def clear(self, children: list[subprocess.Popen[bytes]]) -> None:
        """Leaves nothing of a contender but its files."""
        assert os.getppid() == 1 and self.folder.name in os.environ["TMPDIR"], "only inside"

        def is_clear() -> bool:
            for pid in self.processes():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            for child in children:
                child.poll()
            return self.cgroups.try_to_empty() and not self.processes()

        until(is_clear, "a contender's processes to end")
        for line in reversed(get("/proc/self/mounts").splitlines()):
            point = line.split()[1].replace("\\040", " ")
            if Path(point).is_relative_to(self.folder):
                call("umount2", point.encode(), 0)


def call(function: str, *arguments: int | bytes) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments) < 0:
        raise OSError(f"{function}: {os.strerror(ctypes.get_errno())}")


def isolate(box: Sandbox) -> None:
    call("prctl", PR_SET_PDEATHSIG, signal.SIGKILL)
    os.setsid()
    box.cgroups.join()
    call("unshare", CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWCGROUP)
    subprocess.run(["mount", "--make-rprivate", "/"], check=True)
    subprocess.run(["mount", "-t", "proc", "proc", "/proc"], check=True)
    box.cgroups.mount_as_roots()
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    os.environ["TMPDIR"] = str(box.folder)
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(DESCRIPTORS, hard), hard))
    for number in ENDING_SIGNALS:  # Tasks would inherit one that is ignored or blocked.
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])


def be_init(box: Sandbox, function: Callable[[Sandbox], None]) -> int:
    isolate(box)
    worker = fork(lambda: function(box))
    while True:
        pid, status = os.wait()
        if pid == worker:
            return 1 if status else 0


def supervise(box: Sandbox, function: Callable[[Sandbox], None]) -> int:
    with open("/proc/self/ns/pid") as outside:
        call("unshare", CLONE_NEWPID)
        init = fork(lambda: be_init(box, function))
        call("setns", outside.fileno(), CLONE_NEWPID)
    while not (ended := os.waitid(os.P_PID, init, os.WEXITED | os.WNOHANG)):
        number = signal.sigwait(ENDING_SIGNALS | {signal.SIGCHLD})
        if number in ENDING_SIGNALS:
            os.kill(init, signal.SIGKILL)
            box.cgroups.remove()
            os.waitpid(init, 0)
            return 128 + number
    return ended.si_status


def unblock(mask: Iterable[int]) -> None:
    """A second Ctrl-C has been answered with the first."""
    while signal.sigtimedwait(ENDING_SIGNALS, 0):
        pass
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def remove_folder(folder: Path) -> None:
    for mount_point in folder.glob("*/mount"):
        release_mount_point(mount_point)
    shutil.rmtree(folder)


def require_root() -> None:
    if os.geteuid() != 0:
        sys.exit(f'this needs root: sudo env PATH="$PATH" {sys.argv[0]}')


def run(parent: Path, function: Callable[[Sandbox], None]) -> int:
    """Returns an exit status. Signals are held back throughout, so none cuts the cleaning short."""
    with contextlib.ExitStack() as stack:
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, ENDING_SIGNALS | {signal.SIGCHLD})
        stack.callback(unblock, mask)
        box = Sandbox(Path(tempfile.mkdtemp(prefix="jobfs-bench.", dir=parent)), Cgroups())
        stack.callback(remove_folder, box.folder)
        stack.callback(box.cgroups.remove)
        box.cgroups.create(box.folder.name)
        return supervise(box, function)
