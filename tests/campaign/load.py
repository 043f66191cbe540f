"""The writers. Each has jobs of its own, and goes on from wherever a crash has left it."""

import json
import random
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

import host
from client import FOLDER, Client, Mount
from evidence import Evidence
from verdict import require

SEATS = 2
SLOTS = 4
RUNS_OPEN_MAX = 5
NEVER_AGAIN = """restart { attempts = 0 }
    reschedule { attempts = 0 }"""


@dataclass
class Stage:
    mount: Mount
    evidence: Evidence
    task: Path
    harms: int = 0  # Rises after every fault that may end a task or keep it from starting,
    is_harmful: bool = False  # and this is set during it.

    def may_have_harmed(self, since: int) -> bool:
        return self.is_harmful or self.harms > since

    def spec(self, name: str, job: str, group: str, args: list[int], release: int = 0) -> str:
        return f"""job "{name}" {{
  {job}
  group "main" {{
    {group}
    task "app" {{
      driver      = "raw_exec"
      kill_signal = "SIGTERM"
      env {{ RELEASE = "{release}" }}
      config {{
        command = "{self.task}"
        args    = {json.dumps([str(arg) for arg in (self.evidence.folder, *args)])}
      }}
    }}
  }}
}}
"""


class Writer(Client, ABC):
    def __init__(self, stage: Stage, name: str, seed: int) -> None:
        super().__init__(stage.mount)
        self.stage, self.name = stage, name
        self.chance = random.Random(f"{seed} {name}")
        self.serial = 0

    def fresh(self) -> int:
        self.serial += 1
        return self.serial

    def register(self, job: str, spec: str) -> bool:
        """Takes the next step, and returns False if there was none."""
        for path, value in ((job, FOLDER), (f"{job}/spec", spec)):
            if not self.files.get(path):
                self.put(path, value)
                return True
        return False

    @abstractmethod
    def step(self) -> None:
        """At most a few writes."""

    @abstractmethod
    def unsettled(self) -> Optional[str]:
        """What has yet to converge. Begins nothing new."""


class Service(Writer):
    """Scales, rolls out, pauses, and changes a secret."""

    def __init__(self, stage: Stage, name: str, seed: int, on_pause: str = "stop") -> None:
        super().__init__(stage, name, seed)
        self.on_pause = on_pause

    def spec(self) -> str:
        return self.stage.spec(self.name, f'on_pause = "{self.on_pause}"', """update {
      max_parallel     = 2
      min_healthy_time = "10ms"
    }
    restart {
      attempts = 100
      interval = "5s"
      delay    = "20ms"
      mode     = "delay"
    }""", [0], self.fresh())

    def own(self, name: str) -> Optional[str]:
        return self.files.get(f"{self.name}/{name}")

    def is_paused(self) -> bool:
        return self.own("paused") is not None

    def step(self) -> None:
        if self.register(self.name, self.spec()):
            return
        name, value = self.chance.choices([
            ("count", f"{self.chance.randrange(5)}\n"),
            ("spec", self.spec()),
            ("secrets/key", f"secret {self.serial}\n"),
            ("paused", None if self.is_paused() else ""),
        ], [8, 3, 3, 8 if self.is_paused() else 0.3])[0]
        self.put(f"{self.name}/{name}", value)

    def unsettled(self) -> Optional[str]:
        if self.register(self.name, self.spec()):
            return f"{self.name} is new"
        word = self.mount.word(f"{self.name}/deployment/status")
        if word != ("paused" if self.is_paused() else "healthy"):
            return f"{self.name} is {word}"
        found = host.tasks(self.name)
        if self.is_paused():
            awake = [task for task in found if self.on_pause == "stop" or task.state != "T"]
            return f"{self.name} is paused, and has {awake}" if awake else None
        slots = sorted(int(env["NOMAD_ALLOC_INDEX"]) for env in found.values())
        if slots != sorted(2 * list(range(int(self.own("count") or 1)))):
            return f"{self.name} has the count {self.own('count')}, and processes in {slots}"
        for task, env in found.items():
            if f'RELEASE = "{env["RELEASE"]}"' not in str(self.own("spec")) or task.state == "T":
                return f"{self.name} has {task} of the release {env['RELEASE']}"
            if self.secret_of(env) != self.own("secrets/key"):
                return f"{self.name} has a task with the secret {self.secret_of(env)!r}"
        return None

    @staticmethod
    def secret_of(env: dict[str, str]) -> Optional[str]:
        try:
            return Path(env["NOMAD_SECRETS_DIR"], "key").read_text()
        except FileNotFoundError:
            return None


