"""jobfs, through its mount, with its defaults but for the node's capacity."""
import json
import os
import re
import subprocess

from common import get, put
from compare.contender import Action, Contender, Job, Site
from compare.rows import ROWS

SPEC = """job "%s" {
  update {
    max_parallel     = 1
    min_healthy_time = "0s"
    health_check     = "task_states"
  }
  group "main" {
    count = %d
    restart {
      attempts = 1000
      delay    = "0s"
    }
    task "app" {
      driver = "raw_exec"
      config {
        command = %s
        args    = %s
      }
    }
  }
}
"""


def read(path: str) -> None:
    """To the end of the file, as cat does."""
    file = os.open(path, os.O_RDONLY)
    while os.read(file, 65536):
        pass
    os.close(file)


class Jobfs(Contender):
    name = "jobfs"
    rows = frozenset(ROWS)

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        self.jobs = f"{self.folder}/mount/jobs"

    def start(self) -> None:
        flags = ["--cpu", "10000000", "--memory", "10000000",
                 *self.site.box.cgroups.jobfs_flags(self.folder.name)]
        self.launch([self.site.build / "jobfs", "mount", self.folder / "mount",
                     "--state-dir", self.folder / "state", *flags], lambda: os.stat(self.jobs))

    def stop(self) -> None:
        self.children[-1].terminate()
        self.children[-1].wait()

    def describe(self) -> str:
        """Goes by where a task really is."""
        job = Job("probe", 1)
        self.submit(job)()
        groups = get(f"/proc/{self.stamps.take(1, job.tag).pid}/cgroup")
        is_limited = groups != get(f"/proc/{self.children[-1].pid}/cgroup")
        cgroups = f"cgroups v{1 if ':memory:' in groups else 2}" if is_limited else "WITHOUT CGROUPS"
        version = subprocess.check_output([self.site.build / "jobfs", "--version"], text=True)
        return f"{re.findall(r'[0-9][0-9.]*', version)[0]}, {cgroups}"

    def submit(self, job: Job) -> Action:
        folder, write = f"{self.jobs}/{job.name}", self.update(job)

        def action() -> None:
            os.mkdir(folder)
            write()
        return action

    def update(self, job: Job) -> Action:
        program, *arguments = self.command(job)
        path = f"{self.jobs}/{job.name}/spec"
        text = SPEC % (job.name, job.count, json.dumps(program), json.dumps(arguments))
        return lambda: put(path, text)

    def settle(self, job: Job) -> None:
        read(f"{self.jobs}/{job.name}/deployment/wait")

    def status(self, job: Job) -> Action:
        path = f"{self.jobs}/{job.name}/status"
        return lambda: read(path)

    def remove(self, job: Job) -> None:
        os.rmdir(f"{self.jobs}/{job.name}")
        read(f"{self.folder}/mount/removed/{job.name}/wait")
