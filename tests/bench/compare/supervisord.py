"""supervisord, through XML-RPC. It logs each task's output to files, as it does by default."""
import shlex
import subprocess
import xmlrpc.client

from common import put, until
from compare.contender import Action, Contender, Job
from compare.rows import SUPERVISOR_ROWS
from connection import Connection, request

PORT = 9001

CONFIGURATION = f"""[supervisord]
nodaemon = true
silent = true
childlogdir = %(here)s
[inet_http_server]
port = 127.0.0.1:{PORT}
[rpcinterface:supervisor]
supervisor.rpcinterface_factory = supervisor.rpcinterface:make_main_rpcinterface
[include]
files = programs/*
"""

PROGRAM = """[program:{name}]
command = {command}
process_name = %(process_num)d
numprocs = {count}
startsecs = 0
autorestart = true
"""


def message(method: str, *arguments: str | bool) -> bytes:
    return request("POST", "/RPC2", xmlrpc.client.dumps(arguments, f"supervisor.{method}"))


class Supervisord(Contender):
    name = "supervisord"
    program = "supervisord"
    rows = SUPERVISOR_ROWS
    restarts_after_s = 1.5

    def start(self) -> None:
        (self.folder / "programs").mkdir()
        put(self.folder / "supervisord.conf", CONFIGURATION)
        self.launch(["supervisord", "-c", self.folder / "supervisord.conf"], self.is_ready)

    def is_ready(self) -> bytes:
        self.connection = Connection(PORT)
        return self.send(message("getState"))

    def describe(self) -> str:
        return subprocess.check_output(["supervisord", "--version"], text=True).strip()

    def send(self, call: bytes) -> bytes:
        answer = self.connection.exchange(call)
        if b"<fault>" in answer:
            raise RuntimeError(answer.decode())
        return answer

    def submit(self, job: Job) -> Action:
        put(self.folder / "programs" / job.name,
            PROGRAM.format(name=job.name, command=shlex.join(self.command(job)), count=job.count))
        calls = [message("reloadConfig"), message("addProcessGroup", job.name)]
        return lambda: [self.send(call) for call in calls]

    def status(self, job: Job) -> Action:
        call = message("getProcessInfo", f"{job.name}:0")
        return lambda: self.send(call)

    def remove(self, job: Job) -> None:
        (self.folder / "programs" / job.name).unlink()
        self.send(message("stopProcessGroup", job.name, False))
        until(lambda: b"<fault>" not in self.connection.exchange(message("removeProcessGroup", job.name)),
              "supervisord to stop a program")
