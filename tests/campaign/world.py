"""A host under load: what the faults act on, and the checks that follow each of them."""

import contextlib
import signal
import threading
import time
from collections import Counter
from pathlib import Path
from typing import Callable, Iterator, Optional

import host
from client import DAEMON_GONE, DISK_FAULTS, FOLDER, Client, Mount
from evidence import Evidence
from load import Batches, Bystander, Queue, Service, Stage, Writer
from verdict import Broken, eventually, require

SYNC_US = 300  # A tmpfs syncs at once, which would leave no moment at which to lose anything.
STEP_PAUSE_MAX_S = 0.015
PROBE = "probe"


class World:
    def __init__(self, build: Path, work: Path, seed: int, writes_max: int) -> None:
        self.writes_max = writes_max  # Before a random moment.
        self.host = host.Host(build, work)
        self.disk = self.host.disk
        self.switches = self.disk.switches
        self.switches.sync_delay_us = SYNC_US
        self.mount = Mount(self.host.mount)
        self.stage = Stage(self.mount, Evidence(work / "evidence"),
                           build / "tests/campaign/campaign-task")
        self.bystander = Bystander(self.stage, "service-idle", seed)
        self.writers: list[Writer] = [
            self.bystander,
            Service(self.stage, "service-a", seed),
            Service(self.stage, "service-b", seed, on_pause="freeze"),
            Batches(self.stage, "batch", seed),
            Queue(self.stage, "queue", seed),
        ]
        self.prober = Client(self.mount)  # For the faults' own writes.
        self.counts: Counter[str] = Counter()
        self.excused: tuple[int, ...] = ()  # What a write may fail with for now.
        self.start_s = 0.0  # How long the latest daemon took to mount.
        self._untouched: dict[int, int] = {}  # The bystander's processes and their parents.
        self._complaints: list[str] = []

    def start(self) -> None:
        """Starts the daemon unless it runs, and checks that nothing is lost."""
        if not self.host.daemon:
            began = time.monotonic()
            self.host.spawn()
            with self.mount.call("."):
                eventually(lambda: None if self.host.is_mounted() else "nothing is mounted", 0.004)
            self.start_s = time.monotonic() - began
        self.stage.evidence.read()
        for client in (*self.writers, self.prober):
            client.verify()
        found = {task.pid: task.parent for task in host.tasks(self.bystander.name)}
        if self._untouched:
            require(self._untouched == found, "a task was touched for no reason")
        elif len(found) == 2 and 1 not in found.values():  # Whole, and not orphaned.
            self._untouched = found

    def probe(self) -> int:
        """Makes one write, and returns its errno."""
        self.counts["probes"] += 1
        try:
            if not self.prober.files.get(PROBE):
                self.prober.put(PROBE, FOLDER)
            self.prober.put(f"{PROBE}/secrets/key", f"{self.counts['probes']}\n")
        except OSError as error:
            return error.errno
        return 0

    # ---- The load ----

    def _write(self, writer: Writer, ends: threading.Event) -> None:
        while not ends.wait(writer.chance.uniform(0, STEP_PAUSE_MAX_S)):
            try:
                writer.step()
            except OSError as error:
                if error.errno not in self.excused:
                    self._complaints.append(f"{writer.name} got {error!r} for {error.filename}")
                if error.errno not in DISK_FAULTS:
                    return
            except Exception as error:  # A thread would die of it unnoticed.
                self._complaints.append(str(error) if isinstance(error, Broken) else repr(error))
                return

    def require_peace(self) -> None:
        if self._complaints:
            raise Broken(self._complaints[0])

    @contextlib.contextmanager
    def loaded(self, *idle: type, restarts: bool = True) -> Iterator[None]:
        """Runs all writers but those of the idle kinds. Then start(), if it `restarts`."""
        ends = threading.Event()
        threads = [threading.Thread(target=self._write, args=(writer, ends), daemon=True)
                   for writer in self.writers if not isinstance(writer, idle)]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            ends.set()
        for thread in threads:
            thread.join()
        self.excused = ()
        self.require_peace()
        if restarts:
            self.start()

    def wait(self, has_happened: Callable[[], object], complaint: str) -> None:
        def objection() -> Optional[str]:
            self.require_peace()
            self.host.require_daemon()
            return None if has_happened() else complaint

        eventually(objection, 0.003)

    def n_writes(self) -> int:
        return sum(writer.counts["acknowledged writes"] for writer in self.writers)

    # ---- What faults are made of ----

    @contextlib.contextmanager
    def harm(self) -> Iterator[None]:
        """Batch work that has not ended before this is over may fail."""
        self.stage.is_harmful = True
        yield
        self.stage.harms += 1
        self.stage.is_harmful = False

    def kill_daemon(self) -> None:
        self.excused += DAEMON_GONE
        self.host.end_daemon()
        self.counts["daemons killed"] += 1

    def kill_shim(self, pid: int) -> None:
        if pid in self._untouched.values():
            self._untouched = {}
        with self.harm():
            host.send(pid, signal.SIGKILL)
            self.wait(lambda: not host.is_alive(pid), "a shim survives SIGKILL")
        self.counts["shims killed"] += 1

    def halt(self) -> None:
        self.excused += DAEMON_GONE
        self._untouched = {}
        with self.harm():
            self.host.halt()

    # ---- Coming to rest ----

    def _stale_secrets(self) -> Optional[str]:
        """Secrets leave the disk with their alloc."""
        for secret in self.host.state.glob("allocs/*/work/app/secrets/key"):
            word = self.mount.word(f"../allocs/{secret.parents[3].name}/status")
            if word in ("complete", "failed", "stopped", "lost", "missing"):
                return f"an alloc that is {word} still has {secret}"
        return None

    def converge(self) -> None:
        for writer in self.writers:
            eventually(writer.unsettled)
        eventually(self._stale_secrets)
        self.start()
        self.counts["convergences"] += 1

    def finish(self) -> None:
        self.converge()
        for client in (*self.writers, self.prober):
            for job in [path for path, value in client.files.items() if value == FOLDER]:
                client.put(job, None)
        eventually(self.host.leftovers)
        self.stage.evidence.read()
        self.host.end_daemon(signal.SIGTERM)

    def totals(self) -> Counter[str]:
        totals = sum((client.counts for client in (*self.writers, self.prober)), self.counts)
        del totals["probes"]
        totals["task starts"] = self.stage.evidence.n_starts()
        totals["unsynced blocks and names dropped"] = self.disk.n_dropped
        return totals
