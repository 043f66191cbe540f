"""Nomad, through its HTTP API. It is given JSON, so it parses no HCL as jobfs does."""
import json
import re
import subprocess
from pathlib import Path
from typing import Any

from common import until
from compare.contender import Action, Contender, Job
from compare.rows import ROWS
from connection import Connection, request

PORT = 4646


class Nomad(Contender):
    name = "Nomad"
    program = "nomad"
    rows = frozenset(ROWS) - {"start1000"}  # That would take some 50 GiB.
    is_slow = True
    quiet_s = restarts_after_s = 1.0

    def start(self) -> None:
        self.launch(["nomad", "agent", "-config", Path(__file__).with_name("nomad.hcl"),
                     "-data-dir", self.folder / "data"], self.is_ready)

    def is_ready(self) -> bool:
        self.become_client()
        return any(node["Status"] == "ready" for node in self.ask("/v1/nodes"))

    def describe(self) -> str:
        return str(re.findall(r"v(\S+)", subprocess.check_output(["nomad", "version"], text=True))[0])

    def become_client(self) -> None:
        self.connection = Connection(PORT)

    def call(self, method: str, path: str, body: str = "") -> Action:
        message = request(method, path, body)
        return lambda: self.connection.exchange(message)

    def ask(self, path: str) -> Any:
        return json.loads(self.connection.exchange(request("GET", path)))

    def submit(self, job: Job) -> Action:
        program, *arguments = self.command(job)
        group = {
            "Name": "main",
            "Count": job.count,
            "Update": {"MaxParallel": 1, "MinHealthyTime": 0, "HealthCheck": "task_states"},
            "RestartPolicy": {"Attempts": 1000, "Delay": 0},
            "Tasks": [{"Name": "app", "Driver": "raw_exec",
                       "Config": {"command": program, "args": arguments}}],
        }
        body = {"Job": {"ID": job.name, "TaskGroups": [group]}}
        return self.call("POST", "/v1/jobs", json.dumps(body))

    def update(self, job: Job) -> Action:
        return self.submit(job)

    def settle(self, job: Job) -> None:
        def is_deployed() -> bool:
            deployment = self.ask(f"/v1/job/{job.name}/deployment")
            return bool(deployment) and deployment["Status"] == "successful"
        until(is_deployed, "Nomad's deployment", 0.1)

    def status(self, job: Job) -> Action:
        return self.call("GET", f"/v1/job/{job.name}/summary")

    def remove(self, job: Job) -> None:
        self.call("DELETE", f"/v1/job/{job.name}")()
        until(lambda: all(alloc["ClientStatus"] == "complete"
                          for alloc in self.ask(f"/v1/job/{job.name}/allocations")),
              "Nomad to stop a job", 0.1)
