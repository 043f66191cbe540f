"""The least that a durable scheduler could do: one fsync for a decision, one spawn for a task."""
import os
import signal

from compare.contender import Action, Contender, Job
from compare.rows import ROWS


class Floor(Contender):
    name = "floor"
    rows = frozenset(ROWS) - {"memory", "idle", "wakeups", "status"}

    def start(self) -> None:
        self.pids: list[int] = []
        self.output = os.open(self.folder / "output", os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        self.become_client()

    def close(self) -> None:
        while self.pids:
            self.kill_oldest()
        os.close(self.output)
        os.close(self.journal)

    def describe(self) -> str:
        return "of bare fsync and spawn"

    def become_client(self) -> None:
        self.journal = os.open(self.folder / f"journal{os.getpid()}", os.O_WRONLY | os.O_CREAT, 0o600)
        self.commit()

    def commit(self) -> None:
        os.pwrite(self.journal, b"decided", 0)
        os.fsync(self.journal)

    def spawn(self, command: list[str]) -> None:
        self.pids.append(os.posix_spawn(command[0], command, {},
                                        file_actions=[(os.POSIX_SPAWN_DUP2, self.output, 1)]))

    def kill_oldest(self) -> None:
        os.kill(self.pids[0], signal.SIGKILL)
        os.waitpid(self.pids.pop(0), 0)

    def submit(self, job: Job) -> Action:
        command = self.command(job)

        def action() -> None:
            self.commit()
            for _ in range(job.count):
                self.spawn(command)
        return action

    def update(self, job: Job) -> Action:
        command = self.command(job)

        def action() -> None:
            for _ in range(job.count):
                self.commit()
                self.kill_oldest()
                self.spawn(command)
        return action if job.count else self.commit

    def remove(self, job: Job) -> None:
        for _ in range(job.count):
            self.kill_oldest()

    def notice_death(self, job: Job) -> None:
        os.waitpid(self.pids.pop(), 0)
        self.commit()
        self.spawn(self.command(job))
