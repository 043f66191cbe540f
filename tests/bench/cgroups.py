"""A cgroup of the benchmark's own in each hierarchy, which its contenders take for the root.

Nomad makes and changes groups at the top of whatever is mounted. Here, that is ours to delete.
"""
import contextlib
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from common import get, put, until

LEAF = "benchmark"


@dataclass
class Hierarchy:
    mount_point: Path
    kind: str
    options: str
    own: Path  # The group that this process was started in.


def hierarchies() -> list[Hierarchy]:
    groups = [line.split(":", 2)[1:] for line in get("/proc/self/cgroup").splitlines()]
    found = []
    for line in get("/proc/self/mountinfo").splitlines():
        fields = line.split()
        root, point, kind, options = fields[3], Path(fields[4]), fields[-3], fields[-1].split(",")
        for controllers, group in groups:
            if kind == ("cgroup" if controllers else "cgroup2") and (
                    not controllers or controllers.split(",")[0] in options):
                own = point / os.path.relpath(group, root)
                found.append(Hierarchy(point, kind, controllers or "rw", own))
    return found


def parent_in(hierarchy: Hierarchy) -> Path:
    """In version 2, a group with processes cannot hand controllers down, but an ancestor does."""
    if hierarchy.kind == "cgroup2":
        for group in (hierarchy.own, *hierarchy.own.parents):
            if group.is_relative_to(hierarchy.mount_point) and (
                    "memory" in get(group / "cgroup.subtree_control")):
                return group
    return hierarchy.own


def try_to_remove(group: Path) -> bool:
    """A process that was killed while frozen under version 1 ends only once it is thawed."""
    for folder, _, files in os.walk(group, topdown=False):
        with contextlib.suppress(OSError):
            if "freezer.state" in files:
                put(f"{folder}/freezer.state", "THAWED")
            os.rmdir(folder)
    return not group.exists()


class Cgroups:
    def __init__(self) -> None:
        self.hierarchies = hierarchies()
        self.made: dict[Path, Path] = {}  # By mount point.
        self.unified: Path | None = None  # Where version 2 is mounted, if it has controllers.

    def create(self, name: str) -> None:
        for hierarchy in self.hierarchies:
            try:
                group = parent_in(hierarchy) / name
                group.mkdir()
            except OSError:
                continue  # The contenders will not see this hierarchy.
            self.made[hierarchy.mount_point] = group
            if "cpuset" in hierarchy.options.split(","):
                for file in ("cpuset.cpus", "cpuset.mems"):
                    put(group / file, get(group.parent / file))

    def join(self) -> None:
        for group in self.made.values():
            put(group / "cgroup.procs", "0")

    def mount_as_roots(self) -> None:
        """For a process that has joined them, and then unshared its mounts and cgroups."""
        for hierarchy in reversed(self.hierarchies):
            subprocess.run(["umount", "-l", hierarchy.mount_point], check=True)
        for hierarchy in self.hierarchies:
            top = hierarchy.mount_point
            if top not in self.made:
                continue
            subprocess.run(["mount", "-t", hierarchy.kind, "-o", hierarchy.options, "cgroup", top],
                           check=True)
            if hierarchy.kind == "cgroup2" and (names := get(top / "cgroup.controllers").split()):
                (top / LEAF).mkdir()
                put(top / LEAF / "cgroup.procs", "0")
                put(top / "cgroup.subtree_control", " ".join(f"+{name}" for name in names))
                self.unified = top

    def jobfs_flags(self, name: str) -> list[str]:
        """From inside. Under version 2 a daemon's own group will not do: the benchmark is in it."""
        if not self.unified:
            return []
        (self.unified / name).mkdir(exist_ok=True)
        return ["--cgroup-parent", f"/{name}"]

    def count(self) -> int:
        """From inside: the groups beneath the tops."""
        return sum(len(names) for top in self.made for _, names, _ in os.walk(top))

    def try_to_empty(self) -> bool:
        """From inside: removes the groups that contenders have made."""
        return all([try_to_remove(group) for top in self.made for group in top.iterdir()
                    if group.is_dir() and group.name != LEAF])

    def remove(self) -> None:
        """From outside."""
        until(lambda: all([try_to_remove(group) for group in self.made.values()]),
              "the benchmark's cgroups to empty")
