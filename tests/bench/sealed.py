"""A daemon for a benchmark that starts many processes, sealed off so that nothing outlasts it.

`run(measure)` starts the script again in mount, pid and network namespaces of its own, where it
calls `measure(host)`. That takes root. The state folder goes beneath TMPDIR, or /var/tmp. With
JOBFS_BUILD set to a build folder, it uses that one and installs nothing.
"""
import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]

# The shell that stays outside. The one inside is process 1, which reaps the shims of a dead daemon.
OUTSIDE = """
. "$0/tests/mount/lib/cgroups.sh"
export WORK=$(mktemp -d -p "${TMPDIR:-/var/tmp}" jobfs-bench.XXXXXX)
trap 'cgroups_remove; chattr -i "$WORK/mount" 2>/dev/null; rm -rf --one-file-system "$WORK"' EXIT
trap 'kill -KILL $!; wait; exit 130' INT TERM
cgroups_make
unshare --mount --net --pid --fork --kill-child --mount-proc \\
    bash -c 'ip link set lo up; "$@"; exit' - "$@" &
wait $!
"""


class Host:
    def __init__(self):
        self.work = Path(os.environ["WORK"])
        self.mount = self.work / "mount"
        self.jobs = self.mount / "jobs"
        self.state = self.work / "state"
        self.cgroups = [Path(line) for line in os.environ["CGROUPS"].splitlines()]
        self.daemon = None

    def start(self, soft_descriptors=None):
        def prepare():
            if len(self.cgroups) > 1:  # Version 1, where its own cgroups are the tasks' parents.
                for folder in self.cgroups:
                    (folder / "tasks").write_text("0")
            if soft_descriptors:
                hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
                resource.setrlimit(resource.RLIMIT_NOFILE, (soft_descriptors, hard))

        command = [Path(os.environ["JOBFS_BUILD"]) / "jobfs", "mount", self.mount]
        command += ["--state-dir", self.state, "--cpu", "1000000000", "--memory", "1000000000"]
        if len(self.cgroups) == 1:
            command += ["--cgroup-parent", self.cgroups[0]]
        self.daemon = subprocess.Popen(command, preexec_fn=prepare)
        while not os.path.isdir(self.jobs):
            if self.daemon.poll() is not None:
                sys.exit("the daemon did not start")
            time.sleep(0.01)

    def stop(self, number=signal.SIGTERM):
        self.daemon.send_signal(number)
        self.daemon.wait()

    def write(self, path, text):
        (self.jobs / path).write_text(text)

    def status(self, field):
        """A number from the daemon's /proc/PID/status."""
        lines = Path(f"/proc/{self.daemon.pid}/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith(field + ":"))

    def n_descriptors(self):
        return len(os.listdir(f"/proc/{self.daemon.pid}/fd"))

    def n_cgroups(self):
        return sum(len(names) for top in self.cgroups for _, names, _ in os.walk(top))

    def pids(self):
        """Of all processes but the daemon, its nursery, this script, and the shell above it."""
        pids = {int(name) for name in os.listdir("/proc") if name.isdigit()}
        return {pid for pid in pids - {1, os.getpid(), self.daemon.pid} if not is_nursery(pid)}


def is_nursery(pid):
    try:
        return Path(f"/proc/{pid}/cmdline").read_bytes().startswith(b"jobfs-shim\0nursery\0")
    except (FileNotFoundError, ProcessLookupError):
        return False


def machine():
    return f"{os.cpu_count()} cores, Linux {os.uname().release}, load {os.getloadavg()[0]:.1f}"


def run(measure):
    if os.getppid() == 1 and "CGROUPS" in os.environ:
        measure(Host())
        return
    if os.geteuid() != 0:
        sys.exit("this needs root, to make namespaces")
    if "JOBFS_BUILD" not in os.environ:
        subprocess.run([SOURCE / "packaging/install-dependencies", "build", "test"], check=True)
        subprocess.run([SOURCE / "packaging/build", SOURCE / "build-bench"], check=True)
        os.environ["JOBFS_BUILD"] = str(SOURCE / "build-bench")
    os.execvp("bash", ["bash", "-c", OUTSIDE, SOURCE, sys.executable, "-B", *sys.argv])