class Bystander(Service):
    """Is left alone, so its processes must stay as they are."""

    def step(self) -> None:
        if not self.register(self.name, self.spec()):
            self.mount.get(f"{self.name}/status")


class Batches(Writer):
    """Takes one gradual batch after another from mkdir to rmdir, and retries what has failed."""

    def __init__(self, stage: Stage, name: str, seed: int) -> None:
        super().__init__(stage, name, seed)
        self.job = ""
        self.n_retries = 0
        self.since = 0
        self.is_complete = False

    def step(self) -> None:
        if not self.job:
            self.job = f"{self.name}{self.fresh()}"
            self.n_retries, self.since, self.is_complete = 0, self.stage.harms, False
        self.unsettled()

    def unsettled(self) -> Optional[str]:
        if self.is_complete and self.job:
            if self.files.get(self.job):
                self.put(self.job, None)
            self.files = {self.job: None}
            self.job = ""
        if not self.job:
            return None
        group = f"count = {SLOTS}\n    update {{ max_parallel = {SEATS} }}\n    {NEVER_AGAIN}"
        if self.register(self.job, self.stage.spec(self.job, 'type = "batch"', group, [SEATS, 15])):
            return f"{self.job} is new"
        word = self.mount.word(f"{self.job}/deployment/status")
        if word == "failed":
            require(self.stage.may_have_harmed(self.since), f"{self.job} has failed for no reason")
            self.n_retries += 1
            self.tell(self.job, "retry")
        elif word == "complete":
            self.judge()
        return f"{self.job} is {word}"

    def judge(self) -> None:
        for slot in range(SLOTS):
            n_starts = self.stage.evidence.count("start", self.job, slot)
            require(n_starts <= 1 + self.n_retries, f"a slot is run twice: {self.job} {slot}")
            require(self.stage.evidence.count("done", self.job, slot),
                    f"{self.job} is complete, and its slot {slot} has not run to its end")
        self.counts["batches"] += 1
        self.is_complete = True


class Queue(Writer):
    """Dispatches named runs, and sends a line again whose answer was lost."""

    def __init__(self, stage: Stage, name: str, seed: int) -> None:
        super().__init__(stage, name, seed)
        self.unanswered: Optional[tuple[str, int]] = None
        self.open: dict[str, int] = {}  # With the harms before each.
        self.ended: dict[str, str] = {}

    def step(self) -> None:
        if not self.unanswered and len(self.open) < RUNS_OPEN_MAX:
            self.unanswered = (f"run{self.fresh()}", self.stage.harms)
        self.unsettled()

    def unsettled(self) -> Optional[str]:
        job = f'type = "batch"\n  parameterized {{ max_concurrent = {SEATS} }}'
        if self.register(self.name, self.stage.spec(self.name, job, NEVER_AGAIN, [SEATS, 15])):
            return f"{self.name} is new"
        if self.unanswered:
            run, since = self.unanswered
            self.tell(self.name, f"dispatch {run}")
            self.open[run], self.unanswered = since, None
        for run in list(self.open)[:SEATS]:
            if (word := self.word(run)) in ("complete", "failed"):
                self.judge(run, word)
        return f"these runs have not ended: {list(self.open)}" if self.open else None

    def word(self, run: str) -> str:
        word = self.mount.word(f"{self.name}/runs/{run}/status")
        require(word != "missing", f"an acknowledged write is lost: the dispatch of {run}")
        return word

    def judge(self, run: str, word: str) -> None:
        since = self.open.pop(run)
        if word == "failed":
            require(self.stage.may_have_harmed(since), f"{run} has failed for no reason")
        else:
            require(self.stage.evidence.count("done", f"{self.name}/{run}", 0),
                    f"{run} is complete, and has not run to its end")
        self.counts[f"{word} runs"] += 1
        self.ended[run] = word

    def verify(self) -> None:
        super().verify()
        for run in self.open:
            self.word(run)
        for run in list(self.ended)[-RUNS_OPEN_MAX:]:
            require(self.word(run) == self.ended[run], f"{run} is no longer {self.ended[run]}")
        for run in self.ended:
            require(self.stage.evidence.counts["start", f"{self.name}/{run}", 0] <= 1,
                    f"a slot is run twice: {run}")
