"""The disk beneath the state folder: a tmpfs, and the platter that preload.h describes."""

import ctypes
import mmap
import os
import random
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from verdict import require

IN_DAEMON, IN_SHIMS = 1, 2
DT_DIR, DT_REG = 4, 8
BLOCK_BYTES = 4096
ROOM = "1g"


class Switches(ctypes.Structure):
    _fields_ = [("point", ctypes.c_char * 64)] + [
        (name, ctypes.c_int)
        for name in ("passes_left", "stopped_pid", "write_errno", "sync_errno", "sync_delay_us",
                     "is_stalled", "n_stalled", "skips_syncs")
    ]


class Entry(NamedTuple):
    inode: int  # A tmpfs never uses a number again.
    type: int


def entries(folder: str) -> dict[str, Entry]:
    with os.scandir(folder) as found:
        return {
            entry.name: Entry(entry.inode(), DT_DIR if entry.is_dir(follow_symlinks=False)
                              else DT_REG if entry.is_file(follow_symlinks=False) else 0)
            for entry in found
        }


class Disk:
    def __init__(self, work: Path) -> None:
        self.top = work / "disk"
        self.platter = work / "platter"
        self.top.mkdir()
        self.platter.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", f"mode=755,size={ROOM}", "none", self.top],
                       check=True)
        with open(work / "switches", "w+b") as file:
            file.truncate(ctypes.sizeof(Switches))
            self.switches = Switches.from_buffer(mmap.mmap(file.fileno(), 0))
        self.n_dropped = 0

    def _resize(self, size: object) -> bool:
        libc = ctypes.CDLL(None)
        remount = 32
        return libc.mount(b"", bytes(self.top), b"", remount, f"size={size}".encode()) == 0

    def fill(self) -> None:
        """Shrinks the file system to what is in use, which may be growing."""
        while True:
            usage = os.statvfs(self.top)
            if self._resize((usage.f_blocks - usage.f_bfree) * usage.f_frsize):
                return

    def mend(self) -> None:
        self.switches.write_errno = self.switches.sync_errno = self.switches.is_stalled = 0
        require(self._resize(ROOM), "the disk cannot be made larger again")

    def lose_power(self, chance: random.Random, share: float) -> None:
        """Undoes this share of the unsynced changes, each block and each name by itself."""
        self._undo_folder(str(self.top), self.top.stat().st_ino, chance, share)
        self.sync()

    def sync(self) -> None:
        shutil.rmtree(self.platter)
        self.platter.mkdir()
        self._keep_folder(str(self.top), self.top.stat().st_ino)

    def _keep_folder(self, folder: str, inode: int) -> None:
        found = entries(folder)
        with open(f"{self.platter}/{inode}", "w") as listing:
            listing.writelines(f"{at.inode} {at.type} {name}\n" for name, at in found.items())
        for name, entry in found.items():
            if entry.type == DT_DIR:
                self._keep_folder(f"{folder}/{name}", entry.inode)
            elif entry.type == DT_REG:
                shutil.copyfile(f"{folder}/{name}", f"{self.platter}/{entry.inode}")

    def _kept(self, inode: int) -> bytes:
        try:
            with open(f"{self.platter}/{inode}", "rb") as file:
                return file.read()
        except FileNotFoundError:
            return b""

    def _kept_entries(self, inode: int) -> dict[str, Entry]:
        rows = (line.split(" ", 2) for line in self._kept(inode).decode().splitlines())
        return {name: Entry(int(number), int(kind)) for number, kind, name in rows}

    def _undo_folder(self, folder: str, inode: int, chance: random.Random, share: float) -> None:
        found, kept = entries(folder), self._kept_entries(inode)
        for name in sorted(found.keys() | kept.keys()):
            path, now, then = f"{folder}/{name}", found.get(name), kept.get(name)
            if (now and now.inode) != (then and then.inode) and chance.random() < share:
                self.n_dropped += 1
                if now:
                    (shutil.rmtree if now.type == DT_DIR else os.unlink)(path)
                if then:
                    self._bring_back(path, then)
            elif now and now.type == DT_DIR:
                self._undo_folder(path, now.inode, chance, share)
            elif now and now.type == DT_REG:
                self._undo_file(path, self._kept(now.inode), chance, share)

    def _bring_back(self, path: str, entry: Entry) -> None:
        if entry.type == DT_REG:
            Path(path).write_bytes(self._kept(entry.inode))
        elif entry.type == DT_DIR:
            os.mkdir(path, 0o711)
            for name, child in self._kept_entries(entry.inode).items():
                self._bring_back(f"{path}/{name}", child)

    def _undo_file(self, path: str, kept: bytes, chance: random.Random, share: float) -> None:
        """A file may keep its new length and lose the bytes, which then read as zeros."""
        with open(path, "r+b") as file:
            found = file.read()
            if found == kept:
                return
            length = len(kept) if chance.random() < share else len(found)
            kept, found = kept.ljust(length, b"\0"), found.ljust(length, b"\0")
            for at in range(0, length, BLOCK_BYTES):
                block = kept[at:at + BLOCK_BYTES]
                if block != found[at:at + BLOCK_BYTES] and chance.random() < share:
                    self.n_dropped += 1
                    os.pwrite(file.fileno(), block, at)
            file.truncate(length)
